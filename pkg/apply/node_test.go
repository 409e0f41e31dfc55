package apply

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/cache/memory"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/pebble"
)

const live = like.FirstLiveVersion

var (
	annsLike = like.Pair{Space: "posts", Item: "42", User: "ann"}
	ann      = annsLike.UserRow()
	post     = annsLike.ItemRow()
)

// A node is an applier and an auditor on Pebble, with slices for its queues.
type node struct {
	Auditor
	t     *testing.T
	store *refusing

	mu             sync.Mutex
	changes        []like.Event
	parked, sweeps [][]byte
}

// refusing is a store that fails the swaps of some rows.
type refusing struct {
	store.Store
	refused map[string]error
}

func (s *refusing) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	if len(s.refused) == 0 {
		return s.Store.Swap(ctx, changes)
	}
	outcomes := make([]store.Outcome, len(changes))
	for i, change := range changes {
		if outcomes[i].Err = s.refused[change.Key]; outcomes[i].Err == nil {
			outcomes[i] = s.Store.Swap(ctx, changes[i:i+1])[0]
		}
	}
	return outcomes
}

func newNode(t *testing.T) *node {
	backend, err := pebble.Open(pebble.Config{Dir: t.TempDir()})
	must(t, err)
	n, tier, counters := &node{t: t, store: &refusing{Store: backend}}, memory.New(nil, 0, 1<<20), metrics.New()
	t.Cleanup(func() { must(t, backend.Close()) })
	n.Auditor = Auditor{
		Applier: New(Config{
			Table: rows.New(n.store, counters), Cache: tier, Metrics: counters,
			Publish:    func(_ context.Context, changes []like.Event) error { return enqueue(n, &n.changes, changes...) },
			Park:       func(_ context.Context, payload []byte, _ error) error { return enqueue(n, &n.parked, payload) },
			QueueSweep: func(_ context.Context, task []byte) error { return enqueue(n, &n.sweeps, task) },
			Probe:      func(context.Context) error { return nil },
		}),
		Settle: func(context.Context) (uint64, error) { return like.MaxVersion, nil },
		Sweeps: func(context.Context) (uint64, error) { return uint64(len(n.sweeps)), nil },
		Grace:  time.Hour,
	}
	return n
}

func enqueue[T any](n *node, queue *[]T, more ...T) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	*queue = append(*queue, more...)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func event(p like.Pair, kind string, n uint64) like.Event {
	return like.Event{Pair: p, Edge: like.Edge{Kind: kind, Version: live + n, At: like.Micros(n)}}
}

// crowd returns likes of a row by many peers.
func crowd(row like.Row, prefix string, size int) (events []like.Event) {
	for i := range size {
		events = append(events, event(row.Pair("posts", fmt.Sprint(prefix, i)), "like", 1))
	}
	return events
}

func (n *node) handle(events ...like.Event) {
	n.t.Helper()
	_, err := n.Handle(n.t.Context(), like.Envelope{Events: events})
	must(n.t, err)
}

// erase raises a fence, and leaves its sweep queued.
func (n *node) erase(row like.Row, version uint64) {
	n.t.Helper()
	_, err := n.Handle(n.t.Context(), like.Envelope{Fences: []like.Fence{{Row: row, Version: live + version, At: like.MicrosOf(time.Now())}}})
	must(n.t, err)
}

func (n *node) sweepAll() (turns int) {
	for ; len(n.sweeps) > 0; turns++ {
		must(n.t, n.Sweep(n.t.Context(), n.sweeps[0]))
		n.sweeps = n.sweeps[1:]
	}
	return turns
}

func (n *node) retryAll() {
	for _, payload := range n.parked {
		_, err := n.Retry(n.t.Context(), payload)
		must(n.t, err)
	}
	n.parked = nil
}

func (n *node) audit(dryRun bool) (tally audit.Tally) {
	n.t.Helper()
	must(n.t, n.Audit(n.t.Context(), dryRun, func(t audit.Tally) { tally = t }))
	return tally
}

func (n *node) head(row like.Row) like.Head {
	jobs := []rows.Job{rows.NewJob(row)}
	n.Table.Read(n.t.Context(), jobs)
	must(n.t, jobs[0].Err)
	return jobs[0].Head
}

func (n *node) columns(row like.Row) store.Run {
	run := n.store.Range(n.t.Context(), []store.Span{{Key: rows.Key(row), Limit: 1 << 20}})[0]
	must(n.t, run.Err)
	return run
}
