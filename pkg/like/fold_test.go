package like_test

import (
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kudos-kv/kudos/pkg/like"
)

const live = like.FirstLiveVersion

var pair = like.Pair{Space: "posts", Item: "42", User: "ann"}

// TestMain fixes the seed of the properties. -rapid.seed chooses another.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.nofailfile", "true") != nil {
		panic("rapid has renamed its flags")
	}
	os.Exit(m.Run())
}

func event(kind string, version uint64, at like.Micros) like.Event {
	return like.Event{Pair: pair, Edge: like.Edge{Kind: kind, Version: version, At: at}}
}

// A row is a head and its edges.
type row struct {
	like.Row
	head  like.Head
	edges map[like.Pair]like.Edge
}

func fold(r like.Row, fence uint64, events ...like.Event) row {
	folded := row{Row: r, head: like.Head{Fence: fence}, edges: map[like.Pair]like.Edge{}}
	for _, e := range events {
		folded.edges[e.Pair] = folded.head.Fold(r, folded.edges[e.Pair], e)
	}
	return folded
}

// story draws a row, a fence and the row's events, with few values so that they collide.
func story(t *rapid.T) (r like.Row, fence uint64, events []like.Event) {
	r = rapid.SampledFrom([]like.Row{pair.UserRow(), pair.ItemRow()}).Draw(t, "row")
	events = rapid.SliceOf(rapid.Custom(func(t *rapid.T) like.Event {
		p := r.Pair(rapid.SampledFrom([]string{"posts", "films"}).Draw(t, "space"), rapid.SampledFrom([]string{"a", "b"}).Draw(t, "peer"))
		kind, n := rapid.SampledFrom([]string{like.None, "like", "love"}).Draw(t, "kind"), rapid.Uint64Range(0, 5).Draw(t, "n")
		if rapid.Bool().Draw(t, "history") {
			return like.History(p, kind, like.Micros(n*1e6))
		}
		return like.Event{Pair: p, Edge: like.Edge{Kind: kind, Version: live + n, At: like.Micros(100 + n)}}
	})).Draw(t, "events")
	return r, rapid.SampledFrom([]uint64{0, 0, live + 3}).Draw(t, "fence"), events
}

func TestOrderAndRepeatsChangeNoKindVersionOrCount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, fence, events := story(t)
		once, twice := fold(r, fence, events...), fold(r, fence, rapid.Permutation(slices.Concat(events, events)).Draw(t, "order")...)
		for p, edge := range once.edges {
			if other := twice.edges[p]; edge.Compare(other) != 0 {
				t.Fatalf("%v ends as %+v or as %+v", p, edge, other)
			}
		}
		if !once.head.Equal(twice.head) {
			t.Fatalf("the head ends as %+v or as %+v", once.head, twice.head)
		}
	})
}

func TestCountsEqualLiveEdgesAndNothingSurvivesBelowAFence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, fence, events := story(t)
		folded, want := fold(r, fence, events...), map[string]int64{}
		for p, edge := range folded.edges {
			switch {
			case edge.Version < fence || edge.Changed > edge.Version:
				t.Fatalf("%v is %+v under the fence %d", p, edge, fence)
			case edge.Liked() && r.IsUser():
				want[p.Space]++
			case edge.Liked():
				want[edge.Kind]++
			}
		}
		counts := folded.head.Counts
		for i, c := range counts {
			if c.N != want[c.Name] || i > 0 && counts[i-1].Name >= c.Name {
				t.Fatalf("counts are %v, want %v in order", counts, want)
			}
		}
		if len(counts) != len(want) {
			t.Fatalf("counts are %v, want %v", counts, want)
		}
	})
}

func TestUserRowDecidesTimeAndLastChange(t *testing.T) {
	first := event("like", live+1, 10)
	timed := event("like", live+2, 5)
	timed.Timed = true
	for name, c := range map[string]struct {
		events []like.Event
		want   like.Edge
	}{
		"a repeat keeps its place and is no change": {[]like.Event{first, event("like", live+2, 20)}, like.Edge{Kind: "like", Version: live + 2, Changed: live + 1, At: 10}},
		"a new kind keeps its place":                {[]like.Event{first, event("love", live+2, 20)}, like.Edge{Kind: "love", Version: live + 2, Changed: live + 2, At: 10}},
		"a given time moves it":                     {[]like.Event{first, timed}, like.Edge{Kind: "like", Version: live + 2, Changed: live + 2, At: 5}},
		"an unlike is kept, with no time":           {[]like.Event{first, event("", live+2, 20)}, like.Edge{Version: live + 2, Changed: live + 2}},
		"an unlike of nothing is no change":         {[]like.Event{event("", live+2, 20)}, like.Edge{Version: live + 2}},
		"a like after an unlike is new":             {[]like.Event{first, event("", live+2, 0), event("like", live+3, 30)}, like.Edge{Kind: "like", Version: live + 3, Changed: live + 3, At: 30}},
		"live outranks any history":                 {[]like.Event{first, like.History(pair, "", 4e15)}, like.Edge{Kind: "like", Version: live + 1, Changed: live + 1, At: 10}},
		"none wins a tie":                           {[]like.Event{like.History(pair, "", 7000), like.History(pair, "like", 7999)}, like.Edge{Version: 7}},
		"then the first kind by name":               {[]like.Event{like.History(pair, "love", 7000), like.History(pair, "like", 7000)}, like.Edge{Kind: "like", Version: 7, Changed: 7, At: 7000}},
	} {
		if got := fold(pair.UserRow(), 0, c.events...).edges[pair]; got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestLikeThatOvertakesASweepKeepsNothingOfTheErasedOne(t *testing.T) {
	r := fold(pair.UserRow(), 0, event("like", live+1, 10))
	r.head.Raise(like.Fence{Version: live + 2})
	got := r.head.Fold(r.Row, r.edges[pair], event("like", live+3, 30))
	if want := (like.Edge{Kind: "like", Version: live + 3, Changed: live + 3, At: 30}); got != want || r.head.Total() != 1 {
		t.Errorf("got %+v and a total of %d, want %+v and 1", got, r.head.Total(), want)
	}
}

func TestFenceNeverFalls(t *testing.T) {
	var head like.Head
	head.Raise(like.Fence{Version: 9, At: 90})
	head.Raise(like.Fence{Version: 8, At: 80})
	if head.Fence != 9 || head.FencedAt != 90 || !head.Erasing() {
		t.Errorf("got %+v", head)
	}
}
