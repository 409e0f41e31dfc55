// Package share lets concurrent callers share one round trip. It has no timer and no goroutine:
// a lone caller runs at once, and those who arrive while every lane is busy go together.
package share

import (
	"context"
	"errors"
	"sync"
	"time"
)

// ErrBusy means that the job was not run: too much was waiting, or no lane came free in time.
var ErrBusy = errors.New("too many calls are waiting")

// Limits bound a Group. Weights are in any unit, such as bytes or keys.
type Limits struct {
	Lanes      int           // batches that run at once
	MaxBatch   int           // weight of one batch; a heavier job goes alone
	MaxWaiting int           // weight of all batches that wait for a lane
	Timeout    time.Duration // for a batch to get a lane and run, from its first job
}

// A Group runs jobs in batches. A job's batch always starts after Do was called, so unlike with
// singleflight, no caller is given a result that is older than its call.
type Group[T any] struct {
	limits Limits
	run    func(context.Context, []T)
	lanes  chan struct{}

	mu      sync.Mutex
	open    *batch[T]
	waiting int
}

type batch[T any] struct {
	jobs   []T
	weight int
	done   sync.WaitGroup
	err    error
}

// New returns a group. run leaves its results in the jobs, and returns when its context ends.
func New[T any](limits Limits, run func(ctx context.Context, jobs []T)) *Group[T] {
	return &Group[T]{limits: limits, run: run, lanes: make(chan struct{}, limits.Lanes)}
}

// Do returns once the job has been run. It takes no context, since a batch serves many callers.
func (g *Group[T]) Do(job T, weight int) error {
	g.mu.Lock()
	if g.waiting > 0 && g.waiting+weight > g.limits.MaxWaiting {
		g.mu.Unlock()
		return ErrBusy
	}
	b := g.open
	leads := b == nil || b.weight+weight > g.limits.MaxBatch
	if leads {
		b = &batch[T]{}
		b.done.Add(1)
		g.open = b
	}
	b.jobs = append(b.jobs, job)
	b.weight += weight
	g.waiting += weight
	g.mu.Unlock()

	if leads {
		g.lead(b)
	}
	b.done.Wait()
	return b.err
}

func (g *Group[T]) lead(b *batch[T]) {
	defer b.done.Done()
	b.err = ErrBusy
	ctx, cancel := context.WithTimeout(context.Background(), g.limits.Timeout)
	defer cancel()
	admitted := g.admit(ctx)

	g.mu.Lock()
	if g.open == b {
		g.open = nil
	}
	g.waiting -= b.weight
	g.mu.Unlock()

	if admitted {
		defer func() { <-g.lanes }()
		g.run(ctx, b.jobs)
		b.err = nil
	}
}

func (g *Group[T]) admit(ctx context.Context) bool {
	select {
	case g.lanes <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}
