package apply

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

const auditBatch = 512 // heads or pairs that are compared together

// A doubt is a difference that may only be a write on its way. It is a finding if it is still
// there once everything that was logged has been applied.
type doubt struct {
	row   like.Folded // a row and its head, when the cache had another
	sides *sides      // or else a pair
}

// sides is a pair as its two rows hold it.
type sides struct {
	like.Pair
	user, item         like.Edge
	userHead, itemHead like.Head
}

func (s sides) fence() uint64 { return max(s.userHead.Fence, s.itemHead.Fence) }

func (s sides) erasing() bool { return s.userHead.Erasing() || s.itemHead.Erasing() }

func (s sides) agree() bool {
	return s.user == s.item && (s.user == like.Edge{} || s.user.Version >= s.fence())
}

// flush does each kind of work of which at least least has gathered.
func (in *inspection) flush(ctx context.Context, least int) (err error) {
	if len(in.heads) >= least {
		for _, row := range in.cachedOtherwise(ctx, in.heads, func(cached, stored like.Head) bool { return !cached.Equal(stored) }) {
			in.doubts = append(in.doubts, doubt{row: row})
		}
		in.heads = in.heads[:0]
	}
	if len(in.leftover) >= least {
		err, in.leftover = in.drop(ctx, in.leftover), nil
	}
	if len(in.pairs) >= least && err == nil {
		var all []sides
		all, err = in.sidesOf(ctx, in.pairs)
		for _, s := range all {
			if !s.agree() {
				in.doubts = append(in.doubts, doubt{sides: &s})
			}
		}
		in.pairs = nil
	}
	if len(in.doubts) >= min(least*least, 16*auditBatch) && err == nil {
		err, in.doubts = in.settleDoubts(ctx), nil
	}
	if len(in.unswept) >= least && err == nil {
		err, in.unswept = in.resumeSweeps(ctx), nil
	}
	return err
}

func (in *inspection) cachedOtherwise(ctx context.Context, stored []like.Folded, wrong func(cached, stored like.Head) bool) (out []like.Folded) {
	for part := range slices.Chunk(stored, auditBatch) {
		q := cache.Lookup{Rows: make([]like.Row, len(part))}
		for i, row := range part {
			q.Rows[i] = row.Row
		}
		for i, cached := range in.Cache.Read(ctx, q).Heads {
			if cached.Known && wrong(cached.Head, part[i].Head) {
				out = append(out, part[i])
			}
		}
	}
	return out
}

func (in *inspection) sidesOf(ctx context.Context, pairs []like.Pair) ([]sides, error) {
	jobs := make([]rows.Job, 0, 2*len(pairs))
	for _, p := range pairs {
		jobs = append(jobs, rows.NewJob(p.UserRow(), p), rows.NewJob(p.ItemRow(), p))
	}
	in.Table.Read(ctx, jobs)
	all := make([]sides, len(pairs))
	for i, p := range pairs {
		user, item := jobs[2*i], jobs[2*i+1]
		if err := cmp.Or(user.Err, item.Err); err != nil {
			return nil, err
		}
		all[i] = sides{Pair: p, user: user.Moves[0].Old, item: item.Moves[0].Old, userHead: user.Head, itemHead: item.Head}
	}
	return all, nil
}

// settleDoubts counts the sweeps first. No log sequence covers a sweep's page that is between its
// steps, and no wait is sure to outlast one.
func (in *inspection) settleDoubts(ctx context.Context) error {
	sweeps, err := in.Sweeps(ctx)
	if err != nil {
		return err
	}
	if _, err := in.Settle(ctx); err != nil {
		return err
	}
	var heads []like.Folded
	var pairs []like.Pair
	before := map[like.Pair]sides{}
	for _, d := range in.doubts {
		if d.sides == nil {
			heads = append(heads, d.row)
			continue
		}
		if _, again := before[d.sides.Pair]; !again {
			pairs, before[d.sides.Pair] = append(pairs, d.sides.Pair), *d.sides
		}
	}
	return errors.Join(in.judgeHeads(ctx, heads, sweeps > 0), in.judgePairs(ctx, pairs, before))
}

