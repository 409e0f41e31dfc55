// Package redis is the cache tier that all nodes share, on a single Redis, Sentinel or Cluster.
//
// Redis is trusted only within an epoch (epoch.go), which each node's watcher keeps track of
// (watch.go, belief.go). Reads are plain commands (read.go), and all writes are steps of one script
// (batch.go, write.lua).
package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/share"
)

const (
	// lanes are few, since callers that wait for one share the next round trip.
	lanes = 2
	// maxSharedValues keeps a shared round trip to a few milliseconds.
	maxSharedValues = 4096
	// maxWaitingValues is where waiting for Redis becomes slower than asking the store.
	maxWaitingValues = 256 << 10
)

var errUnconfirmed = errors.New("the cache epoch cannot be confirmed")

// Config says which Redis to use, and for which data.
type Config struct {
	URL    string // see docs/redis.md
	CAFile string // PEM certificates to trust in place of the system's

	StoreID string
	Board   cache.Board
	Log     cache.Log
	// Lag is the age of the oldest unapplied log message. It must be cheap.
	Lag func() time.Duration

	Metrics *metrics.Set // optional
	Logger  *slog.Logger // optional
}

// Tier is a cache.Tier.
type Tier struct {
	board   cache.Board
	log     cache.Log
	lag     func() time.Duration
	metrics *metrics.Set
	logger  *slog.Logger

	server *server
	belief *belief
	opened time.Time // tickets count from here
	reads  *share.Group[*read]
	fills  *share.Group[*fill]

	stop     context.CancelFunc
	watching sync.WaitGroup
}

var _ cache.Tier = (*Tier)(nil)

// Open fails on a bad URL, password or certificate. If Redis cannot be reached, the tier starts
// down and heals by itself.
func Open(ctx context.Context, c Config) (*Tier, error) {
	target, err := parseURL(c.URL, c.CAFile)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL: %w", err)
	}
	t := &Tier{
		board: c.Board, log: c.Log, lag: c.Lag, metrics: c.Metrics, logger: cmp.Or(c.Logger, slog.Default()),
		belief: newBelief(func(epochID string) keyspace { return newKeyspace(c.StoreID, epochID, target.topology) }),
		opened: time.Now(),
	}
	if t.metrics == nil {
		t.metrics = metrics.New()
	}
	t.server = connect(target, t.belief.met)
	limits := share.Limits{Lanes: lanes, MaxBatch: maxSharedValues, MaxWaiting: maxWaitingValues, Timeout: target.timeout}
	t.reads, t.fills = share.New(limits, t.runReads), share.New(limits, t.runFills)

	w := &watcher{Tier: t}
	if err := w.start(ctx); err != nil {
		return nil, errors.Join(err, t.server.client.Close())
	}
	ctx, t.stop = context.WithCancel(context.WithoutCancel(ctx))
	t.watching.Go(func() { w.run(ctx) })
	return t, nil
}

// Close leaves the epoch standing, so the next start finds the cache warm.
func (t *Tier) Close() (err error) {
	t.stop()
	t.watching.Wait()
	if t.belief.now().debt.count > 0 {
		err = t.refresh(context.Background())
	}
	return errors.Join(err, t.server.client.Close())
}

// Health implements cache.Tier.
func (t *Tier) Health() error {
	s := t.belief.now()
	if s.trouble == nil && s.stale() {
		return errUnconfirmed
	}
	return s.trouble
}

// Ticket implements cache.Tier.
func (t *Tier) Ticket() cache.Ticket {
	return cache.Ticket{Epoch: t.belief.now().epoch.ID, Tick: t.tick()}
}

func (t *Tier) tick() uint64 { return uint64(time.Since(t.opened)) }

func (t *Tier) olderThan(ticket cache.Ticket, age time.Duration) bool {
	return t.tick()-ticket.Tick > uint64(age)
}

// fail takes the tier out of use until the watcher has checked Redis again.
func (t *Tier) fail(err error) {
	t.metrics.CacheErrors.Inc()
	t.belief.alarm(err)
}

func (t *Tier) boardContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, writePatience*t.server.timeout)
}

// consult learns from the Board which epoch stands, after ending a spoiled one.
func (t *Tier) consult(ctx context.Context, spoiled func(id string) bool) (epoch, error) {
	ctx, cancel := t.boardContext(ctx)
	defer cancel()
	asked := time.Now()
	e, err := endEpoch(ctx, t.board, spoiled)
	if err == nil {
		t.belief.learn(e, asked)
	}
	return e, err
}

// refresh learns which epoch stands, after ending one that may lack events this node was to record.
func (t *Tier) refresh(ctx context.Context) error {
	owed := t.belief.now().debt
	_, err := t.consult(ctx, func(id string) bool { return owed.count > 0 && id != owed.heldBy })
	if err == nil {
		t.belief.repay(owed)
	}
	return err
}
