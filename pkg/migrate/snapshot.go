package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
)

// saveSnapshotEvery is long beside a reply, since each save waits for all calls in flight.
const saveSnapshotEvery = 2 * time.Second

// A tableSource scans tables, and rides out a lost connection.
type tableSource struct {
	job    Job
	tables *mysqltable.Tables
	cursor mysqltable.Cursor
	passed func(mysqltable.Cursor) error // called between chunks, if set
}

// TableSource returns the tables as a source that Diff can also ask again.
func (j Job) TableSource(tables *mysqltable.Tables) Source {
	return tableSource{job: j, tables: tables}
}

func (s tableSource) Read(ctx context.Context, yield func(layout.Row) error) error {
	for !s.cursor.Done {
		next, err := fetch(ctx, s.job, func(ctx context.Context) (mysqltable.Cursor, error) { return s.tables.Scan(ctx, s.cursor, yield) })
		if err == nil && s.passed != nil {
			err = s.passed(next)
		}
		if err != nil {
			return err
		}
		s.cursor = next
	}
	return nil
}

func (s tableSource) current(ctx context.Context, pairs []like.Pair) ([]layout.Row, error) {
	return fetch(ctx, s.job, func(ctx context.Context) ([]layout.Row, error) { return s.tables.Current(ctx, pairs) })
}

// Follow says whether a job goes on after its copy.
type Follow int

// How long to follow.
const (
	NoFollow      Follow = iota
	UntilCaughtUp        // stop at the first moment with no lag
	UntilStopped
)

// ImportTables copies the tables as history, and may then follow their binlog with live writes.
//
// The binlog's position is taken before the first row is read. A row that changes after that has a
// live event, which outranks whatever the snapshot saw of it, in whichever order the two arrive.
// So the snapshot need not be consistent, and can stop and resume at any row.
func (j Job) ImportTables(ctx context.Context, tables *mysqltable.Tables, state *State, follow Follow) (Tally, error) {
	count := &counter{report: j}
	err := j.prepare(ctx, tables, state, follow)
	if err == nil {
		err = j.snapshot(ctx, tables, state, count)
	}
	if err == nil && follow != NoFollow {
		err = j.followBinlog(ctx, tables, state, count, follow)
	}
	if errors.Is(err, mysqltable.ErrChanged) {
		err = fmt.Errorf("%w. To go on, %s; while it follows, run kudos diff --repair", err, state.startOver())
	}
	return count.total(), err
}

func (j Job) prepare(ctx context.Context, tables *mysqltable.Tables, state *State, follow Follow) (err error) {
	if state.Shape != "" && state.Shape != tables.Shape() {
		return fmt.Errorf("%w: a table has changed since then, or one has come or gone", mysqltable.ErrChanged)
	}
	fresh := state.Shape == ""
	state.Shape = tables.Shape()
	if follow == NoFollow {
		if fresh && state.path != "" {
			state.Binlog, _ = tables.Mark(ctx) // for a later --follow, if the binlog allows one
		}
		return state.save()
	}
	warnings, err := tables.CheckFollowable(ctx)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		j.Notef("Warning: %s", warning)
	}
	if err := tables.Claim(ctx, false); err != nil {
		return err
	}
	if fresh {
		state.Binlog, err = tables.Mark(ctx)
	} else if state.Binlog.Server == "" {
		err = fmt.Errorf("%w: the snapshot began with no binlog position", mysqltable.ErrChanged)
	}
	if err != nil {
		return err
	}
	return state.save()
}

func (j Job) snapshot(ctx context.Context, tables *mysqltable.Tables, state *State, count *counter) error {
	if state.Snapshot.Done {
		j.Notef("The snapshot is complete, says %s", state.path)
		return nil
	}
	if state.Snapshot.Table > 0 || state.Snapshot.After != nil {
		j.Notef("Resuming the snapshot from %s", state.path)
	}
	history, saved := j.newSender(client.History, count), time.Time{}
	source := tableSource{job: j, tables: tables, cursor: state.Snapshot, passed: func(cursor mysqltable.Cursor) error {
		if !cursor.Done && (state.path == "" || time.Since(saved) < saveSnapshotEvery) {
			return nil
		}
		if err := history.flush(ctx); err != nil {
			return err
		}
		state.Snapshot, saved = cursor, time.Now()
		return state.save()
	}}
	return cmp.Or(history.sendAll(ctx, source), ctx.Err())
}
