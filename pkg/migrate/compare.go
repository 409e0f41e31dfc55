package migrate

import (
	"context"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// maxPartitionBytes is how much is compared in memory at once, where it takes a few times as much.
const maxPartitionBytes = 4 << 20

// unreadableKind differs from every kind, since those are in lower case.
const unreadableKind = "UNREADABLE"

// A Difference is a pair on which a source and Kudos disagree.
type Difference struct{ Source, Kudos layout.Like }

// What is "missing" (from Kudos), "extra" or "kind".
func (d Difference) What() string {
	switch {
	case !d.Kudos.Liked():
		return "missing"
	case !d.Source.Liked():
		return "extra"
	}
	return "kind"
}

// A comparison joins a source with an export of Kudos on disk, and keeps the differences there.
type comparison struct {
	differ func(Difference) bool
	// overwrite makes a difference of every pair that has a refused row, rather than excuse it.
	overwrite bool

	rows    Tally
	garbled bool
	spaces  map[string]bool // those that the source has; nil compares every space
	cursor  string          // of the change feed, from before the export

	sourceLikes, kudosLikes int64
	onlySource, onlyKudos   int64
	differences             *spill // two records each: the source's, then Kudos's
}

func kindsDiffer(d Difference) bool { return d.Source.Kind != d.Kudos.Kind }

// timesDiffer allows for a column that has no fractions of a second.
func timesDiffer(d Difference) bool {
	return d.Source.Liked() && d.Kudos.At != 0 && d.Source.At.Time().Sub(d.Kudos.At.Time()).Abs() >= time.Second
}

// compare fills in c, for one space or all. Close c.
func (j Job) compare(ctx context.Context, source Source, space string, c *comparison) (err error) {
	if c.differences, err = newSpill(); err != nil {
		return err
	}
	parts := newPartitions()
	defer parts.close()
	if space != "" && c.spaces != nil {
		c.spaces[space] = true
	}
	if err := j.spillSource(ctx, source, c, parts); err != nil {
		return err
	}
	c.cursor, err = j.Export(ctx, client.ExportQuery{Space: space}, func(l layout.Like) error {
		if c.spaces != nil && !c.spaces[l.Space] {
			return nil
		}
		return parts.add(record{inKudos, l})
	})
	if err != nil {
		return err
	}
	pairs := map[like.Pair]sides{}
	return parts.drain(maxPartitionBytes, 0, func(part *spill) error {
		clear(pairs)
		if err := ctx.Err(); err != nil {
			return err
		}
		return c.join(part, pairs)
	})
}

func (j Job) spillSource(ctx context.Context, source Source, c *comparison, parts *partitions) error {
	count := &counter{report: j}
	defer func() { c.rows = count.total() }()
	return source.Read(ctx, func(row layout.Row) error {
		if err := row.Unclear(); err != nil {
			return err
		}
		if c.spaces != nil && row.Space != "" {
			c.spaces[row.Space] = true
		}
		c.garbled = c.garbled || row.Garbled
		switch {
		case count.admit(row):
			count.accept(1)
			return parts.add(record{inSource, row.Like})
		case row.Refused != nil && row.Pair != like.Pair{}:
			return parts.add(record{unknownInSource, row.Like})
		}
		return nil
	})
}

// sides is what is known of one pair.
type sides struct {
	sourceKind, kudosKind string
	sourceAt, kudosAt     like.Micros
	inSource, unknown     bool
}

func (s sides) of(p like.Pair) Difference {
	return Difference{Source: layout.Like{Pair: p, Kind: s.sourceKind, At: s.sourceAt}, Kudos: layout.Like{Pair: p, Kind: s.kudosKind, At: s.kudosAt}}
}

func (c *comparison) join(part *spill, pairs map[like.Pair]sides) error {
	err := part.each(func(r record) error {
		s := pairs[r.Pair]
		switch {
		case r.side == inKudos:
			s.kudosKind, s.kudosAt = r.Kind, r.At
		case r.side == unknownInSource:
			s.unknown = true
		case !s.inSource || r.Outranks(s.of(r.Pair).Source):
			s.sourceKind, s.sourceAt, s.inSource = r.Kind, r.At, true
		}
		pairs[r.Pair] = s
		return nil
	})
	for p, s := range pairs {
		if s.unknown && c.overwrite {
			s.sourceKind = unreadableKind
		}
		// An import leaves a refused row out, so only a pair with no other row is excused.
		if err == nil && (!s.unknown || s.inSource || c.overwrite) {
			err = c.add(s.of(p))
		}
	}
	return err
}

func (c *comparison) add(d Difference) error {
	if d.Source.Liked() {
		c.sourceLikes++
	}
	if d.Kudos.Liked() {
		c.kudosLikes++
	}
	if !c.differ(d) {
		return nil
	}
	if !d.Kudos.Liked() {
		c.onlySource++
	} else if !d.Source.Liked() {
		c.onlyKudos++
	}
	if err := c.differences.add(record{inSource, d.Source}); err != nil {
		return err
	}
	return c.differences.add(record{inKudos, d.Kudos})
}

// batches yields the differences, as many at a time as fit one call.
func (c *comparison) batches(yield func([]Difference) error) error {
	var batch []Difference
	var source layout.Like
	err := c.differences.each(func(r record) error {
		if r.side == inSource {
			source = r.Like
			return nil
		}
		if batch = append(batch, Difference{source, r.Like}); len(batch) < client.MaxEvents {
			return nil
		}
		full := batch
		batch = nil
		return yield(full)
	})
	if err != nil || batch == nil {
		return err
	}
	return yield(batch)
}

func (c *comparison) close() {
	if c.differences != nil {
		c.differences.close()
	}
}

// checkRemoval stops a job that looks like a wrong file, table or space before it removes likes.
func checkRemoval(removed, had, other int64, from string) error {
	const few = 1000
	if removed > had/2 && (removed > few || other == 0) {
		return fmt.Errorf("this would remove %d of the %d likes in %s; check --space and both sides, and pass --force if it is meant", removed, had, from)
	}
	return nil
}
