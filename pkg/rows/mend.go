package rows

import (
	"context"
	"errors"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

// maxMended bounds the list entries that one swap puts right. The next audit goes on from there.
const maxMended = 20_000

// Mend gives a row this head, and with relist, the list that its edges call for. It swaps at the
// head's revision, which must have been read before the row's first page: a recount of pages that
// were written meanwhile may be wrong.
func (t *Table) Mend(ctx context.Context, row like.Row, head like.Head, relist bool) (mended like.Folded, won bool, err error) {
	mended = like.Folded{Row: row, From: head.Revision, Head: head}
	mended.Head.Revision++
	a := newArena(256)
	columns := []store.Column{{Name: headName, Value: a.head(mended.Head)}}
	if relist {
		err = t.Walk(ctx, row, WithTimes, func(page Page) error {
			if len(columns) > maxMended {
				return nil
			}
			missing, missingErr := t.missingEntries(ctx, a, page)
			stray, strayErr := t.strayEntries(ctx, a, page)
			columns = append(append(columns, missing...), stray...)
			return errors.Join(missingErr, strayErr)
		})
		if err != nil {
			return mended, false, err
		}
	}
	outcome := t.store.Swap(ctx, []store.Change{{Key: Key(row), Revision: mended.From, Columns: columns}})[0]
	return mended, outcome.Won, t.count(outcome.Err)
}

func (t *Table) missingEntries(ctx context.Context, a *arena, page Page) (puts []store.Column, err error) {
	query, kinds := store.Query{Key: Key(page.Row)}, []string{}
	for _, e := range page.Edges {
		if e.Liked() {
			query.Names, kinds = append(query.Names, a.timeName(page.Row, e.Space, e.At, page.Row.Peer(e.Pair))), append(kinds, e.Kind)
		}
	}
	row := t.store.Read(ctx, []store.Query{query})[0]
	for i, value := range row.Values {
		if string(value) != kinds[i] {
			puts = append(puts, store.Column{Name: query.Names[i], Value: a.kind(kinds[i])})
		}
	}
	return puts, row.Err
}

func (t *Table) strayEntries(ctx context.Context, a *arena, page Page) (deletes []store.Column, err error) {
	jobs := make([]Job, len(page.Times))
	for i, e := range page.Times {
		jobs[i] = NewJob(page.Row, e.Pair)
	}
	t.Read(ctx, jobs)
	for i, e := range page.Times {
		if jobs[i].Err != nil {
			return nil, jobs[i].Err
		}
		if edge := jobs[i].Moves[0].Old; !edge.Liked() || edge.At != e.At {
			deletes = append(deletes, store.Column{Name: a.timeName(page.Row, e.Space, e.At, page.Row.Peer(e.Pair))})
		}
	}
	return deletes, nil
}
