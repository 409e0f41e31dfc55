package service

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// own folds a user's pending writes, in one space or in all, over the user's row. It returns nil
// if there are none or the row cannot be read. Whatever is read afterwards includes the user's
// other writes, unless stale is true.
func (s *Service) own(ctx context.Context, user, space string) (row *like.Folded, stale bool) {
	settled := s.Log.Settled()
	view := s.Through.Read(ctx, cache.Lookup{Viewer: user})
	stale = view.Stale || view.Doubt > settled
	pending := unapplied(view, settled, space)
	if len(pending) == 0 {
		return nil, stale
	}
	jobs := []rows.Job{rows.NewJob(like.Row{ID: user})}
	for pair := range pending {
		jobs[0].Moves = append(jobs[0].Moves, like.Move{Pair: pair})
	}
	if s.readRows(ctx, jobs); jobs[0].Err != nil {
		return nil, true
	}
	row = &jobs[0].Folded
	row.Head = row.Head.Clone()
	for i, m := range row.Moves {
		row.Moves[i].New = row.Head.Fold(row.Row, m.Old, pending[m.Pair])
	}
	return row, stale
}

// Totals returns a user's head, which counts their likes by space.
func (s *Service) Totals(ctx context.Context, user string) (head like.Head, stale bool, err error) {
	own, stale := s.own(ctx, user, "")
	s.countStale(stale)
	if own != nil {
		return own.Head, stale, nil
	}
	cached := s.Through.Read(ctx, cache.Lookup{Rows: []like.Row{{ID: user}}}).Heads[0]
	if !cached.Known {
		return head, stale, ErrUnknown
	}
	return cached.Head, stale, nil
}
