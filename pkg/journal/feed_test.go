package journal

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

func every(like.Event) bool { return true }

func TestPagesOfTheFeedCrossMessages(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	feed := must(OpenFeed(t.Context(), conn, time.Hour, 1<<20))(t)
	want := likes("u", "a", "b", "c", "d", "e", "f", "g")
	for part := range slices.Chunk(want, 3) {
		if err := feed.Publish(t.Context(), part); err != nil {
			t.Fatal(err)
		}
	}
	var got []like.Event
	var at Position
	for atEnd := false; !atEnd; {
		var page []like.Event
		var err error
		if page, at, atEnd, err = feed.Read(t.Context(), at, 2, every); err != nil || len(page) > 2 {
			t.Fatal(page, err)
		}
		got = append(got, page...)
	}
	if end := must(feed.End(t.Context()))(t); !slices.Equal(got, want) || at != end {
		t.Errorf("read %v up to %v; the end is %v", got, at, end)
	}
}

func TestASearchForARareChangeGoesInBoundedSteps(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	feed := must(OpenFeed(t.Context(), conn, time.Hour, 64<<20))(t)
	for _, part := range [][]like.Event{slices.Repeat(likes("u", "common"), maxSifted), likes("u", "rare")} {
		if err := feed.Publish(t.Context(), part); err != nil {
			t.Fatal(err)
		}
	}
	var at Position
	for found := range 2 {
		page, next, atEnd, err := feed.Read(t.Context(), at, 10, func(e like.Event) bool { return e.Item == "rare" })
		if at = next; err != nil || len(page) != found || atEnd != (found == 1) {
			t.Fatalf("page %d is %v, at the end: %v, %v", found, page, atEnd, err)
		}
	}
}

// An empty page that leaves the position where it was would tell a consumer that it has seen everything.
func TestAReadThatGetsNoTurnIsAnErrorAndNotTheEndOfTheFeed(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	feed := must(OpenFeed(t.Context(), conn, time.Hour, 1<<20))(t)
	if err := errors.Join(feed.Publish(t.Context(), likes("u", "p")), feed.readers.Acquire(t.Context(), maxReaders)); err != nil {
		t.Fatal(err)
	}
	if page, _, _, err := feed.Read(t.Context(), Position{}, 10, every); err == nil {
		t.Errorf("got %v and no error", page)
	}
}

func TestAFullFeedDropsItsOldestAndExpiresTheirCursors(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	feed := must(OpenFeed(t.Context(), conn, time.Hour, 4<<10))(t)
	start := must(feed.End(t.Context()))(t)
	for n := range 50 {
		if err := feed.Publish(t.Context(), likes(strings.Repeat("u", 200), fmt.Sprint(n))); err != nil {
			t.Fatal(err)
		}
	}
	if _, _, _, err := feed.Read(t.Context(), start, 10, every); !errors.Is(err, ErrExpired) {
		t.Errorf("from a dropped change: %v", err)
	}
	if kept, _, _, err := feed.Read(t.Context(), Position{}, 100, every); err != nil || kept[len(kept)-1].Item != "49" {
		t.Errorf("from the oldest: %d changes, %v", len(kept), err)
	}
}

func TestTheBoardTakesAValueOnlyAtTheRevisionThatWasRead(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	board := must(OpenBoard(t.Context(), conn))(t)
	if !must(board.Set(t.Context(), "k", []byte("1"), 0))(t) || must(board.Set(t.Context(), "k", []byte("2"), 0))(t) {
		t.Fatal("exactly the first write to a new key must win")
	}
	value, revision, err := board.Get(t.Context(), "k")
	if string(value) != "1" || err != nil || !must(board.Set(t.Context(), "k", []byte("3"), revision))(t) {
		t.Errorf("got %q at %d: %v", value, revision, err)
	}
}
