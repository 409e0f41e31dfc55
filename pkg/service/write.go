package service

import (
	"context"
	"time"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// maxWait is how long a caller who asked to wait is kept before being told only that the write is logged.
const maxWait = 5 * time.Second

// Write logs checked events, in order. Live ones that have no time get the present.
func (s *Service) Write(events []like.Event) (journal.Receipt, error) {
	now := s.times(len(events))
	for i := range events {
		if e := &events[i]; e.Live() && e.Liked() && !e.Timed {
			e.At = now + like.Micros(i)
		}
	}
	return s.Log.Append(events)
}

// times reserves n successive microseconds, so that this node's likes list in the order they came.
func (s *Service) times(n int) like.Micros {
	now := time.Now().UnixMicro()
	for {
		free := s.clock.Load()
		if first := max(free, now); s.clock.CompareAndSwap(free, first+int64(n)) {
			return like.Micros(first)
		}
	}
}

// Erase logs the erasure of every like of a user or an item.
func (s *Service) Erase(row like.Row) (version uint64, err error) {
	return s.Log.Erase(row, like.MicrosOf(time.Now()))
}

// Await reports whether a write reached the store in time.
func (s *Service) Await(ctx context.Context, receipt journal.Receipt) bool {
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	return s.Log.AwaitApplied(ctx, receipt.Version)
}

// Outcome waits for the write of one pair, and returns the item as that user then sees it, and
// whether this write changed the pair. ok is false if that could not be learned in time.
func (s *Service) Outcome(ctx context.Context, pair like.Pair, receipt journal.Receipt) (summary Summary, changed, ok bool) {
	if !s.Await(ctx, receipt) {
		return summary, false, false
	}
	jobs := []rows.Job{rows.NewJob(pair.ItemRow(), pair)}
	if s.readRows(ctx, jobs); jobs[0].Err != nil {
		return summary, false, false
	}
	edge := jobs[0].Moves[0].New
	summary = Summary{Item: pair.Item, Head: jobs[0].Head, Viewed: true, Kind: edge.Kind}
	return summary, !receipt.Overruled && edge.Changed == receipt.Version, true
}
