package cachetest

import (
	"maps"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// A table is the oracle: a store that remembers every revision of every row.
type table map[like.Row][]state

type state struct {
	head  like.Head
	edges map[like.Pair]like.Edge
}

func (t table) at(row like.Row, revision uint64) state {
	if revision == 0 {
		return state{edges: map[like.Pair]like.Edge{}}
	}
	return t[row][revision-1]
}

func (t table) revision(row like.Row) uint64 { return uint64(len(t[row])) }

func (t table) now(row like.Row) state { return t.at(row, t.revision(row)) }

// fold applies events as an applier does, and returns what it would Put.
func (t table) fold(events ...like.Event) []like.Folded {
	users := t.foldSide(events, like.Pair.UserRow)
	var results []like.Event
	for _, f := range users {
		for _, m := range f.Moves {
			results = append(results, like.Restate(m.Pair, m.New))
		}
	}
	return append(users, t.foldSide(results, like.Pair.ItemRow)...)
}

func (t table) foldSide(events []like.Event, rowOf func(like.Pair) like.Row) (rows []like.Folded) {
	var order []like.Row
	byRow := map[like.Row][]like.Event{}
	for _, e := range events {
		row := rowOf(e.Pair)
		if byRow[row] == nil {
			order = append(order, row)
		}
		byRow[row] = append(byRow[row], e)
	}
	for _, row := range order {
		rows = append(rows, t.swap(row, byRow[row]))
	}
	return rows
}

func (t table) swap(row like.Row, events []like.Event) like.Folded {
	old := t.now(row)
	next := state{head: old.head.Clone(), edges: maps.Clone(old.edges)}
	for _, e := range events {
		next.edges[e.Pair] = next.head.Fold(row, next.edges[e.Pair], e)
	}
	if !maps.Equal(old.edges, next.edges) {
		next.head.Revision++
		t[row] = append(t[row], next)
	}
	f := like.Folded{Row: row, From: old.head.Revision, Head: next.head}
	moved := map[like.Pair]bool{}
	for _, e := range events {
		if !moved[e.Pair] {
			moved[e.Pair] = true
			f.Moves = append(f.Moves, like.Move{Pair: e.Pair, Old: old.edges[e.Pair], New: next.edges[e.Pair]})
		}
	}
	return f
}

func (t table) heads(rows ...like.Row) (f cache.Fill) {
	for _, row := range rows {
		f.Rows = append(f.Rows, like.Folded{Row: row, From: t.revision(row), Head: t.now(row).head})
	}
	return f
}

// edges reads some of a user's edges, touched or not.
func (t table) edges(userID string, cover cache.Cover, items ...like.Row) cache.Fill {
	f := t.heads(user(userID))
	f.Cover = cover
	for _, row := range items {
		pair := row.Pair("", userID)
		edge := t.now(user(userID)).edges[pair]
		f.Rows[0].Moves = append(f.Rows[0].Moves, like.Move{Pair: pair, Old: edge, New: edge})
	}
	return f
}

func (t table) allEdges(userID string) cache.Fill {
	var items []like.Row
	for pair := range t.now(user(userID)).edges {
		items = append(items, pair.ItemRow())
	}
	return t.edges(userID, cache.AllEdges, items...)
}

func (s state) entries(list like.List) (entries []like.Entry) {
	for pair, edge := range s.edges {
		if edge.Liked() && pair.Space == list.Space {
			entries = append(entries, like.Entry{Peer: list.Row.Peer(pair), Kind: edge.Kind, At: edge.At})
		}
	}
	slices.SortFunc(entries, like.Entry.Compare)
	return entries
}

// list reads the first entries of a list, with its row's head.
func (t table) list(list like.List, limit int) cache.Fill {
	f := t.heads(list.Row)
	entries := t.now(list.Row).entries(list)
	f.List = list
	f.Top = &cache.Top{Revision: t.revision(list.Row), Entries: entries[:min(limit, len(entries))], Whole: len(entries) <= limit}
	return f
}
