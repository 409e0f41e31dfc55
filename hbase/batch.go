package hbase

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// A server works through one call on one thread, so a large operation goes as calls side by
	// side. Weights count columns.
	callsPerServer = 12 // of one operation, which leaves some of maxCalls to others
	rowWeight      = 16
	maxCallWeight  = 4096

	firstPause, longestPause = 5 * time.Millisecond, 500 * time.Millisecond
)

// minCallWeight is the least that is worth a call of its own.
var minCallWeight = [lanes]int{reading: 1024, swapping: 512}

// A task is one row of an operation.
type task struct {
	index   int // in the caller's slice
	key     string
	columns int

	route *route
	err   error
}

// A sender makes one call for tasks of one server, which are in key order, and sets the errors of
// single rows. An error that it returns is all of theirs.
type sender func(ctx context.Context, server *server, batch []*task) error

// run sends tasks to their servers in batches. It regroups and resends those that meet a split, a
// move, a broken connection or an overload, for as long as it would wait for one answer.
// It leaves each task's error translated.
func (s *Store) run(ctx context.Context, lane lane, tasks []task, send sender) {
	ctx, cancel := context.WithTimeout(ctx, timeoutsPerOperation*s.timeout)
	defer cancel()
	pending := make([]*task, len(tasks))
	for i := range tasks {
		pending[i] = &tasks[i]
	}
	slices.SortFunc(pending, func(a, b *task) int { return strings.Compare(a.key, b.key) })

	for start, pause := time.Now(), newPause(); ; {
		s.attempt(ctx, lane, pending, send)
		pending = slices.DeleteFunc(pending, func(t *task) bool { return !worthResending(t.err) })
		if len(pending) == 0 || ctx.Err() != nil {
			break
		}
		s.router.doubt()
		if time.Since(start) > s.timeout || !sleep(ctx, pause.NextBackOff()) {
			break
		}
	}
	for i := range tasks {
		tasks[i].err = translate(tasks[i].err)
	}
}

func (s *Store) attempt(ctx context.Context, lane lane, tasks []*task, send sender) {
	var wg sync.WaitGroup
	for server, tasks := range s.group(tasks) {
		batches := cut(tasks, minCallWeight[lane])
		var taken atomic.Int64
		for range min(len(batches), callsPerServer) {
			wg.Go(func() {
				for i := int(taken.Add(1)); i <= len(batches); i = int(taken.Add(1)) {
					if err := send(ctx, server, batches[i-1]); err != nil {
						failAll(batches[i-1], err)
					}
				}
			})
		}
	}
	wg.Wait()
}

// group finds each task's route, or sets its error.
func (s *Store) group(tasks []*task) map[*server][]*task {
	routes, closed := *s.router.routes.Load(), s.router.ctx.Err() != nil
	groups := map[*server][]*task{}
	for _, t := range tasks {
		t.route, t.err = routes.find(t.key), nil
		switch {
		case closed:
			t.err = errClosed
		case t.key == "" || len(t.key) > math.MaxInt16: // would fail its whole call
			t.err = rejection{fmt.Errorf("a row key of %d bytes", len(t.key))}
		case t.route == nil:
			t.err = errNoRegion
		default:
			groups[t.route.server] = append(groups[t.route.server], t)
		}
	}
	return groups
}

// cut makes batches of about equal weight, enough of them to fill callsPerServer if each is worth it.
func cut(tasks []*task, minWeight int) (batches [][]*task) {
	total := 0
	for _, t := range tasks {
		total += t.weight()
	}
	target := min(max(total/callsPerServer, minWeight), maxCallWeight)
	start, weight := 0, 0
	for i, t := range tasks {
		if weight += t.weight(); weight >= target || i == len(tasks)-1 {
			batches = append(batches, tasks[start:i+1])
			start, weight = i+1, 0
		}
	}
	return batches
}

// byRegion cuts a batch where its region changes.
func byRegion(batch []*task) (regions [][]*task) {
	start := 0
	for i, t := range batch {
		if i == len(batch)-1 || t.route != batch[i+1].route {
			regions, start = append(regions, batch[start:i+1]), i+1
		}
	}
	return regions
}

func (t *task) weight() int { return rowWeight + min(t.columns, maxCallWeight) }

func failAll(tasks []*task, err error) {
	for _, t := range tasks {
		t.err = err
	}
}

func newPause() *backoff.ExponentialBackOff {
	return &backoff.ExponentialBackOff{
		InitialInterval: firstPause, MaxInterval: longestPause, Multiplier: 2, RandomizationFactor: 0.5,
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
