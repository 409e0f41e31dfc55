package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// markSlack is far more messages than a log takes between two updates of the store's mark.
const markSlack = 10_000_000

var errRaced = errors.New("another node is setting up the same store")

// planPairing checks that the log and the store belong together: two logs that fed one store would
// corrupt its order, and one log that fed two would split the data. It returns how to create the
// log, if that is called for, and the store's identity.
func planPairing(ctx context.Context, table *rows.Table, conn *journal.Conn, replace bool) (*journal.Creation, string, error) {
	// A node that starts at the same time labels the store first, and marks it only with what the
	// log has had. So the label is read after the log for its identity, and before it for its mark.
	before, err := table.Label(ctx)
	if err != nil {
		return nil, "", err
	}
	log, err := journal.Identify(ctx, conn)
	found := err == nil
	if !found && !errors.Is(err, journal.ErrMissing) {
		return nil, "", err
	}
	label, err := table.Label(ctx)
	switch {
	case err != nil:
		return nil, "", err
	case label.Store != before.Store || label.Log != before.Log:
		return nil, "", errRaced
	case label.Restoring != "":
		return nil, "", errors.New("the store holds an unfinished restore; run `kudos restore` again")
	case found && log.Store != label.Store:
		return nil, "", errors.New("the log belongs to another store; check --data, --hbase, --hbase-table and --nats, or move the data with `kudos backup` and `kudos restore`")
	case found && label.Log != "" && log.Log != label.Log && !replace:
		return nil, "", errors.New("the store is fed by another log; check --data and --nats")
	case found && log.Last < before.Mark:
		return nil, "", errors.New("the log is behind the store, like an old copy of it; put the current log back, or remove this one and start with --replace-log")
	case !found && label.Log != "" && !replace:
		return nil, "", errors.New("the store is fed by another log, which is missing here; check --data and --nats, or if that log is lost, start once with --replace-log")
	case found && !replace:
		return nil, label.Store, nil
	case label.Store == "":
		label.Store = rand.Text()
		err = relabel(ctx, table, label)
	}
	return &journal.Creation{Store: label.Store, First: max(uint64(time.Now().UnixMicro()), label.Mark+markSlack)}, label.Store, err
}

// completePairing records the log's identity in the store.
func completePairing(ctx context.Context, table *rows.Table, log journal.Identity, replace bool) error {
	label, err := table.Label(ctx)
	if err != nil || label.Log == log.Log {
		return err
	}
	if log.Store != label.Store || label.Log != "" && !replace {
		return errRaced // the next try names the mismatch
	}
	label.Log = log.Log
	return relabel(ctx, table, label)
}

func relabel(ctx context.Context, table *rows.Table, label rows.Label) error {
	won, err := table.Relabel(ctx, label)
	if err != nil {
		return fmt.Errorf("label the store: %w", err)
	}
	if !won {
		return errRaced
	}
	return nil
}
