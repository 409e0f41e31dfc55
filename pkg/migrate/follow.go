package migrate

import (
	"context"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
)

const (
	checkLagEvery = time.Second
	saveIdleEvery = 5 * time.Second // while only other tables move the binlog on
)

// A follower sends a binlog's changes as live writes, in order.
type follower struct {
	job    Job
	tables *mysqltable.Tables
	state  *State
	live   *sender

	written, saved, checked time.Time
	lag                     lagNotes
}

func (j Job) followBinlog(ctx context.Context, tables *mysqltable.Tables, state *State, count *counter, until Follow) error {
	j.Notef("Following the binlog from %s", state.Binlog)
	binlog := tables.Binlog(state.Binlog)
	defer binlog.Close()
	f := &follower{job: j, tables: tables, state: state, live: j.newSender(client.Live, count), lag: lagNotes{report: j}}
	for {
		changes, err := fetch(ctx, j, binlog.Next)
		if err == nil {
			err = f.send(ctx, changes)
		}
		caughtUp := false
		if err == nil && (until == UntilCaughtUp || time.Since(f.checked) > checkLagEvery) {
			caughtUp, err = f.checkLag(ctx)
		}
		if caughtUp && until == UntilCaughtUp || ctx.Err() != nil && until == UntilStopped {
			return state.save()
		}
		if err != nil {
			return err
		}
	}
}

func (f *follower) send(ctx context.Context, changes mysqltable.Changes) error {
	if err := f.live.sendRows(ctx, changes.Rows); err != nil {
		return err
	}
	if !changes.Written.IsZero() {
		f.written = changes.Written
	}
	f.state.Binlog = changes.Next
	if len(changes.Rows) == 0 && time.Since(f.saved) < saveIdleEvery {
		return nil
	}
	f.saved = time.Now()
	return f.state.save()
}

func (f *follower) checkLag(ctx context.Context) (caughtUp bool, err error) {
	end, err := fetch(ctx, f.job, f.tables.End)
	if err != nil {
		return false, err
	}
	f.checked = time.Now()
	at := f.state.Binlog
	if end.Before(at) {
		return false, fmt.Errorf("%w: the binlog has been reset, and ends at %s, before %s", mysqltable.ErrChanged, end, at)
	}
	if !at.Before(end) {
		f.lag.note(true, "No lag, at "+at.String())
		return true, nil
	}
	behind := "Lag"
	if !f.written.IsZero() {
		behind += " of up to " + max(time.Since(f.written)+time.Second, time.Second).Truncate(time.Second).String()
	}
	f.lag.note(false, fmt.Sprintf("%s: at %s, and the binlog ends at %s", behind, at, end))
	return false, nil
}

// lagNotes shows the lag when it comes or goes, and otherwise now and then.
type lagNotes struct {
	report   Reporter
	caughtUp bool
	shown    time.Time
}

func (l *lagNotes) note(caughtUp bool, text string) {
	if caughtUp != l.caughtUp || time.Since(l.shown) > noteEvery {
		l.caughtUp, l.shown = caughtUp, time.Now()
		l.report.Notef("%s", text)
	}
}
