package retryqueue_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/retryqueue"
)

func TestOpenRefusesAMissingOrUnsafeStream(t *testing.T) {
	q := newQueue(t, retryqueue.Config{})
	safe := must(q.js.Stream(t.Context(), "TEST_FAILED")).CachedInfo().Config
	for fix, spoil := range map[string]func(*jetstream.StreamConfig){
		"discard new": func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"no max_age":  func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
	} {
		config := safe
		spoil(&config)
		must(q.js.UpdateStream(t.Context(), config))
		if _, err := retryqueue.Open(t.Context(), q.js, retryqueue.Config{Name: "TEST"}); err == nil || !strings.Contains(err.Error(), fix) {
			t.Errorf("got %v, want an error that says %q", err, fix)
		}
	}
	if err := q.js.DeleteStream(t.Context(), "TEST_FAILED"); err != nil {
		t.Fatal(err)
	}
	if _, err := retryqueue.Open(t.Context(), q.js, retryqueue.Config{Name: "TEST", MustExist: true}); !errors.Is(err, retryqueue.ErrMissing) {
		t.Errorf("got %v, want ErrMissing", err)
	}
}

// meddler calls before ahead of each look at a stream's state.
type meddler struct {
	jetstream.JetStream
	before func(stream string)
}

func (m *meddler) Stream(ctx context.Context, name string) (jetstream.Stream, error) {
	if m.before != nil {
		m.before(name)
	}
	return m.JetStream.Stream(ctx, name)
}

// dodging returns a view of a queue whose one payload, for a few looks, has always just left the
// stream that is looked at.
func dodging(t *testing.T, dodges int) fixture {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 1})
	q.fail("p")
	js := &meddler{JetStream: q.js}
	view := openOn(t, js, retryqueue.Config{})
	js.before = func(stream string) {
		switch dodges--; {
		case dodges < 0:
		case stream == "TEST_FAILED":
			must(q.Replay(t.Context(), nil, false))
		default:
			defer q.run(refuse, nil)()
			q.awaitCounts(0, 1)
		}
	}
	return view
}

func TestCountsSeeAPayloadThatKeepsMoving(t *testing.T) {
	if retrying, failed, err := dodging(t, 3).Counts(t.Context()); retrying+failed == 0 || err != nil {
		t.Fatalf("got %d, %d, %v", retrying, failed, err)
	}
}

func TestEachVisitsAPayloadThatKeepsMoving(t *testing.T) {
	var got string
	err := dodging(t, 6).Each(t.Context(), func(payload []byte) error { got = string(payload); return nil })
	if got != "p" || err != nil {
		t.Fatalf("visited %q, %v", got, err)
	}
}

func TestEachVisitsBothStreamsAndStopsAtAnError(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 1})
	q.fail("failed")
	q.park("retrying")
	var got []string
	err := q.Each(t.Context(), func(payload []byte) error { got = append(got, string(payload)); return nil })
	if strings.Join(got, " ") != "retrying failed" || err != nil {
		t.Errorf("visited %q, %v", got, err)
	}
	if err := q.Each(t.Context(), func([]byte) error { return errRefused }); !errors.Is(err, errRefused) {
		t.Errorf("got %v", err)
	}
}
