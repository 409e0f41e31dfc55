package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kudos-kv/kudos/pkg/apply"
	"github.com/kudos-kv/kudos/pkg/backup"
	"github.com/kudos-kv/kudos/pkg/cache/memory"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
)

type restoreCommand struct {
	File string `arg:"" help:"A file that kudos backup wrote."`
	storageFlags
	output
}

func (*restoreCommand) Help() string {
	return `The target must be empty, with no server on it. Afterwards, start kudos serve with the same flags.
If the restore is interrupted, no server starts on the target until it has been run again.

Examples:

	kudos restore likes.backup --data ./restored
	kudos restore likes.backup --hbase zk:2181 --redis redis://cache --nats nats://log`
}

func (c *restoreCommand) Run(ctx context.Context) (err error) {
	if err := c.check(); err != nil {
		return err
	}
	file, err := os.Open(c.File)
	if err != nil {
		return err
	}
	undo := teardown{file.Close}
	defer func() { err = errors.Join(err, undo.run()) }()
	contents, err := backup.Verify(file)
	if err != nil {
		return fmt.Errorf("%s: %w", c.File, err)
	}
	backend, conn, err := c.open(ctx, &undo)
	if err != nil {
		return err
	}
	// The first server creates the log, above the highest version that was restored.
	if _, err := journal.Identify(ctx, conn); !errors.Is(err, journal.ErrMissing) {
		return errors.Join(err, backup.ErrNotEmpty)
	}
	counts := metrics.New()
	table := rows.New(backend, counts)
	if err := backup.Restore(ctx, file, contents, table, restorer(table, counts).Apply); err != nil {
		return err
	}
	return c.describe("Restored", contents)
}

// restorer returns an applier that publishes nothing, and sweeps at once, which is quick since
// fences come before edges. A new store has a new identity, so nothing of it is in Redis.
func restorer(table *rows.Table, counts *metrics.Set) *apply.Applier {
	applier := apply.New(apply.Config{
		Table: table, Cache: memory.New(nil, 0, 0), Metrics: counts,
		Publish: func(context.Context, []like.Event) error { return nil },
		Park:    func(_ context.Context, _ []byte, cause error) error { return cause },
		Probe:   func(context.Context) error { return nil },
	})
	applier.QueueSweep = applier.Sweep
	return applier
}
