package rows

import (
	"cmp"
	"context"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/store"
)

const (
	scanRows     = 512  // rows whose first pages are read together
	firstColumns = 128  // in a row's first page, which for most rows is the only one
	pageColumns  = 2048 // in each later page
)

// A Page is a run of one row's columns, all of one revision.
type Page struct {
	Row   like.Row
	First bool
	Head  like.Head    // as it was at the first page
	Edges []like.Event // each restates an edge; unlikes too
	Times []like.Event // each stands for a list entry, and has only a pair, a kind and a time
	Next  string       // where the next page starts; empty on the last
	Err   error
}

// Part says how much of a row to read.
type Part string

// The parts. Each includes the one before.
const (
	HeadOnly  Part = headName + "\x00"
	WithEdges Part = Part(rune(edgeFamily + 1))
	WithTimes Part = Part(rune(TimeFamily + 1))
)

// Pages reads a page of up to limit columns from each row, all starting at from.
func (t *Table) Pages(ctx context.Context, rows []like.Row, from string, part Part, limit int) []Page {
	a, spans := newArena(24*len(rows)), make([]store.Span, len(rows))
	for i, row := range rows {
		spans[i] = store.Span{Key: a.key(row), From: from, To: string(part), Limit: limit}
	}
	pages := make([]Page, len(rows))
	for i, run := range t.store.Range(ctx, spans) {
		page := &pages[i]
		page.Row, page.First, page.Head.Revision = rows[i], from == "", run.Revision
		page.Err = t.count(page.load(run))
		if len(run.Columns) == limit {
			page.Next = run.Columns[limit-1].Name + "\x00"
		}
	}
	return pages
}

func (p *Page) load(run store.Run) error {
	for i, c := range run.Columns {
		var err error
		switch c.Name[0] {
		case headName[0]:
			p.Head, err = parseHead(run.Revision, c.Value)
		case edgeFamily:
			if p.Edges == nil {
				p.Edges = make([]like.Event, 0, len(run.Columns)-i)
			}
			var e like.Event
			e, err = parseEdge(p.Row, c.Name, c.Value)
			p.Edges = append(p.Edges, e)
		case TimeFamily:
			var space string
			var entry like.Entry
			space, entry, err = parseTime(p.Row, c.Name, c.Value)
			p.Times = append(p.Times, like.Restate(p.Row.Pair(space, entry.Peer), like.Edge{Kind: entry.Kind, At: entry.At}))
		}
		if err != nil {
			return err
		}
	}
	return run.Err
}

// Walk visits every page of a row.
func (t *Table) Walk(ctx context.Context, row like.Row, part Part, visit func(Page) error) error {
	return t.walk(ctx, t.Pages(ctx, []like.Row{row}, "", part, pageColumns)[0], part, visit)
}

func (t *Table) walk(ctx context.Context, page Page, part Part, visit func(Page) error) error {
	for head := page.Head; ; page.Head = head {
		if page.Err != nil {
			return fmt.Errorf("read the row of %s %q: %w", cmp.Or(page.Row.Space, "user"), page.Row.ID, page.Err)
		}
		if err := visit(page); err != nil || page.Next == "" {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		page = t.Pages(ctx, []like.Row{page.Row}, page.Next, part, pageColumns)[0]
	}
}

// Scan visits every page of every row, one row after another, in constant memory. It reads the
// given part of user rows and of item rows, and none of those whose part is empty.
func (t *Table) Scan(ctx context.Context, users, items Part, visit func(Page) error) error {
	for after := ""; ctx.Err() == nil; {
		keys, err := t.store.Keys(ctx, after, scanRows)
		if err != nil || len(keys) == 0 {
			return t.count(err)
		}
		after = keys[len(keys)-1]
		var userRows, itemRows []like.Row
		for _, key := range keys {
			if row, ok := parseKey(key); ok && row.IsUser() {
				userRows = append(userRows, row)
			} else if ok {
				itemRows = append(itemRows, row)
			}
		}
		if err := t.walkAll(ctx, userRows, users, visit); err != nil {
			return err
		}
		if err := t.walkAll(ctx, itemRows, items, visit); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *Table) walkAll(ctx context.Context, rows []like.Row, part Part, visit func(Page) error) error {
	if part == "" || len(rows) == 0 {
		return nil
	}
	for _, page := range t.Pages(ctx, rows, "", part, firstColumns) {
		if err := t.walk(ctx, page, part, visit); err != nil {
			return err
		}
	}
	return nil
}
