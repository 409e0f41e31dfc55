package apply

import (
	"context"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// expired reports whether a row's erasure has ended and its grace period has passed.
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
	fences, userSide := map[string]uint64{}, map[like.Pair]like.Edge{}
	for _, job := range users {
		if job.Err == nil && a.expired(job.Head) {
			fences[job.Row.ID] = job.Head.Fence
			for _, m := range job.Moves {
				userSide[m.Pair] = m.Old
			}
		}
	}
	// An item that was erased later has raised the edge to its own fence, which says as much.
	spent := func(p like.Pair, e like.Edge, item like.Head) bool {
		fence, expired := fences[p.User]
		return expired && (erased(e, fence) || a.expired(item) && erased(e, item.Fence))
	}
	items := jobsFor(pairs, like.Pair.ItemRow)
	if err := a.remove(ctx, items, spent); err != nil {
		return err
	}
	var cleared []like.Pair
	var changes []like.Event // that a replay may owe the feed, and could not tell from the user's fence
	for _, job := range items {
		for _, m := range job.Moves {
			if e := userSide[m.Pair]; m.New == (like.Edge{}) && spent(m.Pair, e, job.Head) {
				if cleared = append(cleared, m.Pair); e.Changed > fences[m.User] {
					changes = append(changes, like.Restate(m.Pair, like.Edge{Version: e.Changed, Changed: e.Changed}))
				}
			}
		}
	}
	if len(changes) > 0 {
		if err := a.Publish(ctx, changes); err != nil {
			return err
		}
	}
	return a.dropUserSide(ctx, cleared, userSide)
}

// dropUserSide removes the edges that are still as they were read.
func (a *Auditor) dropUserSide(ctx context.Context, pairs []like.Pair, read map[like.Pair]like.Edge) error {
	users := jobsFor(pairs, like.Pair.UserRow)
	if err := a.remove(ctx, users, func(p like.Pair, e like.Edge, _ like.Head) bool { return e == read[p] }); err != nil {
		return err
	}
	forget := make([]like.Folded, len(users))
	for i, job := range users {
		forget[i] = job.Folded
	}
	return a.Cache.Forget(ctx, forget)
}

func (a *Auditor) remove(ctx context.Context, jobs []rows.Job, spent func(like.Pair, like.Edge, like.Head) bool) error {
	return a.update(ctx, jobs, func(_ int, row *like.Folded) {
		for i, m := range row.Moves {
			if spent(m.Pair, m.Old, row.Head) {
				row.Moves[i].New = like.Edge{}
			}
		}
	})
}

func jobsFor(pairs []like.Pair, rowOf func(like.Pair) like.Row) []rows.Job {
	steps := make([]step, len(pairs))
	for i, p := range pairs {
		steps[i].Pair = p
	}
	return group(steps, rowOf).jobs
}
