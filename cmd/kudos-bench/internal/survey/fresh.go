package survey

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

const (
	busyConnections = 256
	watchers        = 4 // of each sort of item
	watchPoll       = 3 * time.Millisecond
)

// freshness times how long after its acknowledgement a like shows to a reader who is not its user.
func (s *surveyor) freshness(ctx context.Context) ([][]string, error) {
	plan := s.plan(s.Like)
	plan.Connections, plan.Duration = busyConnections, longSteps/2*s.Step
	top, err := s.send(ctx, plan)
	if err != nil {
		return nil, err
	}
	plan.Rate, plan.Seed = top.Rate()/2, plan.Seed<<32
	var cold, hot lags
	_, err = alongside(ctx, plan, func() error {
		var group errgroup.Group
		for w := range watchers {
			group.Go(func() error {
				return s.watch(ctx, &cold, func(n int) string { return s.Name("cold", n*watchers+w) })
			})
			group.Go(func() error {
				item := s.Name("hot", w)
				return errors.Join(s.client.Pin(ctx, space, item), s.watch(ctx, &hot, func(int) string { return item }), s.client.Evict(ctx, space, item))
			})
		}
		return group.Wait()
	})
	return [][]string{
		{"Others see a like, at " + table.Number(plan.Rate) + " likes a second", "Samples", "p50", "p99"},
		line("cold item", cold.figures()), line("hot item", hot.figures()),
	}, errors.Join(err, rig.Drain(ctx, s.client))
}

type lags struct {
	mu      sync.Mutex
	times   load.Histogram
	samples int
}

func (l *lags) figures() []string {
	return append([]string{fmt.Sprint(l.samples)}, quantiles(&l.times)...)
}

// watch likes one item after another, and reads each until its count has risen.
func (s *surveyor) watch(ctx context.Context, into *lags, itemOf func(n int) string) error {
	for n, began := 0, time.Now(); time.Since(began) < longSteps*s.Step; n++ {
		item := itemOf(n)
		before, err := s.client.Item(ctx, space, item, "")
		if err := errors.Join(err, only(s.client.Like(ctx, space, item, s.Name("w", n)))); err != nil {
			return err
		}
		acknowledged := time.Now()
		if err := rig.Until(ctx, time.Minute, watchPoll, func() error {
			now, err := s.client.Item(ctx, space, item, "")
			if err == nil && now.Count <= before.Count {
				return errors.New("a like never showed")
			}
			return err
		}); err != nil {
			return err
		}
		into.mu.Lock()
		into.times.Add(time.Since(acknowledged))
		into.samples++
		into.mu.Unlock()
	}
	return nil
}
