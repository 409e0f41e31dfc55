package acceptance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// A consumer folds by version what `kudos changes --follow` prints.
type consumer struct {
	w      *world
	cursor string
	latest map[pair]client.Change

	cmd    *exec.Cmd
	output string // a file
	read   int    // bytes of it
}

func (c *consumer) start() {
	c.output, c.read = filepath.Join(c.w.TempDir(), "changes"), 0
	file, err := os.Create(c.output)
	c.w.must(err)
	defer file.Close()
	c.cmd = exec.CommandContext(c.w.Context(), stacktest.Binary(c.w.T),
		"changes", "--follow", "--server", c.w.reader.Server(), "--space", c.w.space, "--cursor="+c.cursor)
	c.cmd.Stdout, c.cmd.Stderr = file, c.w.Output()
	c.w.must(c.cmd.Start())
}

// kill is kill -9. What was printed and not yet folded is lost.
func (c *consumer) kill() {
	_ = c.cmd.Process.Kill() // fails only if it has ended
	_ = c.cmd.Wait()
}

// fold handles up to so many further lines, and returns how many it did.
func (c *consumer) fold(most int) (n int) {
	printed, err := os.ReadFile(c.output)
	c.w.must(err)
	for line := range bytes.Lines(printed[c.read:]) {
		if n == most || !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		var change client.Change
		c.w.must(json.Unmarshal(line, &change))
		if p := (pair{change.Item, change.User}); change.Version > c.latest[p].Version {
			c.latest[p] = change
		}
		c.cursor, c.read, n = change.Cursor, c.read+len(line), n+1
	}
	return n
}

func (c *consumer) state() likes {
	state := likes{}
	for p, change := range c.latest {
		if change.Liked {
			state[p] = change.Kind
		}
	}
	return state
}

func feedConsumer(w *world) {
	seed := rand.Uint64()
	w.Log("seed", seed)
	random, want := rand.New(rand.NewPCG(seed, 0)), likes{}
	end, err := w.reader.ChangesPage(w.Context(), client.ChangesQuery{Cursor: client.Now})
	w.must(err)
	c := &consumer{w: w, cursor: end.Next, latest: map[pair]client.Change{}}
	c.start()
	defer c.kill()
	for round := range stacktest.Size(4, 20) {
		w.churn(random, want)
		w.eventually("changes", func() bool { return c.fold(1+random.IntN(300)) > 0 })
		if round%2 == 1 { // the consumer lives through this
			w.churn(random, want)
			w.kill()
			w.restart()
		} else {
			c.kill()
			c.start()
		}
	}
	w.holds(want)
	defer func() { w.must(want.same(c.state())) }() // names the difference, if the wait is in vain
	w.eventually("the consumer to catch up", func() bool { return c.fold(-1) == 0 && want.same(c.state()) == nil })
}

// churn makes random writes and two erasures, and notes their effect.
func (w *world) churn(random *rand.Rand, want likes) {
	pick := func() pair { return pair{fmt.Sprint("p", random.IntN(30)), fmt.Sprint(w.space, "-", random.IntN(30))} }
	for range 5 {
		events := make([]client.Event, 60)
		for i := range events {
			p, kind := pick(), []string{none, "like", "up"}[random.IntN(3)]
			if events[i], want[p] = (client.Event{Item: p.item, User: p.user, Kind: kind}), kind; kind == none {
				events[i].Op = client.OpUnlike
			}
		}
		w.send(client.Live, events...)
	}
	erased := pick()
	w.ack(w.writer.EraseUser(w.Context(), erased.user))
	w.ack(w.writer.EraseItem(w.Context(), w.space, erased.item))
	for p := range want {
		if p.user == erased.user || p.item == erased.item {
			want[p] = none
		}
	}
}
