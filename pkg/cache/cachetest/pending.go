package cachetest

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

var pendingPromises = []promise{
	{"APendingEventComesBackAsItWasRecorded", aPendingEventComesBackAsItWasRecorded},
	{"TheHighestVersionOfAPairIsPending", theHighestVersionOfAPairIsPending},
	{"PutDropsOnlyWhatItApplied", putDropsOnlyWhatItApplied},
	{"ForgetLeavesPendingEvents", forgetLeavesPendingEvents},
	{"OverflowIsCoveredByDoubt", overflowIsCoveredByDoubt},
	{"SettledEventsMakeRoom", settledEventsMakeRoom},
	{"AWriteIsPendingOrAppliedAtEveryMoment", aWriteIsPendingOrAppliedAtEveryMoment},
}

// wantPending demands these events, given in the order of their versions, and no doubt.
func (r *rig) wantPending(viewer string, want ...like.Event) {
	r.Helper()
	view := r.read(cache.Lookup{Viewer: viewer})
	got := slices.DeleteFunc(slices.Clone(view.Pending), func(e like.Event) bool { return e.Version <= r.log.Settled() })
	slices.SortFunc(got, func(a, b like.Event) int { return cmp.Compare(a.Version, b.Version) })
	if !slices.Equal(got, want) || view.Doubt > r.log.Settled() {
		r.Fatalf("%q has pending %+v with doubt %d, want %+v", viewer, got, view.Doubt, want)
	}
}

// likes logs one user's likes of n items.
func (r *rig) likes(userID, prefix string, n int) (events []like.Event) {
	for i := range n {
		events = append(events, r.event(userID, fmt.Sprint(prefix, i), "like"))
	}
	return events
}

func aPendingEventComesBackAsItWasRecorded(r *rig) {
	var events []like.Event
	for i, id := range oddIDs {
		e := r.event("{a}", id, []string{"like", like.None, "1:2", "👍"}[i%4])
		e.Timed = i%3 == 0
		if i%5 == 0 {
			e.At, e.Space = 0, "other"
		}
		events = append(events, e)
	}
	other := r.event("a", "p", "like")
	r.record(append(events, other)...)
	r.record(events...)
	r.wantPending("{a}", events...)
	r.wantPending("a", other)
	r.wantPending("b")
}

func theHighestVersionOfAPairIsPending(r *rig) {
	first, second, third := r.event("a", "p", "like"), r.event("a", "p", like.None), r.event("a", "p", "love")
	r.record(first)
	r.record(third)
	r.record(second)
	r.wantPending("a", third)
}

func putDropsOnlyWhatItApplied(r *rig) {
	liked, unliked, other := r.event("a", "p", "like"), r.event("a", "p", like.None), r.event("a", "q", "like")
	r.record(liked, unliked, other)
	r.apply(liked, like.History(other.Pair, "like", 5000))
	r.wantPending("a", unliked, other)
	r.apply(unliked)
	r.wantPending("a", other)
	r.apply(r.event("a", "q", "love"))
	r.wantPending("a")
}

func forgetLeavesPendingEvents(r *rig) {
	e := r.event("a", "p", "like")
	r.record(e)
	r.forget(user("a"), item("p"))
	r.wantPending("a", e)
}

func overflowIsCoveredByDoubt(r *rig) {
	events := r.likes("a", "p", cache.MaxPending+40)
	r.record(events[:cache.MaxPending]...)
	r.wantPending("a", events[:cache.MaxPending]...)
	r.record(events[cache.MaxPending+20:]...)
	r.record(events[cache.MaxPending : cache.MaxPending+20]...)
	view := r.read(cache.Lookup{Viewer: "a"})
	if len(view.Pending) > cache.MaxPending {
		r.Errorf("%d events are pending", len(view.Pending))
	}
	for _, e := range events {
		if e.Version > view.Doubt && !slices.Contains(view.Pending, e) {
			r.Fatalf("version %d is gone, but the doubt is %d", e.Version, view.Doubt)
		}
	}
	r.log.Settle(events[len(events)-1].Version)
	r.wantPending("a")
}

func settledEventsMakeRoom(r *rig) {
	settled, fresh := r.likes("a", "p", cache.MaxPending), r.likes("a", "q", cache.MaxPending)
	r.record(settled...)
	r.log.Settle(settled[len(settled)-1].Version)
	r.record(fresh...)
	r.wantPending("a", fresh...)
}

// A reader that saw neither the pending event nor its results would undo the user's own like.
func aWriteIsPendingOrAppliedAtEveryMoment(r *rig) {
	var latest atomic.Pointer[like.Event]
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	for i, e := range r.likes("a", "p", 50) {
		r.fill(r.table.heads(e.ItemRow()))
		r.record(e)
		latest.Store(&e)
		if i < 2 {
			readers.Go(func() {
				for !done.Load() && !r.Failed() {
					r.checkPendingOrApplied(*latest.Load())
				}
			})
		}
		r.apply(e)
	}
}

func (r *rig) checkPendingOrApplied(e like.Event) {
	rows := []like.Row{e.ItemRow()}
	view := r.read(cache.Lookup{Rows: rows, Viewer: e.User, Edges: rows})
	applied := view.Heads[0].Total() == 1 && (!r.KeepsEdges || view.Edges[0].Version == e.Version)
	if !applied && !slices.Contains(view.Pending, e) {
		r.Errorf("the like of %s is lost in %+v", e.Item, view)
	}
}
