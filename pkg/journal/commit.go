package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/share"
)

const (
	commitTimeout = 5 * time.Second
	commitPause   = 100 * time.Millisecond // between tries, while NATS elects a leader
	// MessageBytes is the size at which a message is closed. One call's events are never split,
	// and at their longest they stay under NATS's 1 MiB.
	MessageBytes = 256 << 10
)

// One lane: the server syncs one message at a time, and whoever arrives meanwhile shares the next.
var commitLimits = share.Limits{Lanes: 1, MaxBatch: MessageBytes, MaxWaiting: 32 << 20, Timeout: commitTimeout}

var (
	// ErrBusy means that nothing was logged.
	ErrBusy = errors.New("nothing was written")
	// ErrUnknown means that the write may have been logged, and may take effect.
	ErrUnknown = errors.New("the log did not confirm the write, which may still take effect")

	errFull = errors.New("the log is full; let the appliers catch up, or raise --log-max-bytes")
)

// A Receipt says that a write is on disk.
type Receipt struct {
	Version uint64
	// Overruled says that a later event of the same pair took the place of one of these in the message.
	Overruled bool
}

type write struct {
	events  []like.Event
	receipt Receipt
	err     error
}

// Append logs events in one message, which concurrent calls share. Its error is an ErrBusy or
// an ErrUnknown.
func (l *Log) Append(events []like.Event) (Receipt, error) {
	w, size := &write{events: events}, 0
	for i := range events {
		size += events[i].Size()
	}
	if err := l.commits.Do(w, size); err != nil {
		return Receipt{}, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	return w.receipt, w.err
}

// Erase logs a fence. It is alone in its message: a like that shared its version would be neither
// before it nor after it.
func (l *Log) Erase(row like.Row, at like.Micros) (version uint64, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), commitTimeout)
	defer cancel()
	return l.send(ctx, like.Envelope{Fences: []like.Fence{{Row: row, At: at}}})
}

func (l *Log) commit(ctx context.Context, writes []*write) {
	message := like.Envelope{Events: merge(writes)}
	version, err := l.send(ctx, message)
	if err == nil {
		message.Stamp(version)
		if live := slices.DeleteFunc(message.Events, func(e like.Event) bool { return !e.Live() }); len(live) > 0 {
			l.record(context.WithoutCancel(ctx), live)
		}
	}
	for _, w := range writes {
		w.receipt.Version, w.err = version, err
	}
}

// merge keeps the last live event of each pair, since all of them get one version, and all history.
func merge(writes []*write) []like.Event {
	total := 0
	for _, w := range writes {
		total += len(w.events)
	}
	events, next := make([]like.Event, total), total
	var seen map[like.Pair]struct{}
	for _, w := range slices.Backward(writes) {
		for _, e := range slices.Backward(w.events) {
			if e.Live() {
				if seen == nil {
					seen = make(map[like.Pair]struct{}, total)
				}
				before := len(seen)
				if seen[e.Pair] = struct{}{}; len(seen) == before {
					w.receipt.Overruled = true
					continue
				}
			}
			next--
			events[next] = e
		}
	}
	return events[next:]
}

// send tries until ctx ends. All tries carry one id, or a late duplicate would get a higher
// version than a write that was made after this one was acknowledged.
func (l *Log) send(ctx context.Context, message like.Envelope) (uint64, error) {
	if err := l.refusal(); err != nil {
		return 0, fmt.Errorf("%w: %w", ErrBusy, err)
	}
	data, id, outcome := message.Encode(), jetstream.WithMsgID(rand.Text()), ErrBusy
	for {
		version, err := l.conn.publish(ctx, logSubject, data, id)
		refusal, refused := errors.AsType[*jetstream.APIError](err)
		switch {
		case err == nil:
			l.progress.full.Store(false)
			l.config.Metrics.Commits.Inc()
			l.config.Metrics.Logged.Add(float64(len(message.Events)))
			return version, nil
		case refused && strings.Contains(refusal.Description, "maximum bytes"):
			l.progress.full.Store(true)
			return 0, fmt.Errorf("%w: %w", outcome, errFull)
		case errors.Is(err, jetstream.ErrNoStreamResponse), errors.Is(err, nats.ErrReconnectBufExceeded):
			// No server took it.
		default:
			outcome = ErrUnknown
		}
		if !pause(ctx, commitPause) {
			return 0, fmt.Errorf("%w: %w", outcome, err)
		}
	}
}

// refusal returns the reason, if there is one, not even to try.
func (l *Log) refusal() error {
	if l.progress.replaced.Load() {
		return errReplaced
	}
	if l.config.Room != nil {
		return l.config.Room()
	}
	return nil
}

// Health is nil while the log is known to take writes.
func (l *Log) Health() error {
	switch {
	case l.Full():
		return errFull
	case time.Since(l.Seen().At) > silence:
		return errors.New("NATS does not answer")
	}
	return l.refusal()
}

// Full reports whether the last write was refused for want of space that has not been freed since.
func (l *Log) Full() bool { return l.progress.full.Load() }
