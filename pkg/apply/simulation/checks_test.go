package simulation

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// contents is all that a row holds.
type contents struct {
	head         like.Head
	edges, times []like.Event
}

func (w *world) read(row like.Row) (c contents) {
	err := w.table.Walk(w.t.Context(), row, rows.WithTimes, func(page rows.Page) error {
		c = contents{head: page.Head, edges: append(c.edges, page.Edges...), times: append(c.times, page.Times...)}
		return nil
	})
	if err != nil {
		w.failf("%v", err)
	}
	return c
}

// addsUp reports whether the row's counts, edges and list say the same.
func (c contents) addsUp(row like.Row) bool {
	counts, listed := map[string]int64{}, map[like.Pair]like.Edge{}
	for _, e := range c.edges {
		if name := e.Kind; name != like.None {
			if row.IsUser() {
				name = e.Space
			}
			counts[name]++
			listed[e.Pair] = like.Edge{Kind: e.Kind, At: e.At}
		}
	}
	return len(counts) == len(c.head.Counts) && len(listed) == len(c.times) &&
		!slices.ContainsFunc(c.head.Counts, func(n like.Count) bool { return counts[n.Name] != n.N }) &&
		!slices.ContainsFunc(c.times, func(e like.Event) bool { return listed[e.Pair] != e.Edge })
}

// checkSwap holds after every swap: a sound row stays sound, and a mended one becomes so.
func (w *world) checkSwap(row like.Row, mended bool) {
	if mended {
		delete(w.broken, row)
	}
	if c := w.read(row); !w.broken[row] && !c.addsUp(row) {
		w.failf("the counts, edges and list of %s do not add up: %+v", row.ID, c)
	}
}

func (w *world) pairs() []like.Pair {
	return slices.SortedFunc(maps.Keys(w.model.pairs), func(a, b like.Pair) int {
		return cmp.Or(cmp.Compare(a.Item, b.Item), cmp.Compare(a.User, b.User))
	})
}

func (w *world) sides(p like.Pair) (user, item like.Edge) {
	jobs := []rows.Job{rows.NewJob(p.UserRow(), p), rows.NewJob(p.ItemRow(), p)}
	w.table.Read(w.t.Context(), jobs)
	return jobs[0].Moves[0].Old, jobs[1].Moves[0].Old
}

// checkErasedUsers holds once the sweeps have ended: no item shows an erased user, without waiting
// for that user's own writes to leave the failure stream.
func (w *world) checkErasedUsers() {
	for _, p := range w.pairs() {
		fence := w.read(p.UserRow()).head.Fence
		stuck := w.failed(func(parked like.Envelope) bool {
			return len(parked.Fences) > 0 || slices.ContainsFunc(parked.Events, func(e like.Event) bool { return e.Pair == p && e.Version == fence })
		})
		if _, item := w.sides(p); w.model.pairs[p].userErased && item.Liked() && !stuck && !w.lost[p] {
			w.failf("%s still shows the erased user %s", p.Item, p.User)
		}
	}
}

// checkOutcome holds once every queue is empty. Only planted damage needs an audit first.
func (w *world) checkOutcome() {
	if w.damage > 0 {
		w.auditAlone()
		w.damage = 0
	}
	for _, p := range w.pairs() {
		want := w.model.pairs[p]
		user, item := w.sides(p)
		halfDropped := w.aged && !user.Liked() && !item.Liked()
		switch seen, published := w.feed[p]; {
		case user.Kind != want.kind || item.Kind != want.kind:
			w.failf("%v should be %q; the user has %q and the item %q", p, want.kind, user.Kind, item.Kind)
		case user != item && !halfDropped:
			w.failf("the sides of %v differ: %+v and %+v", p, user, item)
		case !want.live && user.Liked() && user.At != want.at:
			w.failf("%v should have the time %d, and has %d", p, want.at, user.At)
		case w.lost[p]: // an edge that is gone cannot tell what changed
		case (published || user.Changed >= like.FirstLiveVersion) && (seen.Kind != user.Kind || seen.At != user.At):
			w.failf("the feed says %+v of %v, and the rows %+v", seen, p, user)
		}
	}
	w.checkRows(func(cached, stored like.Head) bool {
		return slices.Equal(cached.Counts, stored.Counts) && (w.aged || cached.Equal(stored))
	})
}

func (w *world) checkRows(agree func(cached, stored like.Head) bool) {
	for _, p := range w.pairs() {
		for _, row := range []like.Row{p.UserRow(), p.ItemRow()} {
			c, cached := w.read(row), w.cache.Read(w.t.Context(), cache.Lookup{Rows: []like.Row{row}}).Heads[0]
			switch {
			case !c.addsUp(row):
				w.failf("the counts, edges and list of %s do not add up: %+v", row.ID, c)
			case c.head.Erasing() || w.model.erased[row] != (c.head.Fence != 0):
				w.failf("the erasure of %s has not ended: %+v", row.ID, c.head)
			case cached.Known && !agree(cached.Head, c.head):
				w.failf("the cache has %+v for %s, and the store %+v", cached.Head, row.ID, c.head)
			}
		}
	}
}

// checkAudits holds at the very end: audits change no like, and leave of an erased user only the fence.
func (w *world) checkAudits() {
	if w.audit == 0 {
		return
	}
	w.age()
	w.auditAlone()
	w.auditAlone() // for the pairs that the first one found half dropped
	w.checkOutcome()
	w.checkRows(like.Head.Equal)
	for _, p := range w.pairs() {
		if user, item := w.sides(p); user != item || w.model.pairs[p].userErased && user != (like.Edge{}) {
			w.failf("the audit left %+v and %+v of %v", user, item, p)
		}
	}
}
