package speed

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/table"
)

const (
	maxLatencyRun = 3 * time.Second
	importRate    = 50_000 // rows in the file for each second asked

	// A warm feed load repeats this many requests for each second asked, up to the limit. At the
	// limit they name every viewer, and about 350,000 items.
	warmRate, maxWarmRequests = 20_000, 100_000

	longRun = 30 * time.Second // from here on, a load is reported in periods
	periods = 10
)

func scripts(t load.Traffic) map[string]load.Script {
	return map[string]load.Script{"like": t.Like, "viral": t.Viral, "count": t.Count, "feed": t.Feed}
}

// A cell is one design under one load.
type cell struct {
	rate    float64 // per second, drain counted
	failed  int
	failure string

	arrivals float64       // per second, at which latency was wanted
	p50, p99 time.Duration // 0 if the design cannot keep up with that

	periodRates []float64
	memory      []uint64 // at the end of each period
}

func (c *cell) latencyText() string {
	switch {
	case c.arrivals == 0:
		return ""
	case c.p99 == 0:
		return "overloaded"
	}
	return table.Time(c.p50) + " / " + table.Time(c.p99)
}

func (c *cell) note(result *load.Result) {
	if c.failed += result.Failed; c.failure == "" {
		c.failure = result.Failure
	}
}

func (c *contender) plan(name string) load.Plan {
	plan := load.Plan{Target: c.target, Script: scripts(c.traffic)[name], Connections: c.Connections, Seed: 1}
	if c.Warm && (name == "feed" || name == "count") {
		plan.Cycle = max(1, min(int(c.Seconds*warmRate), maxWarmRequests))
	}
	return plan
}

func (c *contender) topRate(ctx context.Context, name string) (*cell, error) {
	send, err := c.prepare(ctx, name)
	if err != nil {
		return nil, err
	}
	got := &cell{}
	stopWatching := c.watchMemory(ctx, got)
	result, err := send()
	stopWatching()
	if err != nil {
		return nil, err
	}
	sent := time.Now()
	if err := c.drain(ctx); err != nil {
		return nil, err
	}
	got.rate = float64(result.Served) / (result.Elapsed + time.Since(sent)).Seconds()
	got.note(result)
	if length := int(c.Seconds) / periods; c.duration() >= longRun && len(result.PerSecond) > 0 {
		got.periodRates = make([]float64, periods)
		for second, n := range result.PerSecond[:min(len(result.PerSecond), length*periods)] {
			got.periodRates[second/length] += float64(n) / float64(length)
		}
	}
	return got, nil
}

// prepare does a load's untimed work, and returns the rest.
func (c *contender) prepare(ctx context.Context, name string) (send func() (*load.Result, error), err error) {
	switch name {
	case "client":
		return func() (*load.Result, error) { return c.likeThroughClient(ctx) }, nil
	case "import":
		file, rows := filepath.Join(c.Dir, "likes.csv"), max(1, int(c.Seconds*importRate))
		return func() (*load.Result, error) {
			began := time.Now()
			err := rig.Finish(c.Command(ctx, c.target.URL, c.target.Key, "import", file, "--space", c.traffic.Space, "--columns", load.CSVColumns))
			return &load.Result{Served: rows, Elapsed: time.Since(began)}, err
		}, load.WriteCSV(file, rows, c.traffic.Row)
	}
	plan := c.plan(name)
	if warm := plan; plan.Cycle > 0 && name == "feed" {
		warm.Requests = plan.Cycle
		_, err = load.Run(ctx, warm)
	}
	plan.Duration = c.duration()
	return func() (*load.Result, error) { return load.Run(ctx, plan) }, err
}

// likeThroughClient is the like load, from goroutines that share one client.
func (c *contender) likeThroughClient(ctx context.Context) (*load.Result, error) {
	var group errgroup.Group
	began, perSecond := time.Now(), make([]atomic.Int64, int(c.Seconds)+1)
	for n := range c.Connections {
		group.Go(func() error {
			random, id := rand.New(rand.NewPCG(uint64(n), 2)), []byte(nil)
			for now := time.Since(began); now < c.duration(); now = time.Since(began) {
				id = c.traffic.Item(id[:0], random)
				item := string(id)
				id = c.traffic.User(id[:0], random)
				if _, err := c.client.Like(ctx, c.traffic.Space, item, string(id)); err != nil {
					return fmt.Errorf("client.Like: %w", err)
				}
				perSecond[now/time.Second].Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	result := &load.Result{Elapsed: time.Since(began)}
	for i := range perSecond {
		result.PerSecond = append(result.PerSecond, int(perSecond[i].Load()))
		result.Served += result.PerSecond[i]
	}
	return result, err
}

func (c *contender) watchMemory(ctx context.Context, into *cell) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for c.duration() >= longRun && len(into.memory) < periods {
			_ = rig.Sleep(ctx, c.duration()/periods) // the last sample is taken as the load ends
			resident, _ := rig.Memory(c.pid)
			into.memory = append(into.memory, resident)
		}
	})
	return func() { cancel(); watcher.Wait() }
}

// latency runs the load again at a fixed arrival rate, unless that is above the design's top rate.
func (c *contender) latency(ctx context.Context, name string, arrivals float64, into *cell) error {
	plan := c.plan(name)
	if plan.Script == nil {
		return nil
	}
	if into.arrivals = arrivals; arrivals >= into.rate {
		return nil
	}
	if plan.Rate, plan.Duration = arrivals, min(c.duration(), maxLatencyRun); plan.Cycle == 0 {
		plan.Seed++ // or every like would be a repeat, and every read warm
	}
	result, err := load.Run(ctx, plan)
	if err != nil {
		return err
	}
	into.p50, into.p99 = result.Latency.Quantile(0.5), result.Latency.Quantile(0.99)
	into.note(result)
	return c.drain(ctx)
}
