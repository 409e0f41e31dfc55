package backup

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

const (
	restoreLanes    = 2 // one frame in user rows while another is in item rows
	restorePatience = 2 * time.Minute
)

// ErrNotEmpty refuses a restore that would mix two data sets.
var ErrNotEmpty = errors.New("the target is not empty; restore into a new --data folder, --hbase-table and NATS account")

// Apply applies a batch, and returns what failed with a cause.
type Apply func(context.Context, like.Envelope) (failed like.Envelope, cause error)

// Restore applies a verified backup to an empty store. Until it has ended, the store's label says
// so, and no server starts on it. The same backup may be restored again after an interruption.
func Restore(ctx context.Context, file io.ReadSeeker, contents Contents, table *rows.Table, apply Apply) error {
	if err := begin(ctx, contents, table); err != nil {
		return err
	}
	// Fences go first, so that nothing erased is ever liked. Parked events go last, since where
	// a row already holds one, the row has the time that was decided for it.
	for _, part := range []func(kind byte, message like.Envelope) like.Envelope{
		func(_ byte, m like.Envelope) like.Envelope { return like.Envelope{Fences: m.Fences} },
		eventsOf(edgesFrame),
		eventsOf(parkedFrame),
	} {
		if err := restorePart(ctx, file, contents, part, apply); err != nil {
			return fmt.Errorf("%w; the restore is unfinished, so run it again", err)
		}
	}
	return relabel(ctx, table, func(label *rows.Label) error {
		label.Restoring = ""
		return nil
	})
}

func eventsOf(wanted byte) func(byte, like.Envelope) like.Envelope {
	return func(kind byte, message like.Envelope) like.Envelope {
		if kind != wanted {
			return like.Envelope{}
		}
		return like.Envelope{Events: message.Events}
	}
}

func begin(ctx context.Context, contents Contents, table *rows.Table) error {
	return relabel(ctx, table, func(label *rows.Label) error {
		if label.Restoring == contents.Checksum {
			return nil
		}
		empty, err := table.Empty(ctx)
		if err == nil && (!empty || label.Log != "" || label.Restoring != "") {
			err = ErrNotEmpty
		}
		label.Store, label.Mark, label.Restoring = rand.Text(), contents.Highest, contents.Checksum
		return err
	})
}

func relabel(ctx context.Context, table *rows.Table, change func(*rows.Label) error) error {
	label, err := table.Label(ctx)
	if err == nil {
		err = change(&label)
	}
	if err != nil {
		return err
	}
	won, err := table.Relabel(ctx, label)
	if err == nil && !won {
		err = errors.New("another process is using the target; stop it and run the restore again")
	}
	return err
}

func restorePart(ctx context.Context, file io.ReadSeeker, contents Contents, part func(byte, like.Envelope) like.Envelope, apply Apply) error {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	lanes, ctx := errgroup.WithContext(ctx)
	lanes.SetLimit(restoreLanes)
	checksum, err := readFrames(file, func(kind byte, body []byte) error {
		if kind == headerFrame {
			return nil
		}
		message, err := like.DecodeEnvelope(body)
		if batch := part(kind, message); err == nil && !batch.Empty() {
			lanes.Go(func() error { return insist(ctx, batch, apply) })
		}
		return errors.Join(err, ctx.Err())
	})
	if failure := lanes.Wait(); failure != nil {
		return failure
	}
	if err == nil && checksum != contents.Checksum {
		err = damaged("changed while it was read")
	}
	return err
}

// insist rides out a region's move or a server's restart.
func insist(ctx context.Context, batch like.Envelope, apply Apply) error {
	_, err := backoff.Retry(ctx, func() (_ struct{}, cause error) {
		batch, cause = apply(ctx, batch)
		return struct{}{}, cause
	}, backoff.WithMaxElapsedTime(restorePatience))
	return err
}
