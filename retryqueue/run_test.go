package retryqueue_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
	"github.com/kudos-kv/kudos/retryqueue"
)

func TestRestIsRetriedWithBackOffAndThenFailsWithItsCause(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 4, FirstDelay: 30 * time.Millisecond})
	last, least := time.Now(), 19*time.Millisecond // jitter takes up to a third
	q.park("abcdef")
	q.run(func(_ context.Context, payload []byte) ([]byte, error) {
		if waited := time.Since(last); waited < least {
			t.Errorf("%s was tried after %v, want at least %v", payload, waited, least)
		}
		last, least = time.Now(), 2*least
		return payload[1:], fmt.Errorf("row %c:\r\nNats-Rollup: all", payload[0])
	}, nil)
	q.awaitCounts(0, 1)
	got := q.failures()[0]
	if string(got.Payload) != "ef" || got.Attempts != 4 || got.Cause != "row d:\r\nNats-Rollup: all" || got.FailedAt.IsZero() {
		t.Fatalf("got %+v", got)
	}
}

func TestLargestPayloadFailsWithAnEndlessCause(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 2})
	if q.Park(t.Context(), make([]byte, retryqueue.MaxPayload+1), nil) == nil {
		t.Error("an oversized payload was taken")
	}
	q.park(strings.Repeat("x", retryqueue.MaxPayload))
	q.run(func(context.Context, []byte) ([]byte, error) { return nil, errors.New(strings.Repeat("\x00", 1<<20)) }, nil)
	q.awaitCounts(0, 1)
	if got := len(q.failures()[0].Payload); got != retryqueue.MaxPayload {
		t.Fatalf("the failure has %d bytes", got)
	}
}

func TestWaitingPayloadsDoNotHoldUpADueOne(t *testing.T) {
	q := newQueue(t, retryqueue.Config{Workers: 1})
	const waiting = 1100 // over the server's default limit on unacknowledged messages
	slow := openOn(t, q.js, retryqueue.Config{FirstDelay: time.Hour})
	for range waiting {
		slow.park("later")
	}
	q.park("now")
	q.run(func(_ context.Context, payload []byte) ([]byte, error) {
		if string(payload) != "now" {
			t.Error("a payload was tried an hour early")
		}
		return nil, nil
	}, nil)
	q.awaitCounts(waiting, 0)
}

func TestOutageSpendsNoAttempt(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 1, Workers: 1})
	var healthy atomic.Bool
	var looks, calls atomic.Int32
	q.park("p")
	q.run(func(context.Context, []byte) ([]byte, error) {
		if !healthy.Load() {
			t.Error("the handler ran during the outage")
		}
		if calls.Add(1) == 3 {
			return nil, nil
		}
		healthy.Store(false)
		return nil, errRefused
	}, func() bool { looks.Add(1); return healthy.Load() })
	for call := range int32(3) {
		since := looks.Load()
		q.await("the outage to be seen", func() bool { return looks.Load() >= since+3 })
		q.awaitCounts(1, 0)
		healthy.Store(true)
		q.await("an attempt", func() bool { return calls.Load() > call })
	}
	q.awaitCounts(0, 0)
}

// fill parks payloads until the retry stream is full.
func (f fixture) fill() (parked int) {
	for ; ; parked++ {
		if err := f.Park(f.t.Context(), make([]byte, 4000), nil); errors.Is(err, retryqueue.ErrFull) {
			return parked
		} else if err != nil || parked > 100 {
			f.t.Fatalf("after %d payloads: %v", parked, err)
		}
	}
}

func checkFullStreams(t *testing.T, js jetstream.JetStream, replicas int) {
	q := openOn(t, js, retryqueue.Config{Replicas: replicas, MaxBytes: 19_000, MaxAttempts: 3, MaxDelay: 20 * time.Millisecond})
	room := q.fill()
	stop := q.run(refuse, nil)
	q.awaitCounts(0, room) // a full retry stream has not blocked its own retries
	stop()
	if got := q.failures()[0].Attempts; got != 3 {
		t.Errorf("%d attempts, want 3", got)
	}

	q.fill()
	if n, err := q.Replay(t.Context(), nil, false); n != 0 || !errors.Is(err, retryqueue.ErrFull) {
		t.Errorf("a replay into a full stream gave %d, %v", n, err)
	}
	var calls atomic.Int32
	q.run(func(context.Context, []byte) ([]byte, error) { calls.Add(1); return nil, errRefused }, nil)
	q.await("attempts past the limit", func() bool { return int(calls.Load()) > 5*room })
	q.awaitCounts(room, room) // with nowhere to go, nothing was acknowledged
	for _, failure := range q.failures() {
		if err := q.Drop(t.Context(), failure.ID); err != nil {
			t.Fatal(err)
		}
	}
	q.awaitCounts(0, room)
}

func TestFullStreamsLoseNothingAndDoNotDeadlock(t *testing.T) {
	t.Parallel()
	t.Run("single", func(t *testing.T) {
		js, _ := serve(t, t.TempDir())
		checkFullStreams(t, js, 1)
	})
	t.Run("cluster", func(t *testing.T) {
		conn := must(nats.Connect(stacktest.NATS(t).URL))
		t.Cleanup(conn.Close)
		checkFullStreams(t, must(jetstream.New(conn)), 3)
	})
}

func TestNodesShareTheWork(t *testing.T) {
	q := newQueue(t, retryqueue.Config{})
	var tried, done sync.Map
	for range 3 {
		openOn(t, q.js, retryqueue.Config{}).run(func(_ context.Context, payload []byte) ([]byte, error) {
			if _, again := tried.Swap(string(payload), true); !again {
				return nil, errRefused
			}
			done.Store(string(payload), true)
			return nil, nil
		}, nil)
	}
	for i := range 100 {
		q.park(strconv.Itoa(i))
	}
	q.awaitCounts(0, 0)
	for i := range 100 {
		if _, ok := done.Load(strconv.Itoa(i)); !ok {
			t.Fatalf("payload %d was lost", i)
		}
	}
}

func TestPayloadSurvivesAShutdownInTheMiddleOfItsAttempt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	js, stopServer := serve(t, dir)
	q := openOn(t, js, retryqueue.Config{MaxAttempts: 1})
	q.park("p")
	began := make(chan struct{})
	stop := q.run(func(ctx context.Context, _ []byte) ([]byte, error) {
		close(began)
		<-ctx.Done()
		return nil, ctx.Err()
	}, nil)
	<-began
	stop()
	q.awaitCounts(1, 0)
	stopServer()

	js, _ = serve(t, dir)
	q = openOn(t, js, retryqueue.Config{MustExist: true})
	q.awaitCounts(1, 0)
	q.run(accept, nil)
	q.awaitCounts(0, 0)
}

func TestRunOutlivesItsConsumer(t *testing.T) {
	q := newQueue(t, retryqueue.Config{})
	q.run(accept, nil)
	q.park("before")
	q.awaitCounts(0, 0)
	if err := q.js.DeleteConsumer(t.Context(), "TEST_RETRY", "retry"); err != nil {
		t.Fatal(err)
	}
	q.park("after")
	q.awaitCounts(0, 0)
}
