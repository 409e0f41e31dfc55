package cache

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// Top implements Source.
func (t *Through) Top(ctx context.Context, list like.List, n int) (Top, error) {
	ticket := t.tier.Ticket()
	if top, ok := t.tier.Top(ctx, list, n); ok {
		t.counts.Hits.Inc()
		return top, nil
	}
	t.counts.Misses.Inc()
	l, err := t.list(listQuery{list: list, limit: max(n, t.topSize), withHead: true})
	if err != nil {
		return Top{}, err
	}
	top := Top{Revision: l.head.From, Entries: l.entries, Whole: len(l.entries) < l.limit}
	t.tier.Fill(ctx, ticket, Fill{Rows: []like.Folded{l.head}, List: list, Top: &top})
	if len(top.Entries) > n {
		return Top{Revision: top.Revision, Entries: top.Entries[:n:n]}, nil
	}
	return top, nil
}

// List reads a part of a list from the store itself. The result is shared.
func (t *Through) List(list like.List, window rows.Window, limit int) ([]like.Entry, error) {
	l, err := t.list(listQuery{list: list, window: window, limit: limit})
	return l.entries, err
}

func (t *Through) list(q listQuery) (*listLoad, error) {
	l := &listLoad{listQuery: q}
	if err := t.lists.Do(l, 1); err != nil {
		return l, overloaded(err)
	}
	return l, l.err
}

func (t *Through) loadLists(ctx context.Context, loads []*listLoad) {
	done := map[listQuery]*listLoad{}
	for _, l := range loads {
		if same := done[l.listQuery]; same != nil {
			*l = *same
			continue
		}
		done[l.listQuery] = l
		if l.withHead { // read first, so that the entries are at least as new as its revision
			head := []rows.Job{rows.NewJob(l.list.Row)}
			t.table.Read(ctx, head)
			l.head, l.err = head[0].Folded, head[0].Err
		}
		// An emptied list is not searched, since the store would wade through its deleted entries.
		if empty := l.withHead && l.head.Head.Total() == 0; l.err == nil && !empty {
			l.entries, l.err = t.table.List(ctx, l.list, l.window, l.limit)
		}
	}
}
