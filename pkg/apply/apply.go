// Package apply moves events into rows, and runs the sweeps and audits that are built on that.
//
// Applying is idempotent and does not depend on order, so any number of appliers work at once with
// no leases, and one that was paused does no harm when it wakes.
package apply

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
)

const (
	maxEpochs    = 4         // tries at a batch while the cache begins new epochs
	maxParkBytes = 512 << 10 // with the longest event and a cause, under NATS's 1 MiB
)

// Config gives an Applier its surroundings. Each function returns nil only once its work is durable.
type Config struct {
	Table *rows.Table
	Cache cache.Tier
	// Publish adds to the change feed.
	Publish func(ctx context.Context, changes []like.Event) error
	// Park puts an encoded envelope into the retry queue.
	Park func(ctx context.Context, payload []byte, cause error) error
	// QueueSweep has Sweep called with the task, at least once.
	QueueSweep func(ctx context.Context, task []byte) error
	// Probe tells a store that is down as a whole from one in which some rows fail.
	Probe   func(ctx context.Context) error
	Metrics *metrics.Set
}

// An Applier applies envelopes. It is safe for concurrent use.
type Applier struct {
	Config
	// Batches of one node take turns at each side, or they would lose swaps of hot rows to each
	// other. Nothing but speed depends on it.
	users, items sync.Mutex
}

// New returns an applier.
func New(config Config) *Applier { return &Applier{Config: config} }

// Apply applies a batch, and returns the part of it whose rows failed, with a cause.
// If anything else fails, all of the batch is returned.
func (a *Applier) Apply(ctx context.Context, batch like.Envelope) (failed like.Envelope, cause error) {
	p, err := a.apply(ctx, batch)
	if err != nil {
		return batch, err
	}
	return p.failed, p.cause
}

// Handle applies a batch and parks the part whose rows failed. With a nil error, the batch may
// be acknowledged.
func (a *Applier) Handle(ctx context.Context, batch like.Envelope) (parked like.Envelope, err error) {
	p, err := a.apply(ctx, batch)
	if err != nil || p.cause == nil {
		return parked, err
	}
	if err := ctx.Err(); err != nil {
		return parked, err
	}
	if errors.Is(p.cause, store.ErrUnavailable) {
		if err := a.Probe(ctx); err != nil {
			return parked, err // the log is the better place to wait out an outage
		}
	}
	for part := range p.failed.Split(maxParkBytes) {
		if err := a.Park(ctx, part.Encode(), p.cause); err != nil {
			return parked, fmt.Errorf("park failed events: %w", err)
		}
	}
	a.Metrics.Parked.Add(float64(len(p.failed.Events)))
	return p.failed, nil
}

// Retry applies a payload of the retry queue, and returns what is left of it.
func (a *Applier) Retry(ctx context.Context, payload []byte) (left []byte, err error) {
	batch, err := like.DecodeEnvelope(payload)
	if err != nil {
		return nil, err
	}
	failed, cause := a.Apply(ctx, batch)
	if cause != nil {
		left = failed.Encode()
	}
	return left, cause
}

func (a *Applier) apply(ctx context.Context, batch like.Envelope) (*pass, error) {
	for try := 1; ; try++ {
		ticket := a.Cache.Ticket()
		p := &pass{Applier: a}
		p.raise(ctx, batch.Fences)
		p.fold(ctx, batch.Events)
		err := a.Cache.Put(ctx, ticket, p.rows, p.applied)
		if errors.Is(err, cache.ErrRenewed) && try < maxEpochs {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("update the cache: %w", err)
		}
		if len(p.changes) > 0 {
			if err := a.Publish(ctx, p.changes); err != nil {
				return nil, err
			}
		}
		a.Metrics.Applied.Add(float64(len(batch.Events) - len(p.failed.Events)))
		return p, nil
	}
}

// update changes rows outside a pass, and keeps the cache current. fold must be idempotent.
func (a *Applier) update(ctx context.Context, jobs []rows.Job, fold func(int, *like.Folded)) error {
	for try := 1; ; try++ {
		ticket := a.Cache.Ticket()
		a.Table.Update(ctx, jobs, fold)
		var done []like.Folded
		var failure error
		for _, job := range jobs {
			if job.Err == nil {
				done = append(done, job.Folded)
			} else {
				failure = job.Err
			}
		}
		if err := a.Cache.Put(ctx, ticket, done, nil); !errors.Is(err, cache.ErrRenewed) || try == maxEpochs {
			return errors.Join(failure, err)
		}
	}
}
