package service

import (
	"context"
	"fmt"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
)

// ErrUnknown is the error for a row that neither a cache nor the store can supply now.
var ErrUnknown = fmt.Errorf("%w, and the answer is not cached", store.ErrUnavailable)

// A Summary is an item as one viewer, or nobody, sees it.
type Summary struct {
	Item    string
	Head    like.Head
	Viewed  bool   // the viewer's reaction is known
	Kind    string // the viewer's reaction
	Stale   bool
	Unknown bool // nothing but Item is set
}

// Summaries reads items of one space, in order. The viewer may be empty.
//
// A cached head and the viewer's cached edge were not read at one moment, so adding a recent like
// to the count gives "liked, count 0", or 2, or -1. Where the head may lack the viewer's latest
// write, that write is folded over one read of the item row, head and edge together.
func (s *Service) Summaries(ctx context.Context, space string, items []string, viewer string) []Summary {
	q := cache.Lookup{Rows: make([]like.Row, len(items)), Viewer: viewer}
	for i, item := range items {
		q.Rows[i] = like.Row{Space: space, ID: item}
	}
	if viewer != "" {
		q.Edges = q.Rows
	}
	settled := s.Log.Settled() // before the read: whatever it covers, the read includes
	view := s.Hot.Read(ctx, q)
	summaries := make([]Summary, len(items))
	for i, head := range view.Heads {
		summaries[i] = Summary{Item: items[i], Head: head.Head, Stale: view.Stale, Unknown: !head.Known}
	}
	if viewer != "" {
		s.personalize(ctx, q, view, settled, summaries)
	}
	s.count(summaries)
	return summaries
}

func (s *Service) personalize(ctx context.Context, q cache.Lookup, view cache.View, settled uint64, summaries []Summary) {
	counted := settled // every head includes the writes up to here
	if view.HotSince != 0 {
		counted = min(counted, view.HotSince)
	}
	pending := unapplied(view, settled, q.Rows[0].Space)
	var jobs []rows.Job
	var latest []like.Event
	var places []int
	for i := range summaries {
		summary, edge := &summaries[i], view.Edges[i]
		e := like.Event{Pair: q.Rows[i].Pair("", q.Viewer), Edge: like.Edge{Kind: edge.Kind, Version: edge.Version}}
		write, waits := pending[e.Pair]
		if waits && write.Version > e.Version {
			e = write
		}
		summary.Viewed, summary.Kind = edge.Known || waits, e.Kind
		summary.Stale = summary.Stale || view.Doubt > settled || !summary.Viewed
		if !summary.Unknown && (waits || e.Version > counted || e.Liked() && !counts(summary.Head, e.Kind)) {
			jobs, latest, places = append(jobs, rows.NewJob(q.Rows[i], e.Pair)), append(latest, e), append(places, i)
		}
	}
	s.readRows(ctx, jobs)
	for n, job := range jobs {
		summary := &summaries[places[n]]
		if job.Err != nil {
			summary.Stale = true
			continue
		}
		summary.Head = job.Head.Clone()
		summary.Kind = summary.Head.Fold(job.Row, job.Moves[0].Old, latest[n]).Kind
	}
}

func counts(head like.Head, kind string) bool {
	return slices.ContainsFunc(head.Counts, func(c like.Count) bool { return c.Name == kind })
}

// unapplied returns the pending events that may still be on their way, in one space or in all.
func unapplied(view cache.View, settled uint64, space string) (pending map[like.Pair]like.Event) {
	for _, e := range view.Pending {
		if e.Version > settled && (space == "" || e.Space == space) {
			if pending == nil {
				pending = map[like.Pair]like.Event{}
			}
			pending[e.Pair] = e
		}
	}
	return pending
}

// readRows reads past the caches, and shows the hot tier what it saw.
func (s *Service) readRows(ctx context.Context, jobs []rows.Job) {
	if len(jobs) == 0 {
		return
	}
	s.Through.Rows(ctx, jobs)
	for _, job := range jobs {
		if job.Err == nil && !job.Row.IsUser() {
			s.Hot.Offer(job.Row, job.Head)
		}
	}
}

func (s *Service) count(summaries []Summary) {
	stale := false
	for i := range summaries {
		if stale = stale || summaries[i].Stale; summaries[i].Unknown {
			s.Metrics.UnknownAnswers.Inc()
		}
	}
	s.countStale(stale)
}

func (s *Service) countStale(stale bool) {
	if stale {
		s.Metrics.StaleAnswers.Inc()
	}
}
