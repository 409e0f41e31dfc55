// Package cachetest is the one suite that defines a cache.Tier.
//
// A tier may miss at any time, but one that is healthy, nearly empty and left alone has no reason
// to, so the suite also demands hits.
package cachetest

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// Live is the version of the suite's first live write. It has 16 digits, like a real one.
const Live = 1_800_000_000_000_001

// patience only ends a test that has already failed.
const patience = 30 * time.Second

// A Subject is a tier to be tested.
type Subject struct {
	// Open returns an empty tier, and closes it when the test ends.
	Open                   func(t *testing.T, log cache.Log) cache.Tier
	KeepsEdges, KeepsLists bool
}

type promise struct {
	name string
	test func(*rig)
}

// Run tests each promise on a tier of its own.
func Run(t *testing.T, subject Subject) {
	t.Helper()
	groups := [][]promise{headPromises, pendingPromises, {{"RandomSchedulesNeverGoBack", randomSchedulesNeverGoBack}}}
	if subject.KeepsEdges {
		groups = append(groups, edgePromises)
	}
	if subject.KeepsLists {
		groups = append(groups, listPromises)
	}
	for _, group := range groups {
		for _, p := range group {
			t.Run(p.name, func(t *testing.T) {
				log := &Log{}
				p.test(&rig{T: t, Subject: subject, tier: subject.Open(t, log), log: log, table: table{}})
			})
		}
	}
}

// Log is a cache.Log that a test moves by hand. At first all versions below Live are settled.
type Log struct{ logged, settled atomic.Uint64 }

// Append returns the next version.
func (l *Log) Append() uint64 { return Live - 1 + l.logged.Add(1) }

// Settle marks every version up to this one as applied.
func (l *Log) Settle(version uint64) { l.settled.Store(version) }

// Last implements cache.Log.
func (l *Log) Last(context.Context) (uint64, error) { return Live - 1 + l.logged.Load(), nil }

// Settled implements cache.Log.
func (l *Log) Settled() uint64 { return max(l.settled.Load(), Live-1) }

// Eventually fails the test unless a condition comes to hold.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A rig plays the service, the appliers and the store around one tier.
type rig struct {
	*testing.T
	Subject
	tier  cache.Tier
	log   *Log
	table table
}

const space = "posts"

func item(id string) like.Row { return like.Row{Space: space, ID: id} }

func user(id string) like.Row { return like.Row{ID: id} }

// event logs a live write. Its time follows its version.
func (r *rig) event(userID, itemID, kind string) like.Event {
	version := r.log.Append()
	return like.Event{
		Pair: like.Pair{Space: space, Item: itemID, User: userID},
		Edge: like.Edge{Kind: kind, Version: version, At: like.Micros(version)},
	}
}

func (r *rig) put(rows []like.Folded, applied ...like.Event) {
	r.Helper()
	if err := r.tier.Put(r.Context(), r.tier.Ticket(), rows, applied); err != nil {
		r.Fatalf("Put: %v", err)
	}
}

func (r *rig) apply(events ...like.Event) {
	r.Helper()
	r.put(r.table.fold(events...), events...)
}

func (r *rig) record(events ...like.Event) { r.tier.Record(r.Context(), events) }

func (r *rig) fill(f cache.Fill) { r.tier.Fill(r.Context(), r.tier.Ticket(), f) }

// late returns a fill that was read now and is offered when the function is called.
func (r *rig) late(f cache.Fill) func() {
	ticket := r.tier.Ticket()
	return func() { r.tier.Fill(r.Context(), ticket, f) }
}

func (r *rig) forget(rows ...like.Row) {
	r.Helper()
	if err := r.tier.Forget(r.Context(), r.table.heads(rows...).Rows); err != nil {
		r.Fatalf("Forget: %v", err)
	}
}

// read outwaits the moments in which a tier on a starved machine doubts itself.
func (r *rig) read(q cache.Lookup) (view cache.View) {
	r.Helper()
	Eventually(r, "the tier is sure of itself", func() bool {
		view = r.tier.Read(r.Context(), q)
		return view.Doubt != cache.Forever && !view.Stale
	})
	if len(view.Heads) != len(q.Rows) || len(view.Edges) != len(q.Edges) {
		r.Fatalf("got %d heads and %d edges for %d and %d", len(view.Heads), len(view.Edges), len(q.Rows), len(q.Edges))
	}
	return view
}

func (r *rig) top(list like.List, n int) (top cache.Top, hit bool) {
	r.Helper()
	Eventually(r, "the tier is healthy", func() bool {
		healthy := r.tier.Health() == nil
		top, hit = r.tier.Top(r.Context(), list, n)
		return hit || healthy && r.tier.Health() == nil
	})
	return top, hit
}
