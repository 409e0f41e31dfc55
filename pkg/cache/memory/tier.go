// Package memory is the cache tier of a node that runs without Redis. It holds heads and pending
// writes. Edges and lists it leaves to the store, which has a cache of its own.
package memory

import (
	"context"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/slab"
)

const (
	// UsualBytes holds nearly a million heads.
	UsualBytes   = 32 << 20
	usualRows    = 32  // in a lookup that needs no allocation for its keys
	scratchBytes = 320 // holds any key, and most heads
)

// Tier implements cache.Tier.
type Tier struct {
	// A head that is absent may have been evicted after a newer one was put, so it is stored only
	// if nothing was put on its page since the ticket was taken.
	heads *slab.Cache
	clock atomic.Uint64

	pending *pending
}

// ticks holds the two latest puts on a page, so that one put's rows do not shut each other out.
type ticks slab.Stamp

func (t *ticks) add(tick uint64) {
	if tick != t.Latest {
		t.Latest, t.Before = max(t.Latest, tick), max(t.Before, min(t.Latest, tick))
	}
}

func (t *ticks) besides(tick uint64) uint64 {
	if tick == t.Latest {
		return t.Before
	}
	return t.Latest
}

// New returns an empty tier. Writes up to the version lost were logged before it existed.
func New(log cache.Log, lost uint64, headBytes int) *Tier {
	return &Tier{heads: slab.NewCache(headBytes), pending: newPending(log, lost)}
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
	if len(q.Edges) > 0 && t.untouched(q.Viewer) {
		for i := range view.Edges {
			view.Edges[i].Known = true
		}
	}
	t.warm(len(q.Rows), func(i int) like.Row { return q.Rows[i] })
	// The heads are copied out together and then decoded, so that they share their allocations.
	var key [scratchBytes]byte
	found := make([]byte, 0, 4*scratchBytes)
	for i, row := range q.Rows {
		slot := t.heads.Lock(appendKey(key[:], row))
		value, known := slot.Get()
		found, view.Heads[i].Known = append(found, value...), known
		slot.Unlock()
	}
	d, counts := like.NewDecoder(found), make([]like.Count, 0, len(q.Rows))
	for i := range view.Heads {
		if head := &view.Heads[i]; head.Known {
			head.Head, counts = d.Head(counts)
		}
	}
	return view
}

// untouched reports whether a user is known never to have written, as most viewers have not.
func (t *Tier) untouched(user string) bool {
	var key [scratchBytes]byte
	slot := t.heads.Lock(appendKey(key[:], like.Row{ID: user}))
	defer slot.Unlock()
	held, found := slot.Get()
	return found && revisionOf(held) == 0
}

func revisionOf(head []byte) uint64 {
	revision, _ := binary.Uvarint(head) // a head starts with its revision
	return revision
}

func (t *Tier) warm(n int, row func(int) like.Row) {
	if n == 1 {
		return
	}
	var key [scratchBytes]byte
	hashes := make([]slab.Hash, 0, usualRows)
	for i := range n {
		hashes = append(hashes, slab.HashOf(appendKey(key[:], row(i))))
	}
	t.heads.Warm(hashes)
}

// Top implements cache.Tier.
func (t *Tier) Top(context.Context, like.List, int) (cache.Top, bool) { return cache.Top{}, false }

// Record implements cache.Tier.
func (t *Tier) Record(_ context.Context, events []like.Event) { t.pending.add(events) }

// Put implements cache.Tier.
func (t *Tier) Put(_ context.Context, ticket cache.Ticket, rows []like.Folded, applied []like.Event) error {
	tick := t.clock.Add(1)
	for part := range slices.Chunk(rows, usualRows) {
		t.warm(len(part), func(i int) like.Row { return part[i].Row })
		for i := range part {
			t.set(ticket, &part[i], tick)
		}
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
	var key, value [scratchBytes]byte
	slot := t.heads.Lock(appendKey(key[:], row.Row))
	defer slot.Unlock()
	written := (*ticks)(slot.Stamp())
	store := written.besides(tick) <= ticket.Tick
	if held, found := slot.Get(); found {
		store = revisionOf(held) < row.Head.Revision
	}
	written.add(tick)
	if store {
		slot.Set(like.AppendHead(value[:0], row.Head))
	}
}

// Forget implements cache.Tier.
func (t *Tier) Forget(_ context.Context, rows []like.Folded) error {
	for _, row := range rows {
		slot := t.heads.Lock(appendKey(nil, row.Row))
		slot.Delete()
		slot.Unlock()
	}
	return nil
}
