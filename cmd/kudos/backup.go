package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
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
	file, err := c.create()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	data, _, err := kudos.Backup(ctx)
	if err != nil {
		return err
	}
	defer data.Close()
	contents, err := backup.Verify(io.TeeReader(data, file))
	if err != nil {
		return fmt.Errorf("no backup was written: %w", err)
	}
	if err := file.CloseAtomicallyReplace(); err != nil {
		return err
	}
	return c.describe("Backed up", contents)
}

// create refuses now what the final rename would fail on, or would replace though it is no file.
func (c *backupCommand) create() (*renameio.PendingFile, error) {
	if info, err := os.Stat(c.File); c.File == "" || c.File == "-" || err == nil && !info.Mode().IsRegular() {
		return nil, usagef("a backup needs the name of an ordinary file, such as likes.backup, not %q", c.File)
	}
	file, err := renameio.NewPendingFile(c.File, renameio.WithPermissions(0o600), renameio.WithTempDir(filepath.Dir(c.File)))
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		err = fmt.Errorf("cannot write %s: %w", c.File, failure.Err) // its path is the temporary one
	}
	return file, err
}

func (o output) describe(done string, c backup.Contents) error {
	return o.print(c, func(w io.Writer) {
		row(w, fmt.Sprintf("%s %s, %s, %s and %s, as of %s.", done, counted(c.Likes, "like"), counted(c.Unlikes, "unlike"),
			counted(c.Erasures, "erasure"), counted(c.Parked, "parked event"), shownTime(c.CreatedAt)))
		row(w, "The source's change feed goes on from the cursor "+c.ChangesCursor)
	})
}
