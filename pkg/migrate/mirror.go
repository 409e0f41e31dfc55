package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// How long one call waits for a change, and so how soon "no lag" shows.
const (
	feedWait    = time.Second
	catchUpWait = 50 * time.Millisecond // the application's writes are being held
)

// A Target is where a copy of Kudos is kept.
type Target interface {
	// copy fills the target, and returns the cursor of the change feed from before it began.
	copy(ctx context.Context, from Job, space string, count *counter) (cursor string, err error)
	// begin readies a filled target for changes. One that is resumed has been readied before.
	begin(ctx context.Context, resumed bool) error
	// write sets distinct pairs, and returns once that is durable.
	write(ctx context.Context, likes []layout.Like, count *counter) error
}

// Mirror copies one space, or all, to a target, unless state has a cursor already. It may then
// keep the target current.
//
// The feed repeats changes and delivers them out of order, so a change is only a cue to read its
// pair again. Whatever comes last, the last read of a pair follows its last change.
func (j Job) Mirror(ctx context.Context, target Target, space string, state *State, follow Follow) (Tally, error) {
	count := &counter{report: j}
	err := j.fill(ctx, target, space, state, count)
	if err == nil && follow != NoFollow {
		j.Notef("Following the change feed from cursor %s", state.Cursor)
		m := &mirror{job: j, target: target, space: space, state: state, count: count, lag: lagNotes{report: j}}
		err = m.follow(ctx, follow)
	}
	if errors.Is(err, client.ErrCursorExpired) {
		err = fmt.Errorf("%w. To copy afresh, %s with no --cursor", err, state.startOver())
	}
	return count.total(), err
}

func (j Job) fill(ctx context.Context, target Target, space string, state *State, count *counter) (err error) {
	if state.Cursor == "" {
		state.Cursor, err = fetch(ctx, j, func(ctx context.Context) (string, error) { return target.copy(ctx, j, space, count) })
	}
	if err == nil {
		err = j.persist(ctx, func() error { return target.begin(ctx, state.Filled) })
	}
	if err != nil {
		return err
	}
	state.Filled = true
	return state.save()
}

type mirror struct {
	job    Job
	target Target
	space  string
	state  *State
	count  *counter
	lag    lagNotes
}

func (m *mirror) follow(ctx context.Context, until Follow) error {
	wait := feedWait
	if until == UntilCaughtUp {
		wait = catchUpWait
	}
	for {
		idle, err := m.step(ctx, wait)
		caughtUp := false
		if idle {
			caughtUp, err = m.checkLag(ctx)
		}
		if caughtUp && until == UntilCaughtUp || ctx.Err() != nil && until == UntilStopped {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// step handles one page of the feed, and reports whether the feed had ended.
func (m *mirror) step(ctx context.Context, wait time.Duration) (idle bool, err error) {
	page, err := fetch(ctx, m.job, func(ctx context.Context) (client.ChangePage, error) {
		return m.job.Kudos.ChangesPage(ctx, client.ChangesQuery{Cursor: m.state.Cursor, Space: m.space, Limit: client.MaxEvents, Wait: wait})
	})
	if err != nil || page.Next == m.state.Cursor && len(page.Changes) == 0 {
		return err == nil, err
	}
	likes, err := m.job.current(ctx, distinctPairs(page.Changes))
	if err == nil {
		err = m.target.write(ctx, likes, m.count)
	}
	if err != nil {
		return false, err
	}
	m.lag.note(false, fmt.Sprintf("Copying changes; %d so far", m.count.total().Accepted))
	m.state.Cursor = page.Next
	return false, m.state.save()
}

// checkLag has caught up if the server has nothing left to apply, and the feed then has nothing new.
func (m *mirror) checkLag(ctx context.Context) (caughtUp bool, err error) {
	status, err := fetch(ctx, m.job, m.job.Kudos.Status)
	if err != nil {
		return false, err
	}
	if !status.Settled() {
		m.lag.note(false, fmt.Sprintf("Waiting for the server: backlog %d, retrying %d, failed %d, erasing %d",
			status.Backlog, status.Retrying, status.Failed, status.Erasing))
		return false, nil
	}
	if caughtUp, err = m.step(ctx, 0); caughtUp {
		m.lag.note(true, "No lag, at cursor "+m.state.Cursor)
	}
	return caughtUp, err
}

func distinctPairs(changes []client.Change) (pairs []like.Pair) {
	seen := map[like.Pair]bool{}
	for _, change := range changes {
		if p := (like.Pair{Space: change.Space, Item: change.Item, User: change.User}); !seen[p] {
			seen[p], pairs = true, append(pairs, p)
		}
	}
	return pairs
}
