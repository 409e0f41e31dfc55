package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/kudos-kv/kudos/pkg/backup"
)

type backupCommand struct {
	File string `arg:"" help:"Where to write the backup."`
	connection
	output
}

func (*backupCommand) Help() string {
	return `The server goes on serving. The backup holds every write that was acknowledged before it began.
FILE appears, or is replaced, only once the backup is whole, checked and on disk.

Examples:

	kudos backup likes.backup`
}

func (c *backupCommand) Run(ctx context.Context) (err error) {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(c.File, renameio.WithPermissions(0o600), renameio.WithTempDir(filepath.Dir(c.File)))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	data, _, err := kudos.Backup(ctx)
	if err != nil {
		return err
	}
	defer data.Close() //nolint:errcheck // read only
	contents, err := backup.Verify(io.TeeReader(data, file))
	if err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return c.describe("Backed up", contents)
}

func (o output) describe(done string, c backup.Contents) error {
	return o.print(c, func(w io.Writer) {
		row(w, fmt.Sprintf("%s %d likes, %d unlikes, %d erasures and %d parked events, as of %s.",
			done, c.Likes, c.Unlikes, c.Erasures, c.Parked, shownTime(c.CreatedAt)))
		row(w, "The source's change feed goes on from the cursor "+c.ChangesCursor)
	})
}
