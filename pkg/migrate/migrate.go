// Package migrate moves likes into Kudos and out again: import, diff and export. It reaches Kudos
// only through pkg/client, and holds a bounded number of rows whatever the size of the data.
package migrate

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
)

// A Source is a file or a table of likes.
type Source interface {
	// Read calls yield with every row, refused ones included.
	Read(ctx context.Context, yield func(layout.Row) error) error
}

// A Reporter tells a person what is going on. It is called from several goroutines.
type Reporter interface {
	// Notef gives one line of news, which may hold users' text.
	Notef(format string, args ...any)
	// Advance says that n more rows are done.
	Advance(n int)
}

// A Job is one run of a command against one Kudos.
type Job struct {
	Kudos *client.Client
	// Patience is how long a server may stay away before the job gives up; 0 is for ever.
	Patience time.Duration
	Reporter
}

const (
	firstPause   = 100 * time.Millisecond
	longestPause = 2 * time.Second
	noteEvery    = 10 * time.Second // for news that stays the same
)

var (
	errBehind = errors.New("the server is behind with its writes")
	errGaveUp = errors.New("gave up")
)

func temporary(err error) bool {
	return !errors.Is(err, errGaveUp) &&
		(client.Temporary(err) || errors.Is(err, client.ErrTruncated) || errors.Is(err, errBehind) || mysqltable.Temporary(err))
}

// persist repeats attempt, which must be safe to repeat, while its error is one that passes.
func (j Job) persist(ctx context.Context, attempt func() error) error {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longestPause}
	var failingSince, noted time.Time
	for {
		err := attempt()
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		if !temporary(err) {
			return err
		}
		if failingSince.IsZero() {
			failingSince = time.Now()
		}
		if j.Patience > 0 && time.Since(failingSince) > j.Patience {
			return fmt.Errorf("%w after %s (--patience); it is safe to run again: %w", errGaveUp, j.Patience, err)
		}
		if time.Since(noted) > noteEvery {
			noted = time.Now()
			j.Notef("Trying again: %v", err)
		}
		pause := pauses.NextBackOff()
		if refusal, ok := errors.AsType[*client.Error](err); ok {
			pause += refusal.RetryAfter
		}
		if err := sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// fetch is persist for a call with a result.
func fetch[T any](ctx context.Context, j Job, attempt func(context.Context) (T, error)) (result T, err error) {
	err = j.persist(ctx, func() error {
		result, err = attempt(ctx)
		return err
	})
	return result, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func eventOf(l layout.Like) client.Event {
	e := client.Event{Space: l.Space, Item: l.Item, User: l.User, Kind: l.Kind}
	if !l.Liked() {
		e.Op = client.OpUnlike
	}
	if l.At != 0 {
		e.At = l.At.Time()
	}
	return e
}

func likeOf(c client.Like) layout.Like {
	l := layout.Like{Pair: like.Pair{Space: c.Space, Item: c.Item, User: c.User}, Kind: c.Kind}
	if !c.At.IsZero() {
		l.At = like.MicrosOf(c.At)
	}
	return l
}
