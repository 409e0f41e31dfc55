package journal

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	feedStream  = "KUDOS_CHANGES"
	feedSubject = "kudos.changes"
	// These bound the messages and the events that one read looks at, so a rare space gives empty pages.
	maxScanned, maxSifted = 256, 32 << 10
	maxReaders            = 4 // at once; each holds a decoded message
)

// ErrExpired means that changes after a position have been dropped.
var ErrExpired = errors.New("the changes after this cursor are no longer kept")

// A Feed is the stream of changes. When it is full it drops its oldest, so it never blocks a like.
type Feed struct {
	conn    *Conn
	stream  jetstream.Stream
	readers *semaphore.Weighted
}

// A Position is the place of a change: a message, and the number of changes before it there.
// The zero Position is the oldest change kept.
type Position struct{ Sequence, Index uint64 }

// OpenFeed opens the feed, or creates it. A new feed starts far above any earlier one's sequences,
// which expires the earlier one's cursors.
func OpenFeed(ctx context.Context, conn *Conn, maxAge time.Duration, maxBytes int64) (*Feed, error) {
	stream, err := conn.ensure(ctx, jetstream.StreamConfig{
		Name: feedStream, Subjects: []string{feedSubject}, FirstSeq: uint64(time.Now().UnixMicro()),
		MaxAge: maxAge, MaxBytes: maxBytes, Discard: jetstream.DiscardOld, Duplicates: min(maxAge, time.Second),
	}, true)
	return &Feed{conn: conn, stream: stream, readers: semaphore.NewWeighted(maxReaders)}, err
}

// Publish returns once the changes are on disk.
func (f *Feed) Publish(ctx context.Context, changes []like.Event) error {
	for part := range (like.Envelope{Events: changes}).Split(2 * MessageBytes) {
		if _, err := f.conn.publish(ctx, feedSubject, part.Encode()); err != nil {
			return fmt.Errorf("publish changes: %w", err)
		}
	}
	return nil
}

// End returns the position of the next change.
func (f *Feed) End(ctx context.Context) (Position, error) {
	info, err := f.conn.info(ctx, feedStream)
	if err != nil {
		return Position{}, err
	}
	return Position{Sequence: info.State.LastSeq + 1}, nil
}

// Read returns up to limit changes from a position on that match, and the position after them.
// atEnd says that there was no more to look at.
func (f *Feed) Read(ctx context.Context, from Position, limit int, match func(like.Event) bool) (changes []like.Event, next Position, atEnd bool, err error) {
	info, err := f.conn.info(ctx, feedStream)
	if err != nil {
		return nil, from, false, err
	}
	first, end := max(info.State.FirstSeq, info.Config.FirstSeq), info.State.LastSeq+1
	next = from
	if from == (Position{}) {
		next.Sequence = first
	}
	if next.Sequence < first || next.Sequence > end {
		return nil, from, false, ErrExpired
	}
	if next.Sequence == end {
		return nil, next, true, nil
	}
	turn, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if err := f.readers.Acquire(turn, 1); err != nil {
		return nil, from, false, fmt.Errorf("too many reads of the feed are in progress: %w", err)
	}
	defer f.readers.Release(1)
	for stop, sifted := min(end, next.Sequence+maxScanned), 0; next.Sequence < stop && len(changes) < limit && sifted < maxSifted; {
		events, err := f.message(ctx, next.Sequence)
		sifted += len(events)
		if errors.Is(err, ErrExpired) && from == (Position{}) && len(changes) == 0 {
			err = nil // the oldest was dropped just now, and the reader has asked for none in particular
		}
		if err != nil {
			return nil, from, false, err
		}
		for ; next.Index < uint64(len(events)) && len(changes) < limit; next.Index++ {
			if match(events[next.Index]) {
				changes = append(changes, detached(events[next.Index]))
			}
		}
		if next.Index >= uint64(len(events)) {
			next = Position{Sequence: next.Sequence + 1}
		}
	}
	return changes, next, next.Sequence == end, nil
}

// detached returns an event that does not keep its whole message in memory.
func detached(e like.Event) like.Event {
	e.Space, e.Item, e.User, e.Kind = strings.Clone(e.Space), strings.Clone(e.Item), strings.Clone(e.User), strings.Clone(e.Kind)
	return e
}

func (f *Feed) message(ctx context.Context, sequence uint64) ([]like.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	msg, err := f.stream.GetMsg(ctx, sequence)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, ErrExpired
	}
	if err != nil {
		return nil, err
	}
	message, err := like.DecodeEnvelope(msg.Data)
	return message.Events, err
}
