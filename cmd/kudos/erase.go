package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

const erasePoll = 100 * time.Millisecond

type eraseCommand struct {
	Wait bool `help:"Wait until the likes are gone from every count and list."`
	connection
	output

	User eraseUserCommand `cmd:"" help:"Erase every like by a user, in all spaces."`
	Item eraseItemCommand `cmd:"" help:"Erase every like of an item."`
}

func (*eraseCommand) Help() string {
	return `This cannot be undone: no replay or import brings an erased like back. Later likes count as usual.
The likes go in the background, whether or not the command waits.

Examples:

	kudos erase user alice --wait
	kudos erase item posts 42`
}

type eraseUserCommand struct {
	User string `arg:"" help:"The user's id."`
}

func (c *eraseUserCommand) Run(ctx context.Context, parent *eraseCommand) error {
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	version, err := kudos.EraseUser(ctx, c.User)
	if err != nil {
		return err
	}
	return parent.finish(ctx, kudos, version, func() (erasedRow, error) {
		totals, err := kudos.User(ctx, c.User)
		return erasedRow{totals.Count, totals.Erasing, totals.Stale}, err
	})
}

type eraseItemCommand struct{ itemArgs }

func (c *eraseItemCommand) Run(ctx context.Context, parent *eraseCommand) error {
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	version, err := kudos.EraseItem(ctx, c.Space, c.Item)
	if err != nil {
		return err
	}
	return parent.finish(ctx, kudos, version, func() (erasedRow, error) {
		summary, err := kudos.Item(ctx, c.Space, c.Item, "")
		return erasedRow{summary.Count, summary.Erasing, summary.Stale}, err
	})
}

// erasedRow is how a read shows the user or item that is being erased.
type erasedRow struct {
	count          int64
	erasing, stale bool
}

func (c *eraseCommand) finish(ctx context.Context, kudos *client.Client, version uint64, read func() (erasedRow, error)) error {
	if !c.Wait {
		return c.printVersion(version, nil)
	}
	watch := erasureWatch{kudos: kudos, read: read, accepted: time.Now()}
	if err := watch.await(ctx); err != nil {
		return fmt.Errorf("the erasure is accepted and will go on, but the wait for it ended: %w", err)
	}
	return c.printf(map[string]any{"version": version, "erased": true}, "erased, version %d", version)
}

// erasureWatch waits for one erasure. A row that is not marked "erasing" may be finished or not
// yet reached, and its count does not tell which, since later likes stay. So the watch needs proof
// that the erasure has begun: the mark, or a backlog that has moved past it. A key that may not
// see the backlog takes a count of zero instead.
type erasureWatch struct {
	kudos    *client.Client
	read     func() (erasedRow, error)
	accepted time.Time
	begun    bool
}

func (w *erasureWatch) await(ctx context.Context) error {
	for warned := false; ; {
		done, err := w.done(ctx)
		if done || err != nil && !client.Temporary(err) {
			return err
		}
		if err != nil && !warned {
			notef("%v; still waiting", err)
			warned = true
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(erasePoll):
		}
	}
}

func (w *erasureWatch) done(ctx context.Context) (bool, error) {
	age := time.Since(w.accepted)
	status, err := w.kudos.Status(ctx)
	blind := errors.Is(err, client.ErrForbidden)
	if err != nil && !blind {
		return false, err
	}
	state, err := w.read()
	if err != nil || state.stale {
		return false, err
	}
	passed := status.Log != "down" && (status.Backlog == 0 || status.LagMS > 0 && status.LagMS < float64(age.Milliseconds()))
	parked := status.Retrying+status.Failed > 0 // which may be part of this erasure
	if w.begun = w.begun || state.erasing || !blind && passed && !parked; w.begun {
		return !state.erasing, nil
	}
	return state.count == 0 && (blind || passed), nil
}
