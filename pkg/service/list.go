package service

import (
	"context"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// A PageQuery asks for a page of a list.
type PageQuery struct {
	List         like.List
	Cursor       string
	Since, Until like.Micros
	Limit        int
}

// A Page is a part of a list, newest first. Its entries are shared.
type Page struct {
	Entries []like.Entry
	Next    string // empty on the last page
	Stale   bool
}

// List reads a page. A user's list includes that user's pending writes.
func (s *Service) List(ctx context.Context, q PageQuery) (page Page, err error) {
	window := rows.Window{Since: q.Since, Until: q.Until}
	if q.Cursor != "" {
		if window.After, err = decodeListCursor(q.List, q.Cursor); err != nil {
			return page, err
		}
	}
	var own *like.Folded
	if q.List.Row.IsUser() {
		own, page.Stale = s.own(ctx, q.List.Row.ID, q.List.Space)
		s.countStale(page.Stale)
	}
	switch n := q.Limit + 1; { // one more tells whether there is a next page
	case own != nil:
		page.Entries, err = s.Through.List(q.List, window, n+len(own.Moves))
		page.Entries = overlay(page.Entries, own.Moves, window)
	case window == rows.Window{} && n <= cache.MaxTop:
		var top cache.Top
		top, err = s.Hot.Top(ctx, q.List, n)
		page.Entries = top.Entries
	default:
		page.Entries, err = s.Through.List(q.List, window, n)
	}
	if len(page.Entries) > q.Limit {
		page.Entries = page.Entries[:q.Limit]
		page.Next = listCursor(q.List, page.Entries[q.Limit-1])
	}
	return page, err
}

// overlay puts each moved pair where its new edge belongs, wherever the stored list had it.
func overlay(stored []like.Entry, moves []like.Move, window rows.Window) []like.Entry {
	moved := make(map[string]bool, len(moves))
	for _, m := range moves {
		moved[m.Item] = true
	}
	entries := slices.DeleteFunc(slices.Clone(stored), func(e like.Entry) bool { return moved[e.Peer] })
	return withEdges(entries, like.Row{}, moves, window)
}

// withEdges adds the live edges of a row that are in the window, and sorts the result.
func withEdges(entries []like.Entry, row like.Row, moves []like.Move, window rows.Window) []like.Entry {
	for _, m := range moves {
		if entry := (like.Entry{Peer: row.Peer(m.Pair), Kind: m.New.Kind, At: m.New.At}); m.New.Liked() && window.Holds(entry) {
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, like.Entry.Compare)
	return entries
}

// Among reads the likes of an item by some users, as one page.
func (s *Service) Among(ctx context.Context, q PageQuery, users []string) (Page, error) {
	jobs := []rows.Job{rows.NewJob(q.List.Row)}
	for _, user := range slices.Compact(slices.Sorted(slices.Values(users))) {
		jobs[0].Moves = append(jobs[0].Moves, like.Move{Pair: q.List.Row.Pair("", user)})
	}
	if s.readRows(ctx, jobs); jobs[0].Err != nil {
		return Page{}, jobs[0].Err
	}
	entries := withEdges(nil, q.List.Row, jobs[0].Moves, rows.Window{Since: q.Since, Until: q.Until})
	return Page{Entries: entries[:min(len(entries), q.Limit)]}, nil
}
