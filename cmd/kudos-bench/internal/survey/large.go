package survey

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/url"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	bystanderRate = 500 // calls a second around an erasure
	smallItem     = 50_000
)

// erasure times the erasure of a heavy user, and what it does to other calls.
func (s *surveyor) erasure(ctx context.Context) ([][]string, error) {
	user := s.Name("heavy", 0)
	if err := s.importRows(ctx, s.Erased, func(to []byte, n int, _ *rand.Rand) []byte {
		return s.ID(append(to, user+","...), "p", n+1)
	}); err != nil {
		return nil, err
	}
	bystanders := func() load.Plan {
		plan := s.plan(func(r *load.Request) { []load.Script{s.Like, s.Feed}[r.N%2](r) })
		plan.Rate, plan.Duration = bystanderRate, longSteps*s.Step
		return plan
	}
	before, err := s.send(ctx, bystanders())
	if err != nil {
		return nil, err
	}
	during, err := alongside(ctx, bystanders(), func() error {
		if _, err := s.client.EraseUser(ctx, user); err != nil {
			return err
		}
		for {
			totals, err := s.client.User(ctx, user)
			if err := errors.Join(err, rig.Sleep(ctx, s.Step/10)); err != nil || totals.Count == 0 && !totals.Erasing {
				return err
			}
		}
	})
	return [][]string{
		{fmt.Sprint("Likes and feeds, ", bystanderRate, " a second"), "p50", "p99", "Failed", "The erasure took", "Likes per second"},
		line("before", quantiles(&before.Latency), []string{"0"}),
		line(fmt.Sprint("while ", s.Erased, " likes are erased"), quantiles(&during.Latency),
			[]string{fmt.Sprint(during.Failed), table.Time(during.Elapsed), table.Number(float64(s.Erased) / during.Elapsed.Seconds())}),
	}, errors.Join(err, rig.Drain(ctx, s.client))
}

// depth sets an item with very many likers against one with few.
func (s *surveyor) depth(ctx context.Context) ([][]string, error) {
	rows := [][]string{{"Per second, on one item"}, {"count"}, {"first page"}, {"middle page"}, {"last page"}, {"like"}}
	for n, likers := range []int{min(smallItem, s.Likers), s.Likers} {
		scripts, err := s.deepItem(ctx, s.Name("deep", n), likers)
		if err != nil {
			return rows, err
		}
		rows[0] = append(rows[0], fmt.Sprint(likers, " likers"), "p99")
		for i, script := range scripts {
			plan := s.plan(script)
			plan.Duration *= 2
			got, err := s.send(ctx, plan)
			if err != nil {
				return rows, err
			}
			rows[i+1] = append(rows[i+1], table.Number(got.Rate()), table.Time(got.Latency.Quantile(0.99)))
		}
	}
	return rows, nil
}

// restPerLike lets the compactions that an import has caused end, so that they are not what is timed.
const restPerLike = 5 * time.Microsecond

// deepItem gives an item its likers, and returns a script for each row of the depth table.
func (s *surveyor) deepItem(ctx context.Context, item string, likers int) ([]load.Script, error) {
	if err := s.importRows(ctx, likers, func(to []byte, n int, _ *rand.Rand) []byte {
		return append(s.ID(to, "f", n), ","+item...)
	}); err != nil {
		return nil, err
	}
	select {
	case <-time.After(time.Duration(likers) * restPerLike):
	case <-ctx.Done():
	}
	base := "/v1/spaces/" + space + "/items/" + item
	scripts := []load.Script{path(base), path(base + "/likes")}
	for _, older := range []int{likers / 2, 51} {
		page, err := s.client.LikersPage(ctx, space, item, client.ListQuery{Limit: 1, Until: load.TimeOfRow(older)})
		if err != nil {
			return nil, err
		}
		scripts = append(scripts, path(base+"/likes?cursor="+url.QueryEscape(page.Next)))
	}
	return append(scripts, as("PUT", s.anyUser(base+"/likes/"))), nil
}