// judgeHeads reads the cache before the store, so a cached head may be behind but never ahead.
func (in *inspection) judgeHeads(ctx context.Context, before []like.Folded, sweeping bool) error {
	for part := range slices.Chunk(before, auditBatch) {
		q, jobs := cache.Lookup{Rows: make([]like.Row, len(part))}, make([]rows.Job, len(part))
		for i, row := range part {
			q.Rows[i], jobs[i] = row.Row, rows.NewJob(row.Row)
		}
		view := in.Cache.Read(ctx, q)
		in.Table.Read(ctx, jobs)
		for i, cached := range view.Heads {
			stored := jobs[i]
			if stored.Err != nil {
				return stored.Err
			}
			trailing := cached.Revision >= part[i].Head.Revision && cached.Revision < stored.From
			if !cached.Known || trailing || cached.Equal(stored.Head) {
				continue
			}
			if sweeping && cached.Revision < stored.From {
				in.tally.Skipped++
				continue
			}
			if in.found("the cached head differs from the row", stored.Row.Pair("", "")); in.dryRun {
				continue
			}
			if err := in.recache(ctx, stored.Folded); err != nil {
				return err
			}
			in.repaired(1)
		}
	}
	return nil
}

// recache drops all that is cached of a row, as each of its given states names it, and caches
// its head anew, so that a reader's late fill cannot bring the old one back.
func (in *inspection) recache(ctx context.Context, states ...like.Folded) error {
	if err := in.Cache.Forget(ctx, states); err != nil {
		return err
	}
	return in.update(ctx, []rows.Job{rows.NewJob(states[0].Row)}, func(int, *like.Folded) {})
}

func (in *inspection) judgePairs(ctx context.Context, pairs []like.Pair, before map[like.Pair]sides) error {
	now, err := in.sidesOf(ctx, pairs)
	if err != nil {
		return err
	}
	var repairs []like.Event
	findings := 0
	for _, s := range now {
		switch was := before[s.Pair]; {
		case s.agree():
			continue
		case s.user != was.user || s.item != was.item || s.erasing() || was.erasing():
			in.tally.Skipped++
			continue
		case erased(s.user, s.fence()) && erased(s.item, s.fence()):
			// Half dropped, which no reader can see. Made whole, it is dropped by the next audit.
		case s.user == s.item:
			findings++
			in.found("an erased like is still there", s.Pair)
		default:
			findings++
			in.found("the two sides of the pair differ", s.Pair)
		}
		winner := s.user
		if s.item.Compare(winner) > 0 {
			winner = s.item
		}
		repairs = append(repairs, like.Restate(s.Pair, winner))
	}
	if in.dryRun || len(repairs) == 0 {
		return nil
	}
	if _, cause := in.Apply(ctx, like.Envelope{Events: repairs}); cause != nil {
		return cause
	}
	in.repaired(findings)
	return nil
}

// resumeSweeps queues the sweeps that were lost with a log.
func (in *inspection) resumeSweeps(ctx context.Context) error {
	if queued, err := in.Sweeps(ctx); err != nil || queued > 0 {
		return err
	}
	jobs := make([]rows.Job, len(in.unswept))
	for i, row := range in.unswept {
		jobs[i] = rows.NewJob(row)
	}
	in.Table.Read(ctx, jobs)
	for _, job := range jobs {
		if job.Err != nil {
			return job.Err
		}
		if !job.Head.Erasing() || job.Head.Fence > in.horizon {
			continue
		}
		if in.found("the erasure has no sweep", job.Row.Pair("", "")); in.dryRun {
			continue
		}
		if err := in.QueueSweep(ctx, sweep{row: job.Row, fence: job.Head.Fence}.encode()); err != nil {
			return err
		}
		in.repaired(1)
	}
	return nil
}
