// Package retryqueue keeps opaque payloads on JetStream until a handler has dealt with them.
//
// A parked payload waits in the retry stream and is tried with exponential back-off. After the
// attempt limit it moves to the failure stream with its cause. From there it is re-driven a few
// times, and an operator can list, replay or drop it.
//
// Every move publishes before it deletes, so a crash may repeat a payload but never loses one.
// Handlers must be idempotent.
package retryqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// MaxPayload keeps a message under NATS's 1 MiB, with room for its cause.
const MaxPayload = 768 << 10

var (
	// ErrMissing means that a stream which must exist does not.
	ErrMissing = errors.New("the stream is missing")
	// ErrFull means that a stream has reached its size limit, and stored nothing.
	ErrFull = errors.New("the stream is full")
	// ErrNotFound means that the failure stream has no message with that id.
	ErrNotFound = errors.New("no such failure")
)

// Config describes a queue. Only Name is required.
type Config struct {
	Name     string // the streams are Name_RETRY and Name_FAILED
	Replicas int    // default 1
	MaxBytes int64  // of each stream, when it is created; default 256 MiB
	// MustExist makes a missing stream an error. Set it once the queue has been created: a server
	// skips a stream that it cannot recover, and a new one in its place would hide the loss.
	MustExist bool

	MaxAttempts int           // before a payload goes to the failure stream; default 8
	FirstDelay  time.Duration // before the first attempt, doubled for each later one; default 500 ms
	MaxDelay    time.Duration // default 30 s
	Workers     int           // payloads that one Run handles at once; default 4

	MaxRedrives  int           // further rounds of attempts that a failure gets unasked; default 3, negative for none
	RedriveAfter time.Duration // time in the failure stream before such a round; default 5 min

	Logger *slog.Logger // default slog.Default()
}

func (c Config) withDefaults() Config {
	c.Replicas = cmp.Or(c.Replicas, 1)
	c.MaxBytes = cmp.Or(c.MaxBytes, 256<<20)
	c.MaxAttempts = cmp.Or(c.MaxAttempts, 8)
	c.FirstDelay = cmp.Or(c.FirstDelay, 500*time.Millisecond)
	c.MaxDelay = max(cmp.Or(c.MaxDelay, 30*time.Second), c.FirstDelay)
	c.Workers = cmp.Or(c.Workers, 4)
	c.MaxRedrives = cmp.Or(c.MaxRedrives, 3)
	c.RedriveAfter = cmp.Or(c.RedriveAfter, 5*time.Minute)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	return c
}

func (c Config) check() error {
	switch {
	case c.Name == "":
		return errors.New("the retry queue has no name; set Config.Name")
	case c.Replicas < 0, c.MaxBytes < 0, c.MaxAttempts < 0, c.FirstDelay < 0, c.Workers < 0, c.RedriveAfter < 0:
		return errors.New("a limit or delay of the retry queue is negative; give a positive one, or 0 for the default")
	}
	return nil
}

// A Queue is a retry stream and its failure stream. Any number of processes may share one.
type Queue struct {
	config        Config
	retry, failed *stream
}

// Open finds or creates the streams. It refuses one whose settings could lose a payload.
func Open(ctx context.Context, js jetstream.JetStream, config Config) (*Queue, error) {
	config = config.withDefaults()
	if err := config.check(); err != nil {
		return nil, err
	}
	retry, err := openStream(ctx, js, config, "_RETRY", jetstream.WorkQueuePolicy)
	if err != nil {
		return nil, err
	}
	failed, err := openStream(ctx, js, config, "_FAILED", jetstream.LimitsPolicy)
	if err != nil {
		return nil, err
	}
	return &Queue{config: config, retry: retry, failed: failed}, nil
}

// Park hands the queue a payload that could not be dealt with. It returns nil only once the
// stream has stored it. The error wraps ErrFull if there is no room.
func (q *Queue) Park(ctx context.Context, payload []byte, cause error) error {
	if len(payload) > MaxPayload {
		return fmt.Errorf("a payload of %d bytes is over the limit of %d; split it", len(payload), MaxPayload)
	}
	return q.retry.publish(ctx, "", history{Cause: describe(cause), Delay: q.config.delay(0)}, payload)
}

// Counts returns how many payloads each stream holds. One that is moving may count in both, but
// the two are never both 0 while the queue holds anything.
func (q *Queue) Counts(ctx context.Context) (retrying, failed uint64, err error) {
	var states [3]jetstream.StreamState
	for i, s := range []*stream{q.retry, q.failed, q.retry} {
		if states[i], err = s.state(ctx); err != nil {
			return 0, 0, err
		}
	}
	before, after := states[0], states[2]
	retrying, failed = max(before.Msgs, after.Msgs), states[1].Msgs
	if retrying+failed == 0 && after.LastSeq != before.LastSeq {
		retrying = 1 // something passed through between the looks, and may have failed again since
	}
	return retrying, failed, nil
}

// maxPasses bounds Each. Reading is faster than retrying, so each pass is shorter than the last.
const maxPasses = 200

// Each visits, at least once, every payload that the queue held when it was called and that is not
// dealt with or dropped meanwhile. It stops at fn's first error.
//
// A payload that moves leaves a gap in the sequences and turns up at the end of a stream, so Each
// reads on from where it was until a pass over both streams meets no gap.
func (q *Queue) Each(ctx context.Context, fn func(payload []byte) error) error {
	var read [2]uint64
	for range maxPasses {
		gaps := uint64(0)
		for i, s := range []*stream{q.retry, q.failed} {
			state, err := s.state(ctx)
			if err != nil {
				return err
			}
			gaps += state.LastSeq - read[i]
			for m, err := range s.between(ctx, read[i], state.LastSeq) {
				if err == nil {
					err = fn(m.payload)
				}
				if err != nil {
					return err
				}
				gaps--
			}
			read[i] = state.LastSeq
		}
		if gaps == 0 {
			return nil
		}
	}
	return errors.New("the retry queue changes faster than it can be read; try again when it is quieter")
}
