package acceptance

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

const kinds = "like,up,down,\U0001F44D,Heart"

// A deployment is the nodes of one data set. Tests write to the first and read from the last.
type deployment struct {
	backends       *stack.Backends // nil if embedded
	nodes          []*stack.Kudos
	storage        []string // flags
	writer, reader *client.Client
	spaces         int              // handed out so far
	checked        map[string]likes // by space, to be checked again after a restart or a restore
}

// A world is one test on a deployment, with a space of its own.
type world struct {
	*testing.T
	*deployment
	space string
}

func deploy(t *testing.T, nodes int, storage ...string) *world {
	t.Helper()
	w := &world{T: t, space: "main", deployment: &deployment{storage: storage, checked: map[string]likes{}}}
	for range nodes {
		w.nodes = append(w.nodes, stacktest.Kudos(t, w.flags()...))
	}
	w.writer, w.reader = w.connect(w.nodes[0]), w.connect(w.nodes[nodes-1])
	return w
}

// flags returns a node's usual flags, and these.
func (d *deployment) flags(more ...string) []string {
	if !slices.Contains(more, "--kinds") {
		more = slices.Concat(more, []string{"--kinds", kinds})
	}
	return slices.Concat(d.storage, more, []string{"--audit-every", "0"})
}

func (w *world) connect(node *stack.Kudos) *client.Client {
	c, err := client.New(node.URL, client.WithTimeout(apitest.Patience), client.WithAttempts(20))
	w.must(err)
	w.Cleanup(c.Close)
	return c
}

// plain makes HTTP calls to the first node, with none of the client's checks and retries.
func (w *world) plain() apitest.Caller { return apitest.Caller{T: w.T, URL: w.nodes[0].URL} }

func (w *world) run(name string, test func(*world)) {
	w.Run(name, func(t *testing.T) {
		w.spaces++
		test(&world{T: t, deployment: w.deployment, space: fmt.Sprint("s", w.spaces)})
	})
}

// restart stops the nodes that run with SIGTERM, and starts them all with these further flags.
func (w *world) restart(flags ...string) {
	w.Helper()
	w.hangUp() // net/http's shutdown waits five seconds for a connection that was never used
	w.together(len(w.nodes), func(i int) error { return w.nodes[i].Stop() })
	w.hangUp()
	w.together(len(w.nodes), func(i int) error {
		return w.nodes[i].RestartWith(w.Context(), w.flags(flags...)...)
	})
}

func (w *world) hangUp() {
	w.writer.Close()
	w.reader.Close()
}

// kill is kill -9 of every node.
func (w *world) kill() {
	for _, node := range w.nodes {
		node.Kill()
	}
}

// kudos runs the command to its end, and demands an exit status and some words of its output.
func (w *world) kudos(status int, words, stdin string, args ...string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 3*apitest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, stacktest.Binary(w.T), args...)
	cmd.Stdin, cmd.Dir = strings.NewReader(stdin), w.TempDir()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(output), words) {
		w.Fatalf("kudos %s: %v; want status %d and %q:\n%.4000s", strings.Join(args, " "), err, status, words, output)
	}
}

// importRows imports lines of "user,item,seconds".
func (w *world) importRows(rows ...string) {
	w.Helper()
	w.kudos(0, fmt.Sprint(len(rows), " accepted"), strings.Join(rows, "\n")+"\n",
		"import", "-", "--server", w.nodes[0].URL, "--space", w.space, "--columns", "user,item,at")
}

// like likes an item as each user in turn.
func (w *world) like(item string, users ...string) {
	w.Helper()
	for _, user := range users {
		w.ack(w.writer.Like(w.Context(), w.space, item, user))
	}
}

func (w *world) unlike(item string, users ...string) {
	w.Helper()
	for _, user := range users {
		w.ack(w.writer.Unlike(w.Context(), w.space, item, user))
	}
}

// send logs any number of events in the test's space.
func (w *world) send(mode client.Mode, events ...client.Event) {
	w.Helper()
	for i := range events {
		events[i].Space = w.space
	}
	for batch := range slices.Chunk(events, client.MaxEvents) {
		_, err := w.writer.Send(w.Context(), batch, mode, false)
		w.must(err)
	}
}

func (w *world) status() client.Status {
	w.Helper()
	status, err := w.reader.Status(w.Context())
	w.must(err)
	return status
}

// settle waits until every acknowledged write is in the store.
func (w *world) settle() {
	w.Helper()
	w.eventually("the writes to be applied", func() bool { return w.status().Settled() })
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	apitest.Eventually(w.T, what, done)
}

// together runs n calls at once.
func (w *world) together(n int, call func(i int) error) {
	w.Helper()
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return call(i) })
	}
	w.must(group.Wait())
}

// meanwhile repeats a step until stop is called, or the test ends.
func (w *world) meanwhile(pause time.Duration, step func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(w.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(pause) {
			step(ctx)
		}
	})
	w.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func (w *world) must(err error) {
	w.Helper()
	apitest.Must(w.T, err)
}

func (w *world) ack(_ uint64, err error) {
	w.Helper()
	w.must(err)
}

// equal compares a value, as fmt prints it.
func (w *world) equal(what string, got any, want string) {
	w.Helper()
	if fmt.Sprint(got) != want {
		w.Errorf("%s: got %v, want %s", what, got, want)
	}
}
