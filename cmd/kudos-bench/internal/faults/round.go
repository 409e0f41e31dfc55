package faults

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	calm = 700 * time.Millisecond // of load before a fault, and after the healing

	// A burst of writes leads into each fault, so that some are caught at every stage.
	burstWriters = 16
	burstWrites  = 25 // by each
	burstLead    = 30 * time.Millisecond
)

// A round is one or two faults under load, and the record of what the clients saw.
type round struct {
	*run
	cast
	number      int
	faults      []fault
	began       time.Time
	healedIn    time.Duration
	cacheFailed bool // which loosens two checks
	clients     sync.WaitGroup
	erase       sync.Once

	mu       sync.Mutex
	pairs    map[pair][]history.Op
	likers   map[string]history.Outcome // of the viral item, unless refused
	strays   int                        // how many have tried to like it
	erasure  history.Set                // the states that the doomed user's likes may end in
	tally    tally
	findings findings
}

func newRound(r *run, number int, faults []fault) *round {
	return &round{
		run: r, cast: newCast(number), number: number, faults: faults, began: time.Now(),
		pairs: map[pair][]history.Op{}, likers: map[string]history.Outcome{}, erasure: history.Liked,
	}
}

func (r *round) name() string { return names(r.faults, "+") }

// summary is the round's line in the report.
func (r *round) summary() string {
	line := fmt.Sprintf("%s %3d %-26s %s; healed in %.1fs", r.began.Format(time.TimeOnly), r.number, r.name(), r.tally, r.healedIn.Seconds())
	if r.cacheFailed {
		line += "; the cache failed"
	}
	return line
}

// dice returns the round's nth source of random choices.
func (r *round) dice(n int) *rand.Rand {
	return rand.New(rand.NewPCG(r.Seed, uint64(r.number)<<32|uint64(n)))
}

func (r *round) broke(promise Promise, format string, args ...any) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.findings.addf(promise, format, args...)
}

// play returns an error only if the round could not be carried out.
func (r *round) play(ctx context.Context) error {
	if err := rig.Until(ctx, healLimit, healPoll, func() error { return r.setStage(ctx) }); err != nil {
		return err
	}
	troubles := r.cacheTroubles(ctx)
	healed, err := r.underLoad(ctx)
	if err != nil || !healed {
		return err
	}
	// A busy machine can make the cache fail without any fault.
	r.cacheFailed = slices.ContainsFunc(r.faults, func(f fault) bool { return f.cache }) || r.cacheTroubles(ctx) != troubles
	r.judge(ctx)
	if len(r.findings) > 0 {
		return nil
	}
	return rig.Until(ctx, healLimit, healPoll, func() error { return r.nodes[0].client().Evict(ctx, posts, r.items[0].id) })
}

func (r *round) setStage(ctx context.Context) error {
	c := r.nodes[0].client()
	if _, err := c.Send(ctx, r.firstEvents(), client.Live, true); err != nil {
		return err
	}
	if err := errors.Join(c.Pin(ctx, posts, r.items[0].id), r.settled(ctx), r.serving(ctx)); err != nil {
		return err
	}
	_, err := c.Items(ctx, posts, ids(r.shelf), r.anchor(0))
	return err
}

func (r *round) underLoad(ctx context.Context) (healed bool, err error) {
	stop := make(chan struct{})
	defer r.clients.Wait()
	defer close(stop)
	r.clients.Go(func() { r.arrivals(ctx, stop) })

	var group errgroup.Group
	for i, f := range r.faults {
		group.Go(func() error {
			s := scene{r, r.dice(i)}
			_ = rig.Sleep(ctx, calm+time.Duration(i)*time.Duration(s.random.Int64N(int64(maxDowntime)))) // the fault reports a cancellation
			return f.do(s, ctx)
		})
	}
	if err := group.Wait(); err != nil {
		return false, err
	}
	repaired := time.Now()
	healed = r.await(ctx, r.serving)
	r.healedIn = time.Since(repaired)
	return healed, rig.Sleep(ctx, calm)
}

// arrivals starts actions at a fixed rate, however slowly the earlier ones are answered.
func (r *round) arrivals(ctx context.Context, stop <-chan struct{}) {
	tick := time.NewTicker(time.Second / time.Duration(r.Rate))
	defer tick.Stop()
	for n := len(r.faults); ; n++ {
		select {
		case <-tick.C:
			r.clients.Go(func() { actor{r, r.dice(n)}.act(ctx) })
		case <-stop:
			return
		}
	}
}

// strike does the damage in the midst of a burst of writes.
func (r *round) strike(ctx context.Context, damage func()) {
	for i := range burstWriters {
		r.clients.Go(func() {
			for n := 0; n < burstWrites && r.likeViral(ctx, r.nodes[i%len(r.nodes)]); {
				n++
			}
		})
	}
	_ = rig.Sleep(ctx, burstLead/2) // the fault reports a cancellation
	r.clients.Go(func() { r.erase.Do(func() { r.eraseDoomed(ctx, r.nodes[r.number%len(r.nodes)]) }) })
	_ = rig.Sleep(ctx, burstLead/2)
	damage()
}

// await reports whether Kudos comes to meet a condition by itself.
func (r *round) await(ctx context.Context, condition func(context.Context) error) bool {
	var exited error
	err := rig.Until(ctx, healLimit, healPoll, func() error {
		for _, n := range r.nodes {
			if !n.Running() {
				exited = fmt.Errorf("node %d exited; its log ends with:\n%s", n.index, n.LogTail())
				return nil
			}
		}
		return condition(ctx)
	})
	if err = errors.Join(exited, err); err != nil {
		r.broke(Heals, "%v", err)
	}
	return err == nil
}

// serving is nil if every node applies a write and reads without doubt.
func (r *round) serving(ctx context.Context) error {
	for _, n := range r.nodes {
		c, probe := n.client(), r.prefix+"probe"
		status, err := c.Status(ctx)
		if err != nil || status.Log != "ok" || status.Store != "ok" || status.Cache != "ok" {
			return fmt.Errorf("node %d has status %+v (%v)", n.index, status, err) //nolint:errorlint // may be nil
		}
		wrote, err := c.ReactAndWait(ctx, posts, probe, probe, plainKind)
		if err != nil || !wrote.Applied || wrote.Stale {
			return fmt.Errorf("node %d answers a write with %+v (%v)", n.index, wrote, err) //nolint:errorlint // may be nil
		}
		read, err := c.Item(ctx, posts, probe, probe)
		if err != nil || read.Stale {
			return fmt.Errorf("node %d answers a read with %+v (%v)", n.index, read, err) //nolint:errorlint // may be nil
		}
	}
	return nil
}

// settled is nil if every acknowledged write is in the store.
func (r *run) settled(ctx context.Context) error {
	for _, n := range r.nodes {
		if status, err := n.client().Status(ctx); err != nil || !status.Settled() {
			return fmt.Errorf("node %d has status %+v (%v)", n.index, status, err) //nolint:errorlint // may be nil
		}
	}
	return nil
}

// cacheTroubles changes when a call to Redis fails.
func (r *round) cacheTroubles(ctx context.Context) (sum float64) {
	if !r.Full() {
		return 0
	}
	for _, n := range r.nodes {
		count, _ := rig.Metric(ctx, n.client(), "kudos_cache_errors_total", "kudos_cache_epochs_total")
		sum += count
	}
	return sum
}
