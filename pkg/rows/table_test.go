package rows

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

var (
	ann  = like.Row{ID: "ann"}
	post = like.Row{Space: "posts", ID: "42"}
)

func newTable() *Table { return New(new(storetest.Memory), metrics.New()) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func liked(row like.Row, space, peer string, at like.Micros) like.Event {
	return like.Restate(row.Pair(space, peer), like.Edge{Kind: "like", Version: 5, Changed: 5, At: at})
}

// put folds events, each of another pair, into one row.
func put(t testing.TB, table *Table, row like.Row, events ...like.Event) error {
	jobs := []Job{NewJob(row)}
	for _, e := range events {
		jobs[0].Moves = append(jobs[0].Moves, like.Move{Pair: e.Pair})
	}
	table.Update(t.Context(), jobs, func(_ int, row *like.Folded) {
		for i, m := range row.Moves {
			row.Moves[i].New = row.Head.Fold(row.Row, m.Old, events[i])
		}
	})
	return jobs[0].Err
}

func crowd(row like.Row, n int) (events []like.Event) {
	for i := range n {
		events = append(events, liked(row, "posts", fmt.Sprintf("p%05d", i), like.Micros(i/3)))
	}
	return events
}

func TestEveryWindowOfAListIsExactPageAfterPage(t *testing.T) {
	table := newTable()
	for _, row := range []like.Row{ann, post} {
		events := append(crowd(row, 12), liked(row, "posts", "p00004x", 1), liked(row, "posts", "p", 1))
		must(t, put(t, table, row, events...))
		must(t, put(t, table, ann, liked(ann, "post", "near", 2), liked(ann, "posts2", "near", 2)))
		for bounds := range like.Micros(25) {
			window := Window{Since: bounds / 5, Until: bounds % 5}
			var want, got []like.Entry
			for _, e := range events {
				entry := like.Entry{Peer: row.Peer(e.Pair), Kind: e.Kind, At: e.At}
				inside := window == Window{} || e.At != 0 && e.At >= window.Since && (window.Until == 0 || e.At < window.Until)
				if inside {
					want = append(want, entry)
				}
				if window.Holds(entry) != inside {
					t.Errorf("%+v holds %+v: want %t", window, entry, inside)
				}
			}
			slices.SortFunc(want, like.Entry.Compare)
			for range events {
				page, err := table.List(t.Context(), like.List{Row: row, Space: "posts"}, window, 2)
				must(t, err)
				if got = append(got, page...); len(page) > 0 {
					window.After = &page[len(page)-1]
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%v from %d until %d:\ngot  %v\nwant %v", row, window.Since, window.Until, got, want)
			}
		}
	}
}

func TestListFollowsUnlikesNewKindsAndNewTimes(t *testing.T) {
	table := newTable()
	must(t, put(t, table, post, liked(post, "", "a", 1), liked(post, "", "b", 2), liked(post, "", "c", 3)))
	must(t, put(t, table, post,
		like.Restate(post.Pair("", "a"), like.Edge{Kind: "like", Version: 6, At: 9}),
		like.Restate(post.Pair("", "b"), like.Edge{Version: 6}),
		like.Restate(post.Pair("", "c"), like.Edge{Kind: "love", Version: 6, At: 3})))
	got, err := table.List(t.Context(), like.List{Row: post, Space: "posts"}, Window{}, 10)
	if want := []like.Entry{{Peer: "a", Kind: "like", At: 9}, {Peer: "c", Kind: "love", At: 3}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
}

func TestScanVisitsEverythingOnceAcrossPageBorders(t *testing.T) {
	table, sizes := newTable(), map[like.Row]int{}
	for _, n := range []int{firstColumns/2 - 1, firstColumns / 2, firstColumns - 2, firstColumns - 1, firstColumns, firstColumns + pageColumns - 1} {
		sizes[like.Row{ID: fmt.Sprint("wide", n)}], sizes[like.Row{Space: "posts", ID: fmt.Sprint("wide", n)}] = n, n
	}
	for i := range scanRows {
		sizes[like.Row{ID: fmt.Sprint(i)}] = 1
	}
	for row, n := range sizes {
		must(t, put(t, table, row, crowd(row, n)...))
	}
	_, err := table.Relabel(t.Context(), Label{Store: "s"})
	must(t, err)
	type seen struct{ firsts, lasts, edges, times int }
	for _, parts := range [][2]Part{{WithTimes, WithTimes}, {WithEdges, HeadOnly}, {WithEdges, ""}} {
		got := map[like.Row]seen{}
		must(t, table.Scan(t.Context(), parts[0], parts[1], func(page Page) error {
			s := got[page.Row]
			got[page.Row] = seen{s.firsts + one(page.First), s.lasts + one(page.Next == ""), s.edges + len(page.Edges), s.times + len(page.Times)}
			if page.Head.Revision != 1 || page.Head.Total() != int64(sizes[page.Row]) || sizes[page.Row] == 0 {
				t.Errorf("a page of %v has the head %+v", page.Row, page.Head)
			}
			return nil
		}))
		for row, n := range sizes {
			part := parts[one(!row.IsUser())]
			if want := (seen{one(part != ""), one(part != ""), n * one(part >= WithEdges), n * one(part == WithTimes)}); got[row] != want {
				t.Errorf("part %q of %v: got %+v, want %+v", part, row, got[row], want)
			}
		}
	}
}

func one(if1 bool) int {
	if if1 {
		return 1
	}
	return 0
}

func TestScanNamesTheRowThatIsDamaged(t *testing.T) {
	table := newTable()
	table.store.Swap(t.Context(), []store.Change{{Key: Key(post), Columns: []store.Column{{Name: "eann", Value: []byte{0xff}}}}})
	err := table.Scan(t.Context(), WithTimes, WithTimes, func(Page) error { return nil })
	if !errors.Is(err, like.ErrDamaged) || !strings.Contains(err.Error(), `posts "42"`) {
		t.Errorf("got %v", err)
	}
}

func TestRepeatLeavesTheRevisionAlone(t *testing.T) {
	table, jobs := newTable(), []Job{NewJob(ann)}
	for range 2 {
		must(t, put(t, table, ann, crowd(ann, 3)...))
	}
	if table.Read(t.Context(), jobs); jobs[0].Head.Revision != 1 || jobs[0].Head.Total() != 3 {
		t.Errorf("got %+v", jobs[0])
	}
}

// outbid is a store in which somebody else always swaps first.
type outbid struct{ storetest.Memory }

func (s *outbid) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	s.Memory.Swap(ctx, []store.Change{{Key: changes[0].Key, Revision: changes[0].Revision}})
	return s.Memory.Swap(ctx, changes)
}

func TestUpdateGivesUpOnARowThatItAlwaysLoses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if err := put(t, New(new(outbid), metrics.New()), ann, crowd(ann, 1)...); !errors.Is(err, store.ErrUnavailable) {
			t.Errorf("got %v", err)
		}
	})
}

func TestLabelIsSwappedAndANewerOneRefused(t *testing.T) {
	table, ctx := newTable(), t.Context()
	for _, want := range []bool{true, false} {
		if won, err := table.Relabel(ctx, Label{Store: "s"}); err != nil || won != want {
			t.Fatalf("won %t, %v, want %t", won, err, want)
		}
	}
	if empty, err := table.Empty(ctx); err != nil || !empty {
		t.Errorf("a store with only a label: empty is %t, %v", empty, err)
	}
	table.store.Swap(ctx, []store.Change{{Key: labelKey, Revision: 1, Columns: []store.Column{{Name: headName, Value: []byte(`{"format":2}`)}}}})
	if _, err := table.Label(ctx); !errors.Is(err, like.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}
