package retryqueue_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/retryqueue"
)

func startsWithA(f retryqueue.Failure) bool { return f.Payload[0] == 'a' }

func TestFailuresArePagedFilteredAndDropped(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 1})
	q.fail("a1", "b1", "a2", "a3", "b2", "a4")
	all := q.failures()
	dropped := all[slices.IndexFunc(all, func(f retryqueue.Failure) bool { return string(f.Payload) == "a2" })].ID
	if err := q.Drop(t.Context(), dropped); err != nil {
		t.Fatal(err)
	}
	for _, id := range []uint64{dropped, 0, 99, math.MaxUint64} {
		if err := q.Drop(t.Context(), id); !errors.Is(err, retryqueue.ErrNotFound) {
			t.Errorf("dropping %d gave %v", id, err)
		}
	}
	var got []string
	for after, more := uint64(0), true; more; more = after != 0 {
		page, next, err := q.Failures(t.Context(), after, 2, startsWithA)
		if err != nil || len(page) > 2 {
			t.Fatalf("a page of %d, %v", len(page), err)
		}
		for _, f := range page {
			got = append(got, string(f.Payload))
		}
		after = next
	}
	if slices.Sort(got); !slices.Equal(got, []string{"a1", "a3", "a4"}) {
		t.Fatalf("got %v", got)
	}
	if page, next, err := q.Failures(t.Context(), math.MaxUint64, 2, nil); len(page) != 0 || next != 0 || err != nil {
		t.Fatalf("past the end: %v, %d, %v", page, next, err)
	}
}

func TestPageOfLargeFailuresIsCutShort(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 1})
	q.fail(slices.Repeat([]string{strings.Repeat("x", retryqueue.MaxPayload)}, 8)...)
	if page, next, err := q.Failures(t.Context(), 0, 100, nil); len(page) != 6 || next != page[5].ID || err != nil {
		t.Fatalf("a page of %d, next %d, %v", len(page), next, err)
	}
}

func TestReplayMovesWhatMatchesAndADryRunNothing(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 2})
	q.fail("a1", "b1", "a2")
	for _, step := range []struct {
		dryRun                  bool
		moved, retrying, failed int
	}{{true, 2, 0, 3}, {false, 2, 2, 1}, {false, 0, 2, 1}} {
		if n := must(q.Replay(t.Context(), startsWithA, step.dryRun)); n != step.moved {
			t.Fatalf("%+v: moved %d", step, n)
		}
		q.awaitCounts(step.retrying, step.failed)
	}
	q.run(refuse, nil)
	q.awaitCounts(0, 3)
	if got := q.failures()[2].Attempts; got != 4 {
		t.Errorf("%d attempts after a replay, want two full rounds", got)
	}
	slowly := func(retryqueue.Failure) bool { q.awaitCounts(0, 3); return true }
	if n := must(q.Replay(t.Context(), slowly, false)); n != 3 {
		t.Errorf("moved %d: what failed again during the replay was moved again", n)
	}
}

func TestFailuresAreRedrivenABoundedNumberOfTimesAndOnlyWhileHealthy(t *testing.T) {
	q := newQueue(t, retryqueue.Config{MaxAttempts: 2})
	q.fail("p")
	var healthy atomic.Bool
	for range 2 {
		node := openOn(t, q.js, retryqueue.Config{MaxAttempts: 2, MaxRedrives: 2, RedriveAfter: 20 * time.Millisecond})
		node.run(refuse, healthy.Load)
	}
	time.Sleep(100 * time.Millisecond)
	if got := q.failures(); len(got) != 1 || got[0].ID != 1 {
		t.Fatalf("during an outage the failure became %+v", got)
	}
	healthy.Store(true)
	spent := func() bool { got := q.failures(); return len(got) == 1 && got[0].Attempts == 6 && got[0].ID == 3 }
	q.await("three rounds of attempts", spent)
	if time.Sleep(100 * time.Millisecond); !spent() {
		t.Fatalf("after its last re-drive the failure became %+v", q.failures())
	}
}
