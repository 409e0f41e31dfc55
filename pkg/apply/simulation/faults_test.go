package simulation

import (
	"context"
	"errors"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

var (
	errTimeout  = fmt.Errorf("%w: timed out", store.ErrUnavailable)
	errRejected = errors.New("the row was rejected")
)

// call does one step of an actor, which may fail before or after it took effect.
func (a *actor) call(what string, effect func()) error {
	a.pause()
	fails := a.chance(a.fault)
	if !fails || a.chance(.5) {
		effect()
	} else {
		what += " in vain"
	}
	if fails {
		a.note("%s %s, and times out", a.id, what)
		return errTimeout
	}
	a.note("%s %s", a.id, what)
	return nil
}

// faultyStore is the store as one actor sees it. Others move between any two rows of a call.
type faultyStore struct {
	store.Store
	*actor
}

func (s faultyStore) Read(ctx context.Context, queries []store.Query) []store.Row {
	answers := make([]store.Row, len(queries))
	for i, query := range queries {
		if err := s.call("reads "+rowOf(query.Key).ID, func() { answers[i] = s.Store.Read(ctx, queries[i:i+1])[0] }); err != nil {
			answers[i] = store.Row{Err: err}
		}
	}
	return answers
}

func (s faultyStore) Range(ctx context.Context, spans []store.Span) []store.Run {
	answers := make([]store.Run, len(spans))
	for i, span := range spans {
		if err := s.call("pages "+rowOf(span.Key).ID, func() { answers[i] = s.Store.Range(ctx, spans[i:i+1])[0] }); err != nil {
			answers[i] = store.Run{Err: err}
		}
	}
	return answers
}

func (s faultyStore) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	outcomes := make([]store.Outcome, len(changes))
	for i, change := range changes {
		s.pause()
		switch {
		case !s.chance(s.fault):
			outcomes[i].Won = s.land(ctx, change)
		case s.chance(.3):
			outcomes[i].Err = errRejected
		case s.chance(.2):
			s.land(ctx, change) // and loses to this, its own first try
		default:
			s.late = append(s.late, func() { s.land(ctx, change) })
			outcomes[i].Err = errTimeout
		}
	}
	return outcomes
}

func (s faultyStore) land(ctx context.Context, change store.Change) bool {
	row, won := rowOf(change.Key), s.Store.Swap(ctx, []store.Change{change})[0].Won
	s.note("%s swaps %s at %d: %t", s.id, row.ID, change.Revision, won)
	if won {
		s.checkSwap(row, s.audits && !touchesEdges(change))
	}
	return won
}

// faultyCache is the shared cache as one actor sees it.
type faultyCache struct {
	cache.Tier
	*actor
}

func (c faultyCache) Read(ctx context.Context, q cache.Lookup) cache.View {
	c.pause()
	return c.Tier.Read(ctx, q)
}

func (c faultyCache) Put(ctx context.Context, ticket cache.Ticket, rows []like.Folded, applied []like.Event) error {
	err := c.call("updates the cache", func() { _ = c.Tier.Put(ctx, ticket, rows, applied) })
	if err != nil && c.chance(.5) {
		return cache.ErrRenewed
	}
	return err
}
