package hot

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
)

var (
	viral  = like.Row{Space: "posts", ID: "viral"}
	cold   = like.Row{Space: "posts", ID: "cold"}
	likers = like.List{Row: viral, Space: viral.Space}
)

// A source is the tier below and the log, in which every row has as many likes as its revision.
// A call takes its answer first and then spends its latency, as a slow reply does.
type source struct {
	mu sync.Mutex
	state
	calls int
	reads map[like.Row]int
}

type state struct {
	revision    uint64
	kind        string
	stale, down bool
	latency     func() time.Duration
}

func newSource() *source {
	return &source{state: state{revision: 1, kind: "like"}, reads: map[like.Row]int{}}
}

func (s *source) set(change func(*state)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

func (s *source) like() { s.set(func(s *state) { s.revision++ }) }

func (s *source) takes(d time.Duration) {
	s.set(func(s *state) { s.latency = func() time.Duration { return d } })
}

// counted returns the calls, and the reads of each row, since it was last called.
func (s *source) counted() (calls int, reads map[like.Row]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls, reads = s.calls, s.reads
	s.calls, s.reads = 0, map[like.Row]int{}
	return calls, reads
}

func (s *source) answer(rows ...like.Row) state {
	s.mu.Lock()
	s.calls++
	for _, row := range rows {
		if row.Space != "scan" {
			s.reads[row]++
		}
	}
	now, latency := s.state, time.Duration(0)
	if s.latency != nil {
		latency = s.latency()
	}
	s.mu.Unlock()
	time.Sleep(latency)
	return now
}

func (s state) head() like.Head {
	return like.Head{Revision: s.revision, Counts: []like.Count{{Name: s.kind, N: int64(s.revision)}}}
}

func (s *source) Read(ctx context.Context, q cache.Lookup) cache.View {
	now := s.answer(q.Rows...)
	view := cache.View{Stale: now.stale}
	for range q.Rows {
		if now.down || ctx.Err() != nil {
			view.Heads = append(view.Heads, cache.Head{})
		} else {
			view.Heads = append(view.Heads, cache.Head{Head: now.head(), Known: true})
		}
	}
	for range q.Edges {
		view.Edges = append(view.Edges, cache.Edge{Kind: "by " + q.Viewer, Known: true})
	}
	if q.Viewer != "" {
		view.Pending, view.Doubt, view.Piecemeal = []like.Event{{Pair: like.Pair{User: q.Viewer}}}, 7, true
	}
	return view
}

func (s *source) Top(_ context.Context, list like.List, n int) (cache.Top, error) {
	now := s.answer(list.Row)
	if now.down {
		return cache.Top{}, errors.New("down")
	}
	top := cache.Top{Revision: now.revision, Whole: int(now.revision) <= n}
	for i := range min(n, int(now.revision)) {
		top.Entries = append(top.Entries, like.Entry{Peer: strconv.Itoa(int(now.revision) - i)})
	}
	return top, nil
}

func (s *source) Last(context.Context) (uint64, error) { return s.Settled(), nil }

func (s *source) Settled() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// A node is a tier on its source.
type node struct {
	*Tier
	*testing.T
	below *source
}

// alone runs a test on a tier that knows no other node, with a clock that moves only in sleeps.
func alone(t *testing.T, test func(n node)) {
	synctest.Test(t, func(t *testing.T) {
		below := newSource()
		tier, err := newAlone(Config{Source: below, Log: below, Metrics: metrics.New()})
		if err != nil {
			t.Fatal(err)
		}
		defer tier.Close()
		test(node{Tier: tier, T: t, below: below})
	})
}

func (n node) read(rows ...like.Row) cache.View {
	return n.Read(n.Context(), cache.Lookup{Rows: rows})
}

func (n node) revision() uint64 { return n.read(viral).Heads[0].Revision }

func (n node) wantRevision(want uint64) {
	n.Helper()
	if got := n.revision(); got != want {
		n.Errorf("read revision %d, want %d", got, want)
	}
}

// heat leaves a row hot, with a copy of its head that was fetched just now.
func (n node) heat(row like.Row) {
	for range threshold {
		n.read(row)
	}
	synctest.Wait()
	n.read(row)
	n.below.counted()
}

// slowRead begins a read whose answer is taken now and arrives after d.
func (n node) slowRead(d time.Duration) {
	n.below.takes(d)
	go n.revision()
	synctest.Wait()
	n.below.takes(0)
}
