package hot

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
)

// cluster returns a function that starts one more node on the same real NATS and board.
func cluster(t *testing.T) (start func() node) {
	conn, err := journal.StartEmbedded(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	board, err := journal.OpenBoard(t.Context(), conn)
	if err != nil {
		t.Fatal(err)
	}
	return func() node {
		below := newSource()
		tier, err := New(t.Context(), Config{Source: below, Log: below, Board: board, NATS: conn.NATS, Subject: "test", Metrics: metrics.New()})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(tier.Close)
		return node{Tier: tier, T: t, below: below}
	}
}

func (n node) await(what string, done func() bool) {
	n.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (n node) check(err error) {
	n.Helper()
	if err != nil {
		n.Error(err)
	}
}

func (n node) keys() []Key {
	keys, err := n.Keys(n.Context())
	n.check(err)
	return keys
}

// servesLocally leaves the detector out of it, so only a pin can make it true.
func (n node) servesLocally(row like.Row) bool {
	n.detector.Forget(row.Space, row.ID)
	n.read(row)
	return n.read(row).HotSince != 0
}

func TestPinAppliesOnAllNodesSurvivesARestartAndEndsWithAnEviction(t *testing.T) {
	start := cluster(t)
	a, b := start(), start()
	a.check(a.Pin(t.Context(), cold))
	a.check(a.Pin(t.Context(), cold))
	b.await("the pin on both nodes", func() bool { return a.servesLocally(cold) && b.servesLocally(cold) })
	a.Close()
	a = start()
	a.await("the pin after a restart", func() bool { return a.servesLocally(cold) })
	if keys := a.keys(); len(keys) != 1 || keys[0].Item != cold.ID || !keys[0].Pinned {
		t.Errorf("the keys are %v", keys)
	}

	b.check(b.Evict(t.Context(), cold))
	a.await("the eviction on both nodes", func() bool { return !a.observe(cold) && !b.observe(cold) })
	if keys := a.keys(); len(keys) != 0 {
		t.Errorf("the keys are %v", keys)
	}
}

func TestKeysAreSummedOverNodesHottestFirst(t *testing.T) {
	start := cluster(t)
	a, b := start(), start()
	long := like.Row{Space: strings.Repeat("s", like.MaxSpaceBytes), ID: strings.Repeat("é", like.MaxIDBytes/2)}
	a.await("both nodes' keys", func() bool {
		for range 200 {
			a.read(viral, viral)
			b.read(viral, viral, long, long, long)
		}
		a.read(cold, cold)
		keys := a.keys()
		return len(keys) == 2 && keys[0].Item == viral.ID && keys[1].Space == long.Space && keys[1].Item == long.ID
	})
	a.check(a.Evict(t.Context(), long))
	b.await("the eviction", func() bool { return !b.observe(long) })
}

func TestRacingPinsAreAllKeptUpToTheLimit(t *testing.T) {
	start := cluster(t)
	a, b := start(), start()
	var pinners sync.WaitGroup
	for i := range 16 {
		pinners.Go(func() { a.check([]node{a, b}[i%2].Pin(t.Context(), like.Row{Space: "posts", ID: strconv.Itoa(i)})) })
	}
	pinners.Wait()
	b.Close()
	for i := 16; i < MaxPins; i++ {
		a.check(a.Pin(t.Context(), like.Row{Space: "posts", ID: fmt.Sprint(i)}))
	}
	if err := a.Pin(t.Context(), cold); !errors.Is(err, ErrTooManyPins) || len(a.keys()) != MaxPins {
		t.Errorf("got %v with %d pins", err, len(a.keys()))
	}
	if _, invalid := errors.AsType[*like.Invalid](a.Pin(t.Context(), like.Row{ID: "ann"})); !invalid {
		t.Error("a user's row was not refused")
	}
}
