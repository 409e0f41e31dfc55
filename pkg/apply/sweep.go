package apply

import (
	"context"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

const (
	sweepPage  = 100                  // edges; a live batch waits for no more than these
	sweepEvery = 6 * time.Millisecond // at most one page, so under 17,000 edges a second
	sweepTurn  = 100                  // pages, after which the place is saved and other sweeps get a turn
)

// A sweep is the rest of one erasure.
type sweep struct {
	row   like.Row
	fence uint64
	from  string
}

func (s sweep) encode() []byte {
	b := like.AppendUints(nil, like.Format, s.fence)
	return like.AppendText(like.AppendText(like.AppendText(b, s.row.Space), s.row.ID), s.from)
}

func decodeSweep(task []byte) (sweep, error) {
	d := like.NewDecoder(task)
	if err := like.CheckFormat("a sweep", d.Uint()); err != nil {
		return sweep{}, err
	}
	s := sweep{fence: d.Uint(), row: like.Row{Space: d.Text(), ID: d.Text()}, from: d.Text()}
	return s, d.End("a sweep")
}

// Sweep takes one turn at an erasure, and queues what is left of it. With a nil error, the task
// may be acknowledged.
func (a *Applier) Sweep(ctx context.Context, task []byte) error {
	s, err := decodeSweep(task)
	if err != nil {
		return err
	}
	for range sweepTurn {
		start := time.Now()
		page := a.Table.Pages(ctx, []like.Row{s.row}, s.from, rows.WithEdges, sweepPage)[0]
		if page.Err != nil {
			return page.Err
		}
		// Unlikes are sent too: the other side may still hold the like that they undid.
		for i, e := range page.Edges {
			page.Edges[i] = like.Restate(e.Pair, like.Edge{Version: s.fence})
		}
		if _, err := a.Handle(ctx, like.Envelope{Events: page.Edges}); err != nil {
			return err
		}
		if s.from = page.Next; s.from == "" {
			return a.update(ctx, []rows.Job{rows.NewJob(s.row)}, func(_ int, row *like.Folded) {
				row.Head.Swept = max(row.Head.Swept, s.fence)
			})
		}
		if err := rest(ctx, sweepEvery-time.Since(start)); err != nil {
			return err
		}
	}
	return a.QueueSweep(ctx, s.encode())
}

func rest(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}
