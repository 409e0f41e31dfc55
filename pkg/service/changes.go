package service

import (
	"context"
	"time"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
)

// pollGap keeps a long poll for a quiet space from asking NATS after every batch of a busy one.
const pollGap = 20 * time.Millisecond

// Changes returns up to limit changes in the spaces that match, and the cursor after them. While
// there are none, it waits up to wait. An empty cursor is the oldest change, and "now" the end.
func (s *Service) Changes(ctx context.Context, cursor string, match func(space string) bool, limit int, wait time.Duration) (changes []like.Event, next string, err error) {
	var position journal.Position
	switch cursor {
	case "":
	case "now":
		position, err = s.Feed.End(ctx)
	default:
		position, err = decodeFeedCursor(cursor)
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for err == nil {
		var atEnd bool
		changed := s.Log.Changed()
		// A stopping server ends the wait, and still answers.
		changes, position, atEnd, err = s.Feed.Read(context.WithoutCancel(ctx), position, limit, func(e like.Event) bool { return match(e.Space) })
		if err != nil || len(changes) > 0 || waiting.Err() != nil {
			break
		}
		if atEnd {
			time.Sleep(pollGap)
			select {
			case <-changed:
			case <-waiting.Done():
			}
		}
	}
	return changes, feedCursor(position), err
}
