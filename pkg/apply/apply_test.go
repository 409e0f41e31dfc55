package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

func TestThousandsOfLikesOfOneItemAreOneSwap(t *testing.T) {
	n := newNode(t)
	n.handle(crowd(post, "u", 3000)...)
	if head := n.head(post); head.Revision != 1 || head.Total() != 3000 {
		t.Errorf("got %+v", head)
	}
}

func TestAppliersThatContendForOneItemAllFinish(t *testing.T) {
	const appliers, batches, size = 4, 10, 20
	n := newNode(t)
	var running sync.WaitGroup
	for i := range appliers {
		applier := New(n.Config)
		running.Go(func() {
			for b := range batches {
				if _, err := applier.Handle(t.Context(), like.Envelope{Events: crowd(post, fmt.Sprint(i, "-", b, "-"), size)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	running.Wait()
	n.retryAll()
	if head, tally := n.head(post), n.audit(true); head.Total() != appliers*batches*size || head.Revision != appliers*batches || tally.Differences != 0 {
		t.Errorf("got %+v, and the audit %+v", head, tally)
	}
}

func TestOneBadRowHoldsUpNoOther(t *testing.T) {
	for _, bad := range []like.Row{ann, post} {
		n := newNode(t)
		n.store.refused = map[string]error{rows.Key(bad): errors.New("rejected")}
		stuck, other := event(annsLike, "like", 1), like.Row{Space: "posts", ID: "43"}
		parked, err := n.Handle(t.Context(), like.Envelope{Events: append(crowd(other, "u", 10), stuck)})
		if err != nil || !slices.Equal(parked.Events, []like.Event{stuck}) || n.head(other).Total() != 10 || len(n.changes) != 10 {
			t.Fatalf("parked %+v, %v, with %d changes", parked, err, len(n.changes))
		}
		if left, err := n.Retry(t.Context(), n.parked[0]); err == nil || !slices.Equal(left, n.parked[0]) {
			t.Errorf("a failed retry left %q, %v", left, err)
		}
		n.store.refused = nil
		if n.retryAll(); n.head(ann).Total() != 1 || n.head(post).Total() != 1 || len(n.changes) != 11 {
			t.Errorf("after the retry: %+v, %+v, %d changes", n.head(ann), n.head(post), len(n.changes))
		}
	}
}

func TestBatchStaysInTheLogWhileTheStoreIsDown(t *testing.T) {
	n := newNode(t)
	n.store.refused = map[string]error{rows.Key(ann): store.ErrUnavailable}
	n.Probe = func(context.Context) error { return store.ErrUnavailable }
	if _, err := n.Handle(t.Context(), like.Envelope{Events: crowd(ann, "i", 1)}); !errors.Is(err, store.ErrUnavailable) || len(n.parked) > 0 {
		t.Errorf("got %v, with %d parked", err, len(n.parked))
	}
}

func TestRepeatsAndHistoryPublishNothing(t *testing.T) {
	n := newNode(t)
	n.handle(event(annsLike, "like", 1))
	n.handle(event(annsLike, "like", 2), like.History(post.Pair("", "bob"), "like", 1e6))
	if len(n.changes) != 1 || n.changes[0].Version != live+1 {
		t.Errorf("got %+v", n.changes)
	}
}

func TestLongSweepTakesTurnsAndSparesLaterLikes(t *testing.T) {
	n := newNode(t)
	n.Table = rows.New(new(storetest.Memory), n.Metrics) // so that its rests take no time
	synctest.Test(t, func(t *testing.T) {
		n.t = t
		n.handle(crowd(ann, "i", sweepPage*sweepTurn+1)...)
		n.erase(ann, 2)
		n.handle(event(annsLike, "like", 3))
		if turns, head := n.sweepAll(), n.head(ann); turns != 2 || head.Total() != 1 || head.Erasing() || n.head(post).Total() != 1 {
			t.Errorf("got %+v after %d turns", head, turns)
		}
	})
}

// The bytes of format 1 are in users' queues. To change them, raise like.Format and keep reading these.
const storedSweep = "\x01\xac\x02\x05posts\x0242\x05eann\x00"

func TestFormat1NeverChanges(t *testing.T) {
	want := sweep{row: post, fence: 300, from: "eann\x00"}
	if got, err := decodeSweep([]byte(storedSweep)); err != nil || got != want || string(want.encode()) != storedSweep {
		t.Errorf("read %+v, %v, and wrote %q", got, err, want.encode())
	}
}

func FuzzSweep(f *testing.F) {
	f.Add([]byte(storedSweep))
	f.Fuzz(func(t *testing.T, task []byte) {
		if first, err := decodeSweep(task); err == nil {
			if second, err := decodeSweep(first.encode()); err != nil || first != second {
				t.Errorf("%+v came back as %+v, %v", first, second, err)
			}
		}
	})
}

func TestAnErasureThatALaterOneOvertookStillReachesTheFeed(t *testing.T) {
	n := newNode(t)
	n.handle(event(annsLike, "like", 1))
	n.erase(ann, 2)
	n.sweeps = nil // its swap landed, and it was parked before its sweep was queued
	n.handle(like.History(annsLike, "like", 1e6))
	n.erase(ann, 3)
	n.sweepAll()
	n.erase(ann, 2)
	n.sweepAll()
	if last := n.changes[len(n.changes)-1]; last.Liked() {
		t.Errorf("the feed ends with %+v", last)
	}
}
