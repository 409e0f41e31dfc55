package migrate

import (
	"fmt"
	"testing"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

func TestPartitionsStaySmallAndKeepEachPairTogether(t *testing.T) {
	const pairs, repeats, maxBytes = 1500, 200, 1000
	parts := newPartitions()
	defer parts.close()
	for i := range 2*pairs + repeats {
		p := like.Pair{Space: "posts", Item: "p", User: fmt.Sprint(min(i, 2*pairs) % pairs)}
		if err := parts.add(record{inKudos, layout.Like{Pair: p, Kind: "like", At: like.Micros(i)}}); err != nil {
			t.Fatal(err)
		}
	}
	home, records := map[like.Pair]*spill{}, 0
	err := parts.drain(maxBytes, 0, func(part *spill) error {
		before := len(home)
		err := part.each(func(r record) error {
			if first, seen := home[r.Pair]; seen && first != part {
				t.Errorf("%v is in two files", r.Pair)
			}
			home[r.Pair] = part
			records++
			return nil
		})
		if held := len(home) - before; held > maxBytes/recordHeaderBytes {
			t.Errorf("a file has %d pairs", held)
		}
		return err
	})
	if err != nil || len(home) != pairs || records != 2*pairs+repeats {
		t.Fatalf("got %d records of %d pairs, %v", records, len(home), err)
	}
}
