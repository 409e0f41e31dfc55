package cachetest

import (
	"fmt"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

var edgePromises = []promise{
	{"OnlyAllEdgesMakeOtherPairsUntouched", onlyAllEdgesMakeOtherPairsUntouched},
	{"ALateEdgeNeverWins", aLateEdgeNeverWins},
	{"AnEdgeIsOrderedByItsRowNotItsVersion", anEdgeIsOrderedByItsRowNotItsVersion},
	{"AnyIdNamesItsOwnEdge", anyIDNamesItsOwnEdge},
	{"TooManyEdgesArePiecemeal", tooManyEdgesArePiecemeal},
	{"EdgesAreCappedAndStayTrue", edgesAreCappedAndStayTrue},
	{"ForgottenEdgesMissUntilTheyAreFilled", forgottenEdgesMissUntilTheyAreFilled},
}

func (s state) edge(viewer string, row like.Row) cache.Edge {
	e := s.edges[row.Pair("", viewer)]
	return cache.Edge{Kind: e.Kind, Version: e.Version, Known: true}
}

// wantEdges demands a hit on the table's current edge to each item.
func (r *rig) wantEdges(viewer string, items ...like.Row) {
	r.Helper()
	for i, got := range r.read(cache.Lookup{Viewer: viewer, Edges: items}).Edges {
		if want := r.table.now(user(viewer)).edge(viewer, items[i]); got != want {
			r.Fatalf("the edge of %q to %q is %+v, want %+v", viewer, items[i], got, want)
		}
	}
}

func (r *rig) wantNoEdge(viewer string, row like.Row, piecemeal bool) {
	r.Helper()
	if view := r.read(cache.Lookup{Viewer: viewer, Edges: []like.Row{row}}); view.Edges[0].Known || view.Piecemeal != piecemeal {
		r.Fatalf("%q to %q: got %+v, want a miss with Piecemeal %v", viewer, row, view, piecemeal)
	}
}

func onlyAllEdgesMakeOtherPairsUntouched(r *rig) {
	r.table.fold(r.event("a", "uncached", "like"))
	r.apply(r.event("a", "p", "like"))
	r.fill(r.table.edges("a", cache.SomeEdges, item("untouched")))
	r.wantEdges("a", item("p"), item("untouched"))
	r.wantNoEdge("a", item("uncached"), false)

	r.fill(r.table.allEdges("a"))
	r.apply(r.event("a", "p", like.None), r.event("a", "q", "love"))
	r.wantEdges("a", item("p"), item("q"), item("uncached"), item("never"))

	r.fill(r.table.allEdges("nobody"))
	r.wantEdges("nobody", item("p"))
}

func aLateEdgeNeverWins(r *rig) {
	latePut := r.table.fold(r.event("a", "p", "like"))
	some, all := r.late(r.table.edges("a", cache.SomeEdges, item("p"), item("q"))), r.late(r.table.allEdges("a"))
	r.apply(r.event("a", "p", like.None), r.event("a", "q", "like"))
	r.put(latePut)
	some()
	all()
	r.wantEdges("a", item("p"), item("q"), item("never"))
}

// History can change an edge's kind at the same version, and the audit can take an edge away.
func anEdgeIsOrderedByItsRowNotItsVersion(r *rig) {
	pair := item("p").Pair("", "a")
	first := r.table.fold(like.History(pair, "like", 5000))
	r.put(first)
	r.apply(like.History(pair, like.None, 5000))
	r.put(first)
	r.wantEdges("a", item("p"))

	r.put([]like.Folded{{Row: user("a"), From: 2, Head: like.Head{Revision: 3}, Moves: []like.Move{{Pair: pair}}}})
	if got := r.read(cache.Lookup{Viewer: "a", Edges: []like.Row{item("p")}}).Edges[0]; got.Version != 0 {
		r.Errorf("got %+v", got)
	}
}

func anyIDNamesItsOwnEdge(r *rig) {
	var items []like.Row
	for _, id := range oddIDs {
		r.apply(r.event("}a{", id, "1:👍"))
		items = append(items, item(id), like.Row{Space: "other", ID: id})
	}
	r.fill(r.table.allEdges("}a{"))
	r.wantEdges("}a{", items...)
}

func tooManyEdgesArePiecemeal(r *rig) {
	r.table.fold(r.likes("a", "p", 2)...)
	r.fill(r.table.edges("a", cache.TooManyEdges, item("p0")))
	r.apply(r.event("a", "q", "like"))
	r.wantEdges("a", item("p0"), item("q"))
	r.wantNoEdge("a", item("p1"), true)
}

func edgesAreCappedAndStayTrue(r *rig) {
	const flood = 5 * cache.MaxEdges
	for viewer, atOnce := range map[string]int{"steady": cache.MaxEdges, "sudden": flood} {
		lateFill := r.late(r.table.allEdges(viewer))
		r.table.fold(r.likes(viewer, "p", cache.MaxEdges)...)
		r.fill(r.table.allEdges(viewer))
		r.wantEdges(viewer, item("p0"), item("never"))
		for i := range flood / atOnce {
			r.put(r.table.foldSide(r.likes(viewer, fmt.Sprint("q", i, "-"), atOnce), like.Pair.UserRow))
		}
		lateFill()
		r.wantNoEdge(viewer, item("p0"), true)
		r.fill(r.table.edges(viewer, cache.SomeEdges, item("p0")))
		r.wantEdges(viewer, item("p0"))
	}
}

func forgottenEdgesMissUntilTheyAreFilled(r *rig) {
	lateFill := r.late(r.table.allEdges("a"))
	r.apply(r.event("a", "p", "like"))
	r.fill(r.table.allEdges("a"))
	r.forget(user("a"))
	lateFill()
	r.wantNoEdge("a", item("p"), false)
	r.fill(r.table.allEdges("a"))
	r.wantEdges("a", item("p"), item("never"))
}
