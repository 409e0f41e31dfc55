package apply

import (
	"context"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// expired reports whether a user's erasure has ended and its grace period has passed.
func (a *Auditor) expired(head like.Head) bool {
	return head.Fence > 0 && !head.Erasing() && time.Since(head.FencedAt.Time()) > a.Grace
}

// erased reports whether an edge says no more than the fence does. An unlike after the fence says
// more: without it, a parked like could return.
func erased(e like.Edge, fence uint64) bool { return !e.Liked() && e.Version <= fence }

// drop removes erased users' edges. The item side goes first, because only the user side leads
// the next audit to what is left.
func (a *Auditor) drop(ctx context.Context, pairs []like.Pair) error {
	users := jobsFor(pairs, like.Pair.UserRow)
	a.Table.Read(ctx, users)
	fences := map[string]uint64{}
	for _, job := range users {
		if job.Err == nil && a.expired(job.Head) {
			fences[job.Row.ID] = job.Head.Fence
		}
	}
	remove := func(_ int, row *like.Folded) {
		for i, m := range row.Moves {
			if erased(m.Old, fences[m.User]) {
				row.Moves[i].New = like.Edge{}
			}
		}
	}
	items := jobsFor(pairs, like.Pair.ItemRow)
	if err := a.update(ctx, items, remove); err != nil {
		return err
	}
	var cleared []like.Pair
	for _, job := range items {
		for _, m := range job.Moves {
			if m.New == (like.Edge{}) {
				cleared = append(cleared, m.Pair)
			}
		}
	}
	users = jobsFor(cleared, like.Pair.UserRow)
	if err := a.update(ctx, users, remove); err != nil {
		return err
	}
	forget := make([]like.Folded, len(users))
	for i, job := range users {
		forget[i] = job.Folded
	}
	return a.Cache.Forget(ctx, forget)
}

func jobsFor(pairs []like.Pair, rowOf func(like.Pair) like.Row) []rows.Job {
	steps := make([]step, len(pairs))
	for i, p := range pairs {
		steps[i].Pair = p
	}
	return group(steps, rowOf).jobs
}
