package redis

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// maxLag is the backlog's age past which pending events may have expired.
const maxLag = minTTL / 2

// A read is one call of Read or Top. It is filled in only by a trip that succeeded.
type read struct {
	lookup cache.Lookup
	view   cache.View

	list  like.List
	count int // entries wanted of the list; 0 in a Read
	top   cache.Top
	hit   bool
}

// Read implements cache.Tier.
func (t *Tier) Read(_ context.Context, q cache.Lookup) cache.View {
	r := &read{lookup: q, view: cache.View{
		Heads: make([]cache.Head, len(q.Rows)),
		Edges: make([]cache.Edge, len(q.Edges)),
		Doubt: cache.Forever,
		// While the tier is down, reading all of a viewer's edges would be for nothing.
		Piecemeal: true,
	}}
	t.share(r, 1+len(q.Rows)+len(q.Edges))
	return r.view
}

// Top implements cache.Tier. A Top cannot be marked stale, so it misses where a View would be.
func (t *Tier) Top(_ context.Context, list like.List, n int) (cache.Top, bool) {
	if n < 1 {
		return cache.Top{}, false
	}
	r := &read{list: list, count: n}
	t.share(r, 1+n)
	return r.top, r.hit && !r.view.Stale
}

func (t *Tier) share(r *read, values int) {
	if t.belief.now().trouble != nil {
		return
	}
	if err := t.reads.Do(r, values); err != nil {
		t.metrics.CacheErrors.Inc()
	}
}

// runReads takes a deadline of its own, lest time spent waiting for a lane be blamed on Redis.
func (t *Tier) runReads(_ context.Context, reads []*read) {
	before := t.belief.now()
	if before.trouble != nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), t.server.timeout)
	defer cancel()
	trip := newTrip(before.keys, reads)
	if err := trip.run(ctx, t.server.client); err != nil {
		t.fail(err)
		return
	}
	after := t.belief.now()
	if after.alarms != before.alarms {
		return // the trip may have met a restarted server
	}
	doubt, stale := after.doubt(), after.stale()
	if stale || t.lag() > maxLag {
		doubt = cache.Forever
	}
	for i, r := range reads {
		r.view.Doubt, r.view.Stale, r.view.Piecemeal = doubt, stale, false
		trip.answer(i)
	}
}
