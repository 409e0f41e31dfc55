package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
)

// maxRounds bounds the trips of a pair between its rows. A second one takes a fence or a race.
const maxRounds = 8

var errOutrun = fmt.Errorf("%w: a pair changed %d times while it was applied", store.ErrUnavailable, maxRounds)

// A pass takes one batch through both sides, and collects what follows from it.
type pass struct {
	*Applier
	rows    []like.Folded // for the cache
	applied []like.Event  // the edge of each pair that now stands on both sides
	changes []like.Event  // for the feed
	stuck   map[like.Pair]bool
	failed  like.Envelope
	cause   error
}

// A step is an event on its way to a row.
type step struct {
	like.Event
	since uint64 // the lowest version of the live events that it stands for
}

func stepOf(e like.Event, since uint64) step {
	if e.Live() {
		since = min(since, e.Version)
	}
	return step{Event: e, since: since}
}

// raise sets fences. One counts as applied only once its sweep is queued too.
func (p *pass) raise(ctx context.Context, fences []like.Fence) {
	var jobs []rows.Job
	byRow := map[like.Row][]like.Fence{}
	for _, f := range fences {
		if byRow[f.Row] == nil {
			jobs = append(jobs, rows.NewJob(f.Row))
		}
		byRow[f.Row] = append(byRow[f.Row], f)
	}
	p.Table.Update(ctx, jobs, func(_ int, row *like.Folded) {
		for _, f := range byRow[row.Row] {
			row.Head.Raise(f)
		}
	})
	for _, job := range jobs {
		if job.Err == nil {
			p.rows = append(p.rows, job.Folded)
		}
		// A fence that a later one has overtaken is swept too: no other sweep publishes what it changed.
		for _, f := range byRow[job.Row] {
			if job.Err == nil && (job.Head.Erasing() || f.Version < job.Head.Fence) {
				job.Err = p.QueueSweep(ctx, sweep{row: job.Row, fence: f.Version}.encode())
			}
		}
		if job.Err != nil {
			p.blame(job.Err)
			p.failed.Fences = append(p.failed.Fences, byRow[job.Row]...)
		}
	}
}

// fold takes events to their user rows, the results to their item rows, and whatever an item row
// answered with a higher version back to the start.
func (p *pass) fold(ctx context.Context, events []like.Event) {
	steps := make([]step, len(events))
	for i, e := range events {
		steps[i] = stepOf(e, math.MaxUint64)
	}
	p.rows, p.applied = slices.Grow(p.rows, 2*len(events)), make([]like.Event, 0, len(events))
	for round := 0; round < maxRounds && len(steps) > 0; round++ {
		// Unchanged edges go on too: an earlier try may have ended between the two sides.
		decided := make([]step, 0, len(steps))
		p.side(ctx, &p.users, like.Pair.UserRow, steps, func(s step, result like.Edge) {
			decided = append(decided, step{Event: like.Restate(s.Pair, result), since: s.since})
		})
		steps = nil
		p.side(ctx, &p.items, like.Pair.ItemRow, decided, func(s step, result like.Edge) {
			if result.Compare(s.Edge) > 0 {
				steps = append(steps, stepOf(like.Restate(s.Pair, result), s.since))
			} else {
				p.finish(s)
			}
		})
	}
	for _, s := range steps {
		p.fail(s.Pair, errOutrun)
	}
	for i := 0; i < len(events) && len(p.stuck) > 0; i++ {
		if p.stuck[events[i].Pair] {
			p.failed.Events = append(p.failed.Events, events[i])
		}
	}
}

// finish publishes whether or not this pass made the change, since the one that did may have died.
func (p *pass) finish(s step) {
	p.applied = append(p.applied, s.Event)
	if s.Changed >= s.since {
		if p.changes == nil {
			p.changes = make([]like.Event, 0, cap(p.applied))
		}
		s.Version = s.Changed
		p.changes = append(p.changes, s.Event)
	}
}

// side folds steps into their rows, and reports each pair's resulting edge once.
func (p *pass) side(ctx context.Context, turn *sync.Mutex, rowOf func(like.Pair) like.Row, steps []step, report func(step, like.Edge)) {
	g := group(steps, rowOf)
	turn.Lock()
	p.Table.Update(ctx, g.jobs, func(i int, row *like.Folded) {
		for m := range row.Moves {
			move := &row.Moves[m]
			for _, s := range g.steps(i, m) {
				move.New = row.Head.Fold(row.Row, move.New, s.Event)
			}
		}
	})
	turn.Unlock()
	for i := range g.jobs {
		job := &g.jobs[i]
		if job.Err == nil {
			p.rows = append(p.rows, job.Folded)
		}
		for m := range job.Moves {
			if job.Err != nil {
				p.fail(job.Moves[m].Pair, job.Err)
				continue
			}
			s := *g.steps(i, m)[0].step
			for _, other := range g.steps(i, m)[1:] {
				s.since = min(s.since, other.since)
			}
			report(s, job.Moves[m].New)
		}
	}
}

func (p *pass) fail(pair like.Pair, err error) {
	if p.stuck == nil {
		p.stuck = map[like.Pair]bool{}
	}
	p.stuck[pair] = true
	p.blame(err)
}

// blame keeps one cause. A rejection tells an operator more than a timeout does.
func (p *pass) blame(err error) {
	if p.cause == nil || errors.Is(p.cause, store.ErrUnavailable) {
		p.cause = err
	}
}

// groups is steps in the order of the store: by row, then pair, then version.
type groups struct {
	jobs      []rows.Job
	sorted    []hashed
	firstMove []int // of each job, counted over all jobs
	firstStep []int // of each move, and then the end
}

type hashed struct {
	hash uint32
	*step
}

func (g *groups) steps(job, move int) []hashed {
	m := g.firstMove[job] + move
	return g.sorted[g.firstStep[m]:g.firstStep[m+1]]
}

func group(steps []step, rowOf func(like.Pair) like.Row) groups {
	n := len(steps)
	g := groups{jobs: make([]rows.Job, 0, n), sorted: make([]hashed, n), firstMove: make([]int, 0, n), firstStep: make([]int, 0, n+1)}
	for i := range steps {
		g.sorted[i] = hashed{hash: rows.Hash(rowOf(steps[i].Pair)), step: &steps[i]}
	}
	slices.SortFunc(g.sorted, func(a, b hashed) int {
		if a.hash != b.hash {
			return cmp.Compare(a.hash, b.hash)
		}
		row := rowOf(a.Pair)
		return cmp.Or(strings.Compare(row.ID, rowOf(b.Pair).ID), strings.Compare(a.Space, b.Space),
			strings.Compare(row.Peer(a.Pair), row.Peer(b.Pair)), a.Compare(b.Edge))
	})
	moves := make([]like.Move, 0, n)
	for i, s := range g.sorted {
		if i > 0 && s.Pair == g.sorted[i-1].Pair {
			continue
		}
		if row := rowOf(s.Pair); i == 0 || row != g.jobs[len(g.jobs)-1].Row {
			g.jobs, g.firstMove = append(g.jobs, rows.Job{Folded: like.Folded{Row: row}}), append(g.firstMove, len(moves))
		}
		moves, g.firstStep = append(moves, like.Move{Pair: s.Pair}), append(g.firstStep, i)
		g.jobs[len(g.jobs)-1].Moves = moves[g.firstMove[len(g.jobs)-1]:len(moves):len(moves)]
	}
	g.firstStep = append(g.firstStep, n)
	return g
}
