// Package memory is the cache tier of a node that runs without Redis. It holds heads and pending
// writes. Edges and lists it leaves to the store, which has a cache of its own.
package memory

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"sync"
	"sync/atomic"

	"github.com/VictoriaMetrics/fastcache"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	headBytes    = 32 << 20 // about a million heads, outside the collected heap
	maxHeadBytes = 60 << 10 // fastcache ignores a larger value, which would leave an older one
	stripes      = 1 << 16
	locks        = 256
	scratchBytes = 320 // holds any key, and most heads
)

// Tier implements cache.Tier.
type Tier struct {
	seed  maphash.Seed
	heads *fastcache.Cache

	// A head that is absent may have been evicted after a newer one was put, so it is stored only
	// if nothing was put on its stripe since the ticket was taken.
	clock   atomic.Uint64
	locks   [locks]sync.Mutex
	written [stripes]ticks

	pending *pending
}

// ticks holds the two latest puts on a stripe, so that one put's rows do not shut each other out.
type ticks struct{ latest, before uint64 }

func (t *ticks) add(tick uint64) {
	if tick != t.latest {
		t.latest, t.before = max(t.latest, tick), max(t.before, min(t.latest, tick))
	}
}

func (t *ticks) besides(tick uint64) uint64 {
	if tick == t.latest {
		return t.before
	}
	return t.latest
}

// New returns an empty tier. Writes up to the version lost were logged before it existed.
func New(log cache.Log, lost uint64) *Tier {
	return &Tier{seed: maphash.MakeSeed(), heads: fastcache.New(headBytes), pending: newPending(log, lost)}
}

// Close returns the memory of the heads.
func (t *Tier) Close() error {
	t.heads.Reset()
	return nil
}

// Health implements cache.Tier.
func (t *Tier) Health() error { return nil }

// Ticket implements cache.Tier.
func (t *Tier) Ticket() cache.Ticket { return cache.Ticket{Tick: t.clock.Load()} }

func appendKey(b []byte, row like.Row) []byte {
	return append(append(append(b[:0], row.Space...), 0), row.ID...)
}

// Read implements cache.Tier.
func (t *Tier) Read(_ context.Context, q cache.Lookup) cache.View {
	view := cache.View{Heads: make([]cache.Head, len(q.Rows)), Edges: make([]cache.Edge, len(q.Edges)), Piecemeal: true}
	if q.Viewer != "" {
		view.Pending, view.Doubt = t.pending.of(q.Viewer)
	}
	var key, value [scratchBytes]byte
	for i, row := range q.Rows {
		if b := t.heads.Get(value[:0], appendKey(key[:], row)); len(b) > 0 {
			head, err := like.DecodeHead(b)
			view.Heads[i] = cache.Head{Head: head, Known: err == nil}
		}
	}
	return view
}

// Top implements cache.Tier.
func (t *Tier) Top(context.Context, like.List, int) (cache.Top, bool) { return cache.Top{}, false }

// Record implements cache.Tier.
func (t *Tier) Record(_ context.Context, events []like.Event) { t.pending.add(events) }

// Put implements cache.Tier.
func (t *Tier) Put(_ context.Context, ticket cache.Ticket, rows []like.Folded, applied []like.Event) error {
	tick := t.clock.Add(1)
	for i := range rows {
		t.set(ticket, &rows[i], tick)
	}
	t.pending.drop(applied)
	return nil
}

// Fill implements cache.Tier.
func (t *Tier) Fill(_ context.Context, ticket cache.Ticket, f cache.Fill) {
	for i := range f.Rows {
		t.set(ticket, &f.Rows[i], 0)
	}
}

func (t *Tier) set(ticket cache.Ticket, row *like.Folded, tick uint64) {
	var keyRoom, valueRoom [scratchBytes]byte
	key := appendKey(keyRoom[:], row.Row)
	stripe := maphash.Bytes(t.seed, key) % stripes
	t.locks[stripe%locks].Lock()
	defer t.locks[stripe%locks].Unlock()
	store := t.written[stripe].besides(tick) <= ticket.Tick
	if held := t.heads.Get(valueRoom[:0], key); len(held) > 0 {
		revision, _ := binary.Uvarint(held) // a head starts with its revision
		store = revision < row.Head.Revision
	}
	t.written[stripe].add(tick)
	if !store {
		return
	}
	if value := like.AppendHead(valueRoom[:0], row.Head); len(value) <= maxHeadBytes {
		t.heads.Set(key, value)
	} else {
		t.heads.Del(key)
	}
}

// Forget implements cache.Tier.
func (t *Tier) Forget(_ context.Context, rows []like.Folded) error {
	for _, row := range rows {
		t.heads.Del(appendKey(nil, row.Row))
	}
	return nil
}
