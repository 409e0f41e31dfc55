package speed

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
)

const (
	repeats      = 100
	repeatTrials = 10 // a race does not show every time
	likesToKill  = 2000
)

// countRepeats returns the count that is furthest from 1 after concurrent likes by one user.
func (c *contender) countRepeats(ctx context.Context) (string, error) {
	worst := int64(1)
	for trial := range repeatTrials {
		item := c.traffic.Name("repeated", trial)
		_, err := load.Run(ctx, load.Plan{Target: c.target, Connections: repeats, Requests: repeats, Script: func(r *load.Request) {
			r.Method, r.Path = "PUT", c.traffic.ID(c.traffic.Path(r, "/items/"+item+"/likes/"), "keen", 0)
		}})
		if err := errors.Join(err, c.drain(ctx)); err != nil {
			return "", err
		}
		summary, err := c.client.Item(ctx, c.traffic.Space, item, "")
		if err != nil {
			return "", err
		}
		if summary.Count > worst || summary.Count < 1 {
			worst = summary.Count
		}
	}
	return fmt.Sprint(worst), nil
}

// countLost kills every process in the midst of a user's likes, and then looks for each that was acknowledged.
func (c *contender) countLost(ctx context.Context) (string, error) {
	const user = "survivor"
	var acknowledged []string
	var crash sync.WaitGroup
	var crashErr error
	untilCrash, stop := context.WithCancel(ctx)
	defer stop()
	_, err := load.Run(untilCrash, load.Plan{
		Target: c.target, Connections: c.Connections, Requests: 100 * likesToKill,
		Script: func(r *load.Request) {
			r.Method, r.Path = "PUT", append(c.traffic.ID(c.traffic.Path(r, "/items/"), "k", r.N), "/likes/"+user...)
		},
		Served: func(n int) {
			if acknowledged = append(acknowledged, c.traffic.Name("k", n)); len(acknowledged) == likesToKill {
				crash.Go(func() { crashErr = c.crash(ctx); stop() })
			}
		},
	})
	if crash.Wait(); len(acknowledged) < likesToKill {
		return "", errors.Join(errors.New("too few likes were acknowledged to test kill -9"), err)
	}
	if err := errors.Join(crashErr, c.drain(ctx)); err != nil {
		return "", err
	}
	lost, err := c.missing(ctx, acknowledged, user)
	return fmt.Sprintf("%d of %s", lost, humanize.Comma(int64(len(acknowledged)))), err
}

func (c *contender) missing(ctx context.Context, items []string, user string) (lost int, err error) {
	for _, item := range items {
		summary, err := c.client.Item(ctx, c.traffic.Space, item, user)
		if err != nil {
			return 0, err
		}
		if !summary.Liked || summary.Count != 1 {
			lost++
		}
	}
	return lost, nil
}
