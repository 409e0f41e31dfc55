package migrate

import (
	"cmp"
	"context"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// Import sends a source's rows as history, and returns once they can be read. Their order does
// not matter, nor does sending them again.
func (j Job) Import(ctx context.Context, source Source) (Tally, error) {
	count := &counter{report: j}
	err := j.newSender(client.History, count).sendAll(ctx, source)
	return count.total(), err
}

// sendAll sends what was read even if the source then fails. An unclear row stops it while
// nothing is written yet, which is as early as a pipe allows.
func (s *sender) sendAll(ctx context.Context, source Source) error {
	err := source.Read(ctx, func(row layout.Row) error {
		if err := row.Unclear(); err != nil && !s.started {
			s.filling = batch{}
			return err
		}
		return s.add(ctx, row)
	})
	return cmp.Or(s.flush(ctx), err)
}

// DryRun reads a source as Import does, shows its first likes, and writes nothing.
func (j Job) DryRun(ctx context.Context, source Source, show func(layout.Like)) (Tally, error) {
	const shown = 5
	count := &counter{report: j}
	err := source.Read(ctx, func(row layout.Row) error {
		if err := row.Unclear(); err != nil {
			return err
		}
		if count.admit(row) {
			if count.accept(1); count.tally.Accepted-count.tally.Deleted <= shown {
				show(row.Like)
			}
		}
		return nil
	})
	return count.total(), err
}
