package redis

import (
	"context"
	"errors"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// Only a newer value can turn away an old one, so an old one must not arrive after the newer may
// have been evicted or have expired. A fill is cheap to lose; a Put costs a second application.
const (
	maxFillAge = 5 * time.Second
	maxPutAge  = minTTL / 4
)

// Put implements cache.Tier.
func (t *Tier) Put(ctx context.Context, ticket cache.Ticket, rows []like.Folded, applied []like.Event) error {
	if t.olderThan(ticket, maxPutAge) {
		return cache.ErrRenewed
	}
	_, err := t.deliver(ctx, ticket.Epoch, func(b *batch) { b.put(rows, applied) })
	return err
}

// Record implements cache.Tier. The events are in the log, so a caller that gives up does not stop it.
func (t *Tier) Record(ctx context.Context, events []like.Event) {
	if len(events) == 0 {
		return
	}
	heldBy, err := t.insist(context.WithoutCancel(ctx), func(b *batch) { b.record(events, t.log.Settled()) })
	if err != nil {
		t.belief.owe(heldBy)
	}
}

// Forget implements cache.Tier.
func (t *Tier) Forget(ctx context.Context, rows []like.Folded) error {
	_, err := t.insist(ctx, func(b *batch) { b.forget(rows) })
	return err
}

// insist delivers a write that is right in any epoch.
func (t *Tier) insist(ctx context.Context, build func(*batch)) (heldBy string, err error) {
	for range maxRaces {
		if heldBy, err = t.deliver(ctx, t.belief.now().epoch.ID, build); !errors.Is(err, cache.ErrRenewed) {
			return heldBy, err
		}
	}
	return heldBy, errRaced
}

// deliver writes under an epoch, and returns nil once the Board has shown that no epoch stands
// without the write. heldBy is that epoch if Redis took the write.
func (t *Tier) deliver(ctx context.Context, epochID string, build func(*batch)) (heldBy string, err error) {
	if s := t.belief.now(); s.epoch.live() && s.epoch.ID == epochID {
		b := batch{keys: s.keys}
		build(&b)
		if err := t.server.write(&b); err != nil {
			t.fail(err)
			t.logger.Warn("ending the cache epoch after a failed write", "epoch", epochID, "cause", err)
		} else {
			heldBy = epochID
		}
	}
	standing, err := t.consult(ctx, func(id string) bool { return id == epochID && id != heldBy })
	if err == nil && standing.live() && standing.ID != epochID {
		err = cache.ErrRenewed
	}
	return heldBy, err
}

type fill struct {
	cache.Fill
	ticket cache.Ticket
}

// Fill implements cache.Tier.
func (t *Tier) Fill(_ context.Context, ticket cache.Ticket, f cache.Fill) {
	if t.belief.now().trouble != nil {
		return
	}
	values := len(f.Rows)
	for i := range f.Rows {
		values += len(f.Rows[i].Moves)
	}
	if f.Top != nil {
		values += 1 + len(f.Top.Entries)
	}
	if err := t.fills.Do(&fill{Fill: f, ticket: ticket}, values); err != nil {
		t.metrics.CacheErrors.Inc()
	}
}

func (t *Tier) runFills(_ context.Context, fills []*fill) {
	s := t.belief.now()
	if s.trouble != nil {
		return
	}
	b := batch{keys: s.keys}
	for _, f := range fills {
		if f.ticket.Epoch == s.epoch.ID && !t.olderThan(f.ticket, maxFillAge) {
			b.fill(&f.Fill)
		}
	}
	if err := t.server.write(&b); err != nil {
		t.fail(err)
	}
}
