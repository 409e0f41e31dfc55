package retryqueue

import (
	"context"
	"errors"
	"math"
	"time"
)

const (
	maxPage      = 1000     // failures in one page, and the most that one call looks at
	maxPageBytes = 4 << 20  // of the payloads in one page
	maxScanBytes = 32 << 20 // of the payloads that one call looks at
	redriveLooks = 4        // looks at the failure stream per Config.RedriveAfter
)

// A Failure is a payload that has used up its attempts.
type Failure struct {
	ID       uint64 // grows with time; a payload that fails again gets a new one
	Cause    string // of the last attempt
	Attempts int    // in all, over replays and re-drives
	FailedAt time.Time
	Payload  []byte
}

func (m message) failure() Failure {
	return Failure{ID: m.sequence, Cause: m.Cause, Attempts: m.Attempts, FailedAt: m.stored, Payload: m.payload}
}

func (m message) matches(match func(Failure) bool) bool { return match == nil || match(m.failure()) }

// Failures returns up to limit failures with an id above after, oldest first. A nil match takes
// all. next is the after of the following page, or 0 at the end. One call does a bounded amount of
// work, so a page may be short, or empty, without being the last.
func (q *Queue) Failures(ctx context.Context, after uint64, limit int, match func(Failure) bool) (page []Failure, next uint64, err error) {
	if limit <= 0 {
		limit = maxPage
	}
	var scanned, scannedBytes, pageBytes int
	for m, err := range q.failed.between(ctx, after, math.MaxInt64) {
		if err != nil {
			return nil, 0, err
		}
		if len(page) == limit || pageBytes >= maxPageBytes || scanned == maxPage || scannedBytes >= maxScanBytes {
			return page, m.sequence - 1, nil
		}
		scanned++
		scannedBytes += len(m.payload)
		if m.matches(match) {
			page = append(page, m.failure())
			pageBytes += len(m.payload)
		}
	}
	return page, 0, nil
}

// Drop deletes a failure for good. It returns ErrNotFound if there is none with that id.
func (q *Queue) Drop(ctx context.Context, id uint64) error {
	if id == 0 || id > math.MaxInt64 {
		return ErrNotFound
	}
	return q.failed.remove(ctx, id)
}

// Replay moves the failures that match (all, if match is nil) to the retry stream, due at once and
// with a full set of attempts. It returns how many it moved, also with an error, or with dryRun how
// many it would. What fails after the call began is left alone.
func (q *Queue) Replay(ctx context.Context, match func(Failure) bool, dryRun bool) (int, error) {
	state, err := q.failed.state(ctx)
	if err != nil {
		return 0, err
	}
	moved := 0
	for m, err := range q.failed.between(ctx, 0, state.LastSeq) {
		if err != nil {
			return moved, err
		}
		if !m.matches(match) {
			continue
		}
		if !dryRun {
			if err := q.revive(ctx, m); err != nil {
				return moved, err
			}
		}
		moved++
	}
	return moved, nil
}

func (q *Queue) revive(ctx context.Context, m message) error {
	m.Round, m.Delay = 0, 0
	if err := q.retry.publish(ctx, "failed-"+m.moveID(), m.history, m.payload); err != nil {
		return err
	}
	if err := q.failed.remove(ctx, m.sequence); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil // another node moved it too
}

// compensate re-drives each failure once it has rested, until its re-drives are used up.
func (q *Queue) compensate(ctx context.Context, healthy func() bool) {
	var done uint64 // failures are in order of time, so those up to here need no second look
	for q.config.MaxRedrives > 0 && pause(ctx, q.config.RedriveAfter/redriveLooks) {
		var err error
		if done, err = q.redrive(ctx, done, healthy); err != nil && ctx.Err() == nil {
			q.config.Logger.Warn("failures could not be re-driven", "error", err)
		}
	}
}

func (q *Queue) redrive(ctx context.Context, done uint64, healthy func() bool) (uint64, error) {
	for m, err := range q.failed.between(ctx, done, math.MaxInt64) {
		if err != nil || !healthy() || time.Since(m.stored) < q.config.RedriveAfter {
			return done, err
		}
		if m.Redrives++; m.Redrives <= q.config.MaxRedrives {
			if err := q.revive(ctx, m); err != nil {
				return done, err
			}
		}
		done = m.sequence
	}
	return done, nil
}
