package service

import (
	"testing"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
)

var likers = like.List{Row: like.Row{Space: "posts", ID: "p"}, Space: "posts"}

func TestACursorOpensOnlyItsOwnList(t *testing.T) {
	entry := like.Entry{Peer: "u", At: 1_700_000_000_000_001}
	cursor := listCursor(likers, entry)
	if got, err := decodeListCursor(likers, cursor); err != nil || *got != entry {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := decodeListCursor(like.List{Row: like.Row{ID: "p"}, Space: "posts"}, cursor); err == nil {
		t.Error("an item's cursor opened a user's list")
	}
	if _, err := decodeFeedCursor(cursor); err == nil {
		t.Error("a list's cursor opened the feed")
	}
}

func FuzzCursor(f *testing.F) {
	f.Add(listCursor(likers, like.Entry{Peer: "u", At: 5}))
	f.Add(feedCursor(journal.Position{Sequence: 7, Index: 3}))
	f.Add("AAAAAAAAAAAA")
	f.Fuzz(func(t *testing.T, cursor string) {
		if entry, err := decodeListCursor(likers, cursor); err == nil {
			if again, err := decodeListCursor(likers, listCursor(likers, *entry)); err != nil || *again != *entry {
				t.Errorf("%v came back as %v, %v", entry, again, err)
			}
		}
		if position, err := decodeFeedCursor(cursor); err == nil {
			if again, err := decodeFeedCursor(feedCursor(position)); err != nil || again != position {
				t.Errorf("%v came back as %v, %v", position, again, err)
			}
		}
	})
}
