package cachetest

import (
	"fmt"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

var listPromises = []promise{
	{"PutUpdatesAListButMakesNone", putUpdatesAListButMakesNone},
	{"AListIsNewestFirstThenByPeer", aListIsNewestFirstThenByPeer},
	{"AListThatMissedAWriteMisses", aListThatMissedAWriteMisses},
	{"ALateListNeverWins", aLateListNeverWins},
	{"AListIsCutAndNeverHasAGap", aListIsCutAndNeverHasAGap},
	{"AListNewerThanItsRevisionCatchesUp", aListNewerThanItsRevisionCatchesUp},
	{"AWriteInOneSpaceKeepsTheOthersList", aWriteInOneSpaceKeepsTheOthersList},
	{"AViralItemKeepsItsList", aViralItemKeepsItsList},
	{"AForgottenListMissesUntilItIsFilled", aForgottenListMissesUntilItIsFilled},
}

func likers(id string) like.List { return like.List{Row: item(id), Space: space} }

func likesOf(id string) like.List { return like.List{Row: user(id), Space: space} }

// wantTop demands a hit on the start of the table's current list.
func (r *rig) wantTop(list like.List, n int) {
	r.Helper()
	want := r.table.list(list, n).Top
	got, hit := r.top(list, n)
	short := len(want.Entries) < n // at exactly n entries, a tier need not know that no more follow
	if !hit || got.Revision != want.Revision || !slices.Equal(got.Entries, want.Entries) || got.Whole && !want.Whole || short && !got.Whole {
		r.Fatalf("the top %d of %q is %+v (hit: %v), want %+v", n, list, got, hit, *want)
	}
}

func (r *rig) wantNoTop(list like.List, n int) {
	r.Helper()
	if got, hit := r.top(list, n); hit {
		r.Fatalf("the top %d of %q is %+v, want a miss", n, list, got)
	}
}

// crowd logs the same reaction of the users from first up to end.
func (r *rig) crowd(itemID, kind string, first, end int) (events []like.Event) {
	for i := first; i < end; i++ {
		events = append(events, r.event(fmt.Sprint("u", i), itemID, kind))
	}
	return events
}

// applyToItems is apply for crowds, whose own rows are beside the point.
func (r *rig) applyToItems(events []like.Event) {
	r.Helper()
	r.put(r.table.foldSide(events, like.Pair.ItemRow))
}

func putUpdatesAListButMakesNone(r *rig) {
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	r.fill(r.table.list(likesOf("a"), cache.MaxTop))
	r.wantTop(likers("p"), 5)
	for _, e := range []like.Event{
		r.event("a", "p", "like"), r.event("b", "p", "like"), r.event("a", "q", "like"), r.event("a", "p", "love"),
		r.event("b", "p", "like"), r.event("b", "p", like.None), r.event("a", "p", like.None),
	} {
		rows := r.table.fold(e)
		r.put(rows)
		r.put(rows)
		for n := 1; n <= 3; n++ {
			r.wantTop(likers("p"), n)
			r.wantTop(likesOf("a"), n)
		}
	}
	r.wantNoTop(likers("q"), 1)
}

func aListIsNewestFirstThenByPeer(r *rig) {
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	for i, id := range oddIDs {
		at := []like.Micros{5000, 5000, 0, 256_000, Live}[i%5]
		r.apply(like.History(item("p").Pair("", id), "1:👍", at), like.History(item("q").Pair("", id), "like", at))
	}
	r.wantTop(likers("p"), cache.MaxTop)
	r.fill(r.table.list(likers("q"), cache.MaxTop))
	r.wantTop(likers("q"), cache.MaxTop)
}

func aListThatMissedAWriteMisses(r *rig) {
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	lost := r.event("a", "p", "like")
	r.table.fold(lost) // its applier died before Put
	r.apply(lost)
	r.wantNoTop(likers("p"), 5)
	r.apply(r.event("b", "p", "like"))
	r.wantNoTop(likers("p"), 5)
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	r.wantTop(likers("p"), 5)
}

func aLateListNeverWins(r *rig) {
	lateFill := r.late(r.table.list(likers("p"), cache.MaxTop))
	r.apply(r.event("a", "p", "like"))
	lateFill()
	r.wantNoTop(likers("p"), 5)
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	lateFill()
	r.wantTop(likers("p"), 5)
}

func aListIsCutAndNeverHasAGap(r *rig) {
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	r.applyToItems(r.crowd("p", "like", 0, cache.MaxTop))
	r.wantTop(likers("p"), cache.MaxTop)
	r.applyToItems(r.crowd("p", "like", cache.MaxTop, cache.MaxTop+5))
	r.wantTop(likers("p"), cache.MaxTop)

	r.applyToItems(r.crowd("p", like.None, 10, 20))
	r.apply(like.History(item("p").Pair("", "beyond the cut"), "like", 5000))
	r.wantTop(likers("p"), cache.MaxTop-10)
	r.wantNoTop(likers("p"), cache.MaxTop-9)
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	r.wantTop(likers("p"), cache.MaxTop)
}

func aListNewerThanItsRevisionCatchesUp(r *rig) {
	f := r.table.list(likers("p"), cache.MaxTop)
	var puts [][]like.Folded
	for _, kind := range []string{"like", "love", like.None, "like"} {
		puts = append(puts, r.table.fold(r.event("a", "p", kind)))
	}
	f.Top.Entries = r.table.now(item("p")).entries(likers("p"))
	r.fill(f)
	for _, rows := range puts {
		r.put(rows)
		if top, _ := r.top(likers("p"), 5); len(top.Entries) > 1 {
			r.Fatalf("one liker is listed as %+v", top.Entries)
		}
	}
	r.wantTop(likers("p"), 5)
}

func aWriteInOneSpaceKeepsTheOthersList(r *rig) {
	others := like.List{Row: user("a"), Space: "other"}
	r.apply(r.event("a", "p", "like"))
	r.fill(r.table.list(likesOf("a"), cache.MaxTop))
	r.fill(r.table.list(others, cache.MaxTop))
	e := r.event("a", "q", "like")
	e.Space = others.Space
	r.apply(e)
	r.wantTop(likesOf("a"), 5)
	r.wantTop(others, 5)
}

func aViralItemKeepsItsList(r *rig) {
	r.fill(r.table.list(likers("p"), cache.MaxTop))
	r.applyToItems(r.crowd("p", "like", 0, 10_000))
	r.wantTop(likers("p"), cache.MaxTop)
	r.applyToItems(r.crowd("p", like.None, 1, 10_000))
	r.wantNoTop(likers("p"), 1)
}

func aForgottenListMissesUntilItIsFilled(r *rig) {
	r.apply(r.event("a", "p", "like"))
	for _, list := range []like.List{likers("p"), likesOf("a")} {
		r.fill(r.table.list(list, cache.MaxTop))
		r.forget(list.Row)
		r.fill(r.table.heads(list.Row))
		r.wantNoTop(list, 1)
		r.fill(r.table.list(list, cache.MaxTop))
		r.wantTop(list, 1)
	}
}
