package migrate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	// A table in use differs from an export by the writes made between the two. So the first
	// differences are looked at again, on both sides, a few times; beyond these it is not chance.
	maxRechecked  = 100_000
	rechecks      = 3
	recheckPause  = 300 * time.Millisecond
	maxRepairings = 10 // of a pair that keeps changing, whose follower then has the last word anyway
)

// DiffOptions say what Diff covers and does.
type DiffOptions struct {
	Space  string // empty for every space that the source has
	Repair bool
	Force  bool // repair even if that removes most likes
}

// A Summary is the outcome of Diff.
type Summary struct {
	Tally
	Missing   int64 `json:"missing"`
	Extra     int64 `json:"extra"`
	OtherKind int64 `json:"other_kind"`
	Repaired  int64 `json:"repaired"`
}

// Differences is the number of pairs that differed.
func (s Summary) Differences() int64 { return s.Missing + s.Extra + s.OtherKind }

// Diff passes each pair that differs to found. The source's repeats and unlikes are resolved as
// an import resolves them. A repair is a live write that keeps the source's time.
func (j Job) Diff(ctx context.Context, source Source, o DiffOptions, found func(Difference) error) (summary Summary, err error) {
	c := &comparison{differ: kindsDiffer, spaces: map[string]bool{}}
	defer c.close()
	if err := j.compare(ctx, source, o.Space, c); err != nil {
		return summary, err
	}
	summary.Tally = c.rows
	if o.Repair && !o.Force {
		if err := c.checkRepair(); err != nil {
			return summary, err
		}
	}
	table, changing := source.(tableSource)
	rechecked := 0
	err = c.batches(func(batch []Difference) (err error) {
		if rechecked += len(batch); changing && rechecked <= maxRechecked {
			if batch, err = j.recheck(ctx, table, batch); err != nil {
				return err
			}
		}
		for _, d := range batch {
			if err := found(d); err != nil {
				return err
			}
			summary.count(d)
		}
		if !o.Repair {
			return nil
		}
		repaired, err := j.repair(ctx, source, batch)
		summary.Repaired += repaired
		return err
	})
	return summary, err
}

func (c *comparison) checkRepair() error {
	if c.garbled && c.onlyKudos > 0 {
		return errors.New("the likes that look extra may be on the lines that could not be read; mend those, or pass --force")
	}
	return checkRemoval(c.onlyKudos, c.kudosLikes, c.sourceLikes, "Kudos")
}

func (s *Summary) count(d Difference) {
	switch d.What() {
	case "missing":
		s.Missing++
	case "extra":
		s.Extra++
	default:
		s.OtherKind++
	}
}

// recheck returns the differences that stay, as they are now.
func (j Job) recheck(ctx context.Context, table tableSource, batch []Difference) ([]Difference, error) {
	for round := 0; round < rechecks && len(batch) > 0; round++ {
		if err := sleep(ctx, time.Duration(round)*recheckPause); err != nil {
			return nil, err
		}
		pairs := make([]like.Pair, len(batch))
		for i, d := range batch {
			pairs[i] = d.Source.Pair
		}
		rows, err := table.current(ctx, pairs)
		if err != nil {
			return nil, err
		}
		likes, err := j.current(ctx, pairs)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if batch[i].Kudos = likes[i]; row.Refused == nil {
				batch[i].Source = row.Like
			}
		}
		batch = slices.DeleteFunc(batch, func(d Difference) bool { return !kindsDiffer(d) })
	}
	return batch, nil
}

// repair sends the source's side. A table may have changed since it was read, and its follower
// may have sent that change first. So a pair is read again after its repair, until it stands
// still: any change after that reaches Kudos after the repair.
func (j Job) repair(ctx context.Context, source Source, batch []Difference) (repaired int64, err error) {
	rows := make([]layout.Row, len(batch))
	for i, d := range batch {
		rows[i].Like = d.Source
	}
	count := &counter{report: j}
	live := j.newSender(client.Live, count)
	err = live.sendRows(ctx, rows)
	repaired = count.total().Accepted
	table, changing := source.(tableSource)
	for round := 0; changing && len(rows) > 0 && round < maxRepairings && err == nil; round++ {
		if rows, err = table.changedSince(ctx, rows); err == nil {
			err = live.sendRows(ctx, rows)
		}
	}
	return repaired, err
}

func (s tableSource) changedSince(ctx context.Context, rows []layout.Row) (changed []layout.Row, err error) {
	pairs := make([]like.Pair, len(rows))
	for i, row := range rows {
		pairs[i] = row.Pair
	}
	current, err := s.current(ctx, pairs)
	for i, row := range current {
		if row.Refused == nil && row.Like != rows[i].Like {
			changed = append(changed, row)
		}
	}
	return changed, err
}
