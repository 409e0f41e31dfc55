package hot

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// usualRows is the size of a lookup whose bookkeeping needs no allocation.
const usualRows = 32

// A want is a head that a lookup could not take from memory at once.
type want struct {
	index int // in Lookup.Rows
	use[like.Head]
}

// Read serves hot heads from memory. The viewer's part, the cold rows and the hot rows that are due
// for a refresh go to the source in one call, or in none if there are none. There is a second call
// only if another reader's refresh, on which this one relied, brought nothing in time.
func (t *Tier) Read(ctx context.Context, q cache.Lookup) cache.View {
	if t.config.Direct {
		for _, row := range q.Rows {
			if !row.IsUser() {
				t.detector.ObserveIn(row.Space, row.ID)
			}
		}
		return t.config.Source.Read(ctx, q)
	}

	view := cache.View{Heads: make([]cache.Head, len(q.Rows))}
	asked, awaited := make([]want, 0, usualRows), make([]want, 0, usualRows)
	now := clock()
	for i, row := range q.Rows {
		w := want{index: i}
		if t.observe(row) {
			w.use = t.heads.use(row, now)
		}
		switch {
		case w.leads || w.slot == nil:
			asked = append(asked, w)
		case w.held != nil:
			serve(&view, i, w.held)
		default:
			awaited = append(awaited, w)
		}
	}
	if len(asked) > 0 || q.Viewer != "" || len(q.Edges) > 0 {
		got := t.fetch(ctx, q, asked, &view)
		view.Edges, view.Pending, view.Doubt, view.Piecemeal = got.Edges, got.Pending, got.Doubt, got.Piecemeal
	}

	// This reader's own refreshes have ended by now, so no two readers can wait for each other.
	var missed []want
	for _, w := range awaited {
		if held := w.await(ctx); held != nil {
			serve(&view, w.index, held)
		} else {
			missed = append(missed, want{index: w.index})
		}
	}
	if len(missed) > 0 {
		t.fetch(ctx, cache.Lookup{Rows: q.Rows}, missed, &view)
	}
	misses := len(asked) + len(missed)
	t.config.Metrics.Hot.Count(len(q.Rows)-misses, misses)
	return view
}

// fetch asks the source for the wanted rows of q and for its viewer's part, and puts the heads in view.
func (t *Tier) fetch(ctx context.Context, q cache.Lookup, wants []want, view *cache.View) cache.View {
	defer func() {
		for _, w := range wants {
			w.end()
		}
	}()
	rows := make([]like.Row, len(wants))
	for i, w := range wants {
		rows[i] = q.Rows[w.index]
	}
	q.Rows = rows
	since := t.config.Log.Settled()
	got := t.config.Source.Read(ctx, q)
	view.Stale = view.Stale || got.Stale

	for i, w := range wants {
		head := got.Heads[i]
		if !head.Known {
			if w.held != nil {
				serve(view, w.index, w.held)
			}
			continue
		}
		if w.leads {
			w.fill(head.Head, since, got.Stale)
		}
		if !rows[i].IsUser() {
			head.Head = t.heads.offer(rows[i], head.Head)
		}
		view.Heads[w.index] = head
	}
	return got
}

func serve(view *cache.View, index int, held *snapshot[like.Head]) {
	view.Heads[index] = cache.Head{Head: held.value, Known: true}
	view.Stale = view.Stale || held.stale
	if view.HotSince == 0 || held.since < view.HotSince {
		view.HotSince = held.since
	}
}
