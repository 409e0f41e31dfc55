package cache

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/share"
	"github.com/kudos-kv/kudos/pkg/store"
)

// These cap what readers ask of the store, which matters most when Redis is down.
var (
	rowLimits  = share.Limits{Lanes: 8, MaxBatch: 4096, MaxWaiting: 1 << 18, Timeout: 3 * time.Second} // in heads and edges
	listLimits = share.Limits{Lanes: 16, MaxBatch: 16, MaxWaiting: 1 << 13, Timeout: 3 * time.Second}  // in lists
)

// Through is a Source that reads a tier, and fills it from the store. Concurrent misses share
// one read of the store.
type Through struct {
	tier    Tier
	table   *rows.Table
	topSize int
	counts  metrics.Tier
	rows    *share.Group[*load]
	lists   *share.Group[*listLoad]
}

// A load is one caller's part of a shared read.
type load struct {
	jobs []rows.Job
	user string // if not empty, all of this user's edges are wanted
	all  rows.Page
}

type listLoad struct {
	listQuery
	head    like.Folded
	entries []like.Entry
	err     error
}

type listQuery struct {
	list     like.List
	window   rows.Window
	limit    int
	withHead bool
}

// NewThrough returns the source over a tier. keepsLists says that the tier is worth filling with
// more of a list than was asked for.
func NewThrough(tier Tier, keepsLists bool, table *rows.Table, m *metrics.Set) *Through {
	t := &Through{tier: tier, table: table, counts: m.Shared}
	if keepsLists {
		t.topSize = MaxTop
	}
	t.rows, t.lists = share.New(rowLimits, t.loadRows), share.New(listLimits, t.loadLists)
	return t
}

// Read implements Source.
func (t *Through) Read(ctx context.Context, q Lookup) View {
	ticket := t.tier.Ticket()
	view := t.tier.Read(ctx, q)
	missed := 0
	for i := range view.Heads {
		if !view.Heads[i].Known {
			missed++
		}
	}
	t.counts.Count(len(q.Rows)-missed, missed)
	if wantsEdges := slices.ContainsFunc(view.Edges, func(e Edge) bool { return !e.Known }); wantsEdges || missed > 0 {
		t.complete(ctx, ticket, q, view, missed, wantsEdges)
	}
	return view
}

// complete reads from the store what the view lacks, and offers it to the tier.
func (t *Through) complete(ctx context.Context, ticket Ticket, q Lookup, view View, missed int, wantsEdges bool) {
	l := load{jobs: make([]rows.Job, 0, missed+1)}
	for i := range view.Heads {
		if !view.Heads[i].Known {
			l.jobs = append(l.jobs, rows.Job{Folded: like.Folded{Row: q.Rows[i]}})
		}
	}
	if wantsEdges && view.Piecemeal {
		l.jobs = append(l.jobs, edgesJob(q, view))
	} else if wantsEdges {
		l.user = q.Viewer
	}
	if t.run(&l) != nil {
		return
	}
	fill := Fill{Rows: make([]like.Folded, 0, len(l.jobs)+1)}
	if l.user != "" && l.all.Err == nil {
		fill.Cover = t.allEdges(&l, q, view)
	}
	heads := l.jobs[:missed]
	for i := range view.Heads {
		if !view.Heads[i].Known {
			view.Heads[i], heads = Head{Head: heads[0].Head, Known: heads[0].Err == nil}, heads[1:]
		}
	}
	if len(l.jobs) > missed && l.jobs[missed].Err == nil {
		takeEdges(l.jobs[missed].Moves, q, view)
	}
	t.fill(ctx, ticket, fill, l.jobs)
}

// edgesJob asks the viewer's row for the edges that the view lacks.
func edgesJob(q Lookup, view View) rows.Job {
	job := rows.Job{Folded: like.Folded{Row: like.Row{ID: q.Viewer}, Moves: make([]like.Move, 0, len(q.Edges))}}
	seen := make(map[like.Row]bool, len(q.Edges))
	for i, item := range q.Edges {
		if !view.Edges[i].Known && !seen[item] {
			seen[item] = true
			job.Moves = append(job.Moves, like.Move{Pair: item.Pair("", q.Viewer)})
		}
	}
	return job
}

