package cachetest

import (
	"fmt"
	"strings"
	"sync"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

var headPromises = []promise{
	{"AnEmptyTierKnowsNothing", anEmptyTierKnowsNothing},
	{"AnAbsentItemIsCachedUntilItIsLiked", anAbsentItemIsCachedUntilItIsLiked},
	{"AHeadKeepsEveryFieldAndDigit", aHeadKeepsEveryFieldAndDigit},
	{"ALateHeadNeverWins", aLateHeadNeverWins},
	{"AnyIdNamesItsOwnRow", anyIDNamesItsOwnRow},
	{"AForgottenHeadMissesUntilItIsFilled", aForgottenHeadMissesUntilItIsFilled},
	{"ABigPutLands", aBigPutLands},
	{"ConcurrentReadersGetTheirOwnAnswers", concurrentReadersGetTheirOwnAnswers},
}

// wantHeads demands a hit on the table's current head of each row, or among many rows, of nearly each.
func (r *rig) wantHeads(rows ...like.Row) {
	r.Helper()
	mayMiss := len(rows) / 10
	for i, got := range r.read(cache.Lookup{Rows: rows}).Heads {
		if !got.Known && mayMiss > 0 {
			mayMiss--
			continue
		}
		if want := r.table.now(rows[i]).head; !got.Known || !got.Equal(want) {
			r.Fatalf("the head of %q is %+v, want %+v", rows[i], got, want)
		}
	}
}

func (r *rig) wantNoHead(row like.Row) {
	r.Helper()
	if got := r.read(cache.Lookup{Rows: []like.Row{row}}).Heads[0]; got.Known {
		r.Fatalf("the head of %q is %+v, want a miss", row, got)
	}
}

func anEmptyTierKnowsNothing(r *rig) {
	view := r.read(cache.Lookup{Rows: []like.Row{item("p"), user("a")}, Viewer: "a", Edges: []like.Row{item("p")}})
	if view.Heads[0].Known || view.Heads[1].Known || view.Edges[0].Known || len(view.Pending) > 0 || view.Doubt > r.log.Settled() {
		r.Errorf("got %+v", view)
	}
	if view.Piecemeal == r.KeepsEdges {
		r.Errorf("Piecemeal is %v", view.Piecemeal)
	}
	r.wantNoTop(likers("p"), 1)
	r.read(cache.Lookup{})
	r.put(nil)
	r.record()
	r.fill(cache.Fill{})
}

func anAbsentItemIsCachedUntilItIsLiked(r *rig) {
	r.fill(r.table.heads(item("p")))
	r.wantHeads(item("p"))
	r.apply(r.event("a", "p", "like"))
	r.wantHeads(item("p"), user("a"), item("p"))
}

func aHeadKeepsEveryFieldAndDigit(r *rig) {
	for _, revision := range []uint64{like.MaxVersion - 1, like.MaxVersion, like.MaxVersion - 2} {
		r.put([]like.Folded{{Row: item("p"), From: revision - 1, Head: like.Head{
			Revision: revision, Fence: Live + 1, FencedAt: Live + 2, Swept: Live,
			Counts: []like.Count{{Name: "a:b", N: 1 << 40}, {Name: "👍", N: 1}},
		}}})
	}
	got := r.read(cache.Lookup{Rows: []like.Row{item("p")}}).Heads[0]
	if !got.Known || got.Revision != like.MaxVersion || got.Fence != Live+1 || got.FencedAt != Live+2 ||
		got.Swept != Live || got.Total() != 1<<40+1 || got.Counts[1].Name != "👍" {
		r.Errorf("got %+v", got)
	}
}

func aLateHeadNeverWins(r *rig) {
	lateFill := r.late(r.table.heads(item("p")))
	var puts [][]like.Folded
	for i := range 10 { // as text, revision 9 would be above 10
		puts = append(puts, r.table.fold(r.event(fmt.Sprint("u", i), "p", "like")))
	}
	r.put(puts[9])
	r.put(puts[8])
	lateFill()
	r.wantHeads(item("p"))
}

// oddIDs would collide or break a command if a tier took any of their characters for syntax.
var oddIDs = []string{
	"a", "a:b", ":a", "a/b", "a b", "{x}", "{}", "}{", "x{1}y", "#cover", "#doubt", "#floor", "*", "posts:a", "canary",
	"9007199254740993", "9007199254740992", "'\"\\", "é", "😀", strings.Repeat("x", like.MaxIDBytes),
}

func anyIDNamesItsOwnRow(r *rig) {
	var rows []like.Row
	var events []like.Event
	for i, id := range oddIDs {
		rows = append(rows, item(id), user(id))
		for _, peer := range oddIDs[:i+1] {
			events = append(events, r.event(peer, id, "like"))
		}
	}
	r.apply(events...)
	r.wantHeads(rows...)
	r.wantNoHead(like.Row{Space: "other", ID: "a"})
}

func aForgottenHeadMissesUntilItIsFilled(r *rig) {
	lateFill := r.late(r.table.heads(item("p")))
	r.apply(r.event("a", "p", "like"), r.event("a", "q", "like"))
	r.forget(item("p"))
	lateFill()
	r.wantNoHead(item("p"))
	r.fill(r.table.heads(item("p")))
	r.wantHeads(item("p"), item("q"))
}

func aBigPutLands(r *rig) {
	var events []like.Event
	var rows []like.Row
	for i := range 2000 {
		e := r.event(fmt.Sprint("u", i), fmt.Sprint("p", i), "like")
		events, rows = append(events, e), append(rows, e.ItemRow(), e.UserRow())
	}
	r.record(events...)
	r.wantPending("u1999", events[1999])
	r.apply(events...)
	r.wantHeads(rows...)
	r.wantPending("u1999")
}

func concurrentReadersGetTheirOwnAnswers(r *rig) {
	var readers sync.WaitGroup
	for i := range uint64(32) {
		own := r.event(fmt.Sprint("u", i), fmt.Sprint("p", i), "like")
		readers.Go(func() {
			r.record(own)
			q := cache.Lookup{Rows: []like.Row{item("shared"), own.ItemRow()}, Viewer: own.User}
			for revision := 100 * i; revision < 100*i+10; revision++ {
				r.fill(cache.Fill{Rows: []like.Folded{{Row: own.ItemRow(), From: revision, Head: like.Head{Revision: revision}}}})
				view := r.read(q)
				if view.Heads[0].Known || !view.Heads[1].Known || view.Heads[1].Revision != revision ||
					len(view.Pending) != 1 || view.Pending[0] != own {
					r.Errorf("reader %d got %+v at revision %d", i, view, revision)
					return
				}
			}
		})
	}
	readers.Wait()
}
