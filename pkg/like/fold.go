package like

import (
	"slices"
	"strings"
)

// A Head is the part of a row that sums it up. Heads that a cache or a read returned are shared:
// Clone one before folding into it.
type Head struct {
	Revision uint64
	Counts   []Count // by kind for an item, by space for a user; sorted by name, with no zeros
	Fence    uint64  // version of the latest erasure
	FencedAt Micros
	Swept    uint64 // the highest fence whose sweep has ended
}

// A Count is the number of live edges of one kind, or in one space.
type Count struct {
	Name string
	N    int64
}

// A Move is what a fold did to one edge. Old equals New if it changed nothing.
type Move struct {
	Pair
	Old, New Edge
}

// Folded is a row after a fold: its head, and each edge that was looked at, once.
type Folded struct {
	Row   Row
	From  uint64 // the revision before; it equals Head.Revision if nothing changed
	Head  Head
	Moves []Move
}

// Clone returns a head that shares nothing with h.
func (h Head) Clone() Head {
	h.Counts = slices.Clone(h.Counts)
	return h
}

// Equal reports whether two heads say the same.
func (h Head) Equal(o Head) bool {
	return h.Revision == o.Revision && h.Fence == o.Fence && h.FencedAt == o.FencedAt && h.Swept == o.Swept &&
		slices.Equal(h.Counts, o.Counts)
}

// Total is the number of live edges.
func (h Head) Total() (n int64) {
	for _, c := range h.Counts {
		n += c.N
	}
	return n
}

// Erasing reports whether the row's sweep is still to end.
func (h Head) Erasing() bool { return h.Swept < h.Fence }

// Raise sets the fence, unless a later one stands.
func (h *Head) Raise(f Fence) {
	if f.Version > h.Fence {
		h.Fence, h.FencedAt = f.Version, f.At
	}
}

// Fold returns the edge that follows from old and e, and keeps the head's counts equal to the
// row's edges. It is idempotent, and the kind and version it ends with do not depend on order.
//
// Only a user row decides a like's time and whether it changed. An item row is given the user
// row's result and copies it, since two rows that each decided would disagree after reordering.
func (h *Head) Fold(row Row, old Edge, e Event) Edge {
	fenced := e.Version < h.Fence
	if fenced {
		e.Edge = Edge{Version: h.Fence}
	}
	decides := row.IsUser() || fenced
	if rank := e.Compare(old); rank < 0 || rank == 0 && decides {
		return old
	}
	next := e.Edge
	if decides {
		next = decide(old, e, h.Fence)
	}
	h.Tally(row, e.Space, old, -1)
	h.Tally(row, e.Space, next, +1)
	return next
}

func decide(old Edge, e Event, fence uint64) Edge {
	next := Edge{Kind: e.Kind, Version: e.Version, Changed: old.Changed}
	if old.Version == 0 { // the audit may have dropped an edge whose last change is still to be published
		next.Changed = fence
	}
	switch {
	case !next.Liked():
	case old.Liked() && !e.Timed && old.Version >= fence: // an erased like hands on nothing
		next.At = old.At
	default:
		next.At = e.At
	}
	if next.Kind != old.Kind || next.At != old.At {
		next.Changed = e.Version
	}
	return next
}

// Tally adds delta to the count that a live edge of the row belongs to.
func (h *Head) Tally(row Row, space string, e Edge, delta int64) {
	if !e.Liked() {
		return
	}
	name := e.Kind
	if row.IsUser() {
		name = space
	}
	i, found := slices.BinarySearchFunc(h.Counts, name, func(c Count, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		h.Counts = slices.Insert(h.Counts, i, Count{Name: name})
	}
	if h.Counts[i].N += delta; h.Counts[i].N == 0 {
		h.Counts = slices.Delete(h.Counts, i, i+1)
	}
}