// allEdges adds a job that holds all the viewer's edges, or if they are too many, those asked for.
func (t *Through) allEdges(l *load, q Lookup, view View) Cover {
	if l.all.Next != "" {
		some := load{jobs: []rows.Job{edgesJob(q, view)}}
		if t.run(&some) != nil || some.jobs[0].Err != nil {
			return SomeEdges
		}
		l.jobs = append(l.jobs, some.jobs[0])
		return TooManyEdges
	}
	row := like.Folded{Row: l.all.Row, From: l.all.Head.Revision, Head: l.all.Head, Moves: make([]like.Move, len(l.all.Edges))}
	for i, e := range l.all.Edges {
		row.Moves[i] = like.Move{Pair: e.Pair, Old: e.Edge, New: e.Edge}
	}
	l.jobs = append(l.jobs, rows.Job{Folded: row})
	return AllEdges
}

// takeEdges completes the view from moves that hold every edge that it lacks and that exists.
func takeEdges(moves []like.Move, q Lookup, view View) {
	var touched map[like.Row]like.Edge
	for i := range moves {
		if m := &moves[i]; m.New.Version != 0 {
			if touched == nil {
				touched = map[like.Row]like.Edge{}
			}
			touched[m.ItemRow()] = m.New
		}
	}
	for i, item := range q.Edges {
		if !view.Edges[i].Known {
			edge := touched[item]
			view.Edges[i] = Edge{Kind: edge.Kind, Version: edge.Version, Known: true}
		}
	}
}

func (t *Through) fill(ctx context.Context, ticket Ticket, fill Fill, jobs []rows.Job) {
	for i := range jobs {
		if jobs[i].Err == nil {
			fill.Rows = append(fill.Rows, jobs[i].Folded)
		}
	}
	if len(fill.Rows) > 0 {
		t.tier.Fill(ctx, ticket, fill)
	}
}

// Rows reads rows from the store itself, each head together with its edges. The tier is given
// the heads, so that nobody is shown an older one afterwards.
func (t *Through) Rows(ctx context.Context, jobs []rows.Job) {
	ticket := t.tier.Ticket()
	if err := t.run(&load{jobs: jobs}); err != nil {
		for i := range jobs {
			jobs[i].Err = err
		}
	}
	heads := slices.Clone(jobs)
	for i := range heads {
		heads[i].Moves = nil
	}
	t.fill(ctx, ticket, Fill{}, heads)
}

func (t *Through) run(l *load) error {
	weight := len(l.jobs)
	for i := range l.jobs {
		weight += len(l.jobs[i].Moves)
	}
	if l.user != "" {
		weight += 16 // a typical user's edges
	}
	return overloaded(t.rows.Do(l, weight))
}

func overloaded(err error) error {
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return nil
}

func (t *Through) loadRows(ctx context.Context, loads []*load) {
	var users []like.Row
	for _, l := range loads {
		if l.user != "" {
			users = append(users, like.Row{ID: l.user})
		}
	}
	if len(users) > 0 {
		const headAndOneMore = 2
		pages := t.table.Pages(ctx, users, "", rows.WithEdges, MaxEdges+headAndOneMore)
		for _, l := range loads {
			if l.user != "" {
				l.all, pages = pages[0], pages[1:]
			}
		}
	}
	if len(loads) == 1 {
		t.table.Read(ctx, loads[0].jobs)
		return
	}
	var jobs []rows.Job
	var places []int
	heads := map[like.Row]int{}
	for _, l := range loads {
		for _, job := range l.jobs {
			place, shared := heads[job.Row]
			if !shared || len(job.Moves) > 0 {
				place, jobs = len(jobs), append(jobs, job)
			}
			if len(job.Moves) == 0 {
				heads[job.Row] = place
			}
			places = append(places, place)
		}
	}
	t.table.Read(ctx, jobs)
	for _, l := range loads {
		for i := range l.jobs {
			l.jobs[i], places = jobs[places[0]], places[1:]
		}
	}
}
