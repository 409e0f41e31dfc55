package cachetest

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

// A schedule delays, reorders and repeats the Puts and Fills of a few users and items.
type schedule struct {
	*rig
	*rand.Rand
	users, items []like.Row
	delayed      []func()
	floor        map[like.Row]uint64 // the highest revision that was put
	pairFloor    map[like.Pair]uint64
}

func randomSchedulesNeverGoBack(r *rig) {
	for seed := range uint64(3) {
		r.Logf("seed %d", seed)
		s := &schedule{rig: r, Rand: rand.New(rand.NewPCG(seed, 0)), floor: map[like.Row]uint64{}, pairFloor: map[like.Pair]uint64{}}
		for i := range 4 {
			s.users = append(s.users, user(fmt.Sprint("u", seed, "-", i)))
			s.items = append(s.items, item(fmt.Sprint("p", seed, "-", i)))
		}
		for range 120 {
			s.step()
			s.check(s.pick(s.users), s.pick(s.items))
		}
	}
}

func (s *schedule) pick(rows []like.Row) like.Row { return rows[s.IntN(len(rows))] }

func (s *schedule) step() {
	u, p := s.pick(s.users), s.pick(s.items)
	switch s.IntN(20) {
	case 0:
		s.forget(s.pick([]like.Row{u, p}))
	case 1:
		s.delay(s.late(s.table.heads(u, p)))
	case 2:
		s.delay(s.late(s.table.edges(u.ID, cache.SomeEdges, p)))
	case 3:
		s.delay(s.late(s.table.allEdges(u.ID)))
	case 4, 5, 6, 7, 8, 9:
		s.delay(s.late(s.table.list(like.List{Row: s.pick([]like.Row{u, p}), Space: space}, 1+s.IntN(4))))
	default:
		s.delay(s.write(s.event(u.ID, p.ID, []string{"like", "love", like.None}[s.IntN(3)])))
	}
}

// delay mostly acts at once. What it holds back it runs later, perhaps more than once.
func (s *schedule) delay(act func()) {
	if s.IntN(4) > 0 {
		act()
		return
	}
	s.delayed = append(s.delayed, act)
	i := s.IntN(len(s.delayed))
	s.delayed[i]()
	if s.IntN(2) == 0 {
		s.delayed = slices.Delete(s.delayed, i, i+1)
	}
}

func (s *schedule) write(e like.Event) func() {
	ticket, rows := s.tier.Ticket(), s.table.fold(e)
	return func() {
		if err := s.tier.Put(s.Context(), ticket, rows, []like.Event{e}); err != nil {
			s.Fatalf("Put: %v", err)
		}
		for _, f := range rows {
			s.floor[f.Row] = max(s.floor[f.Row], f.Head.Revision)
		}
		s.pairFloor[e.Pair] = max(s.pairFloor[e.Pair], rows[0].Head.Revision)
	}
}

// check demands that each hit was true at some revision, and at none below what was put.
func (s *schedule) check(u, p like.Row) {
	rows := []like.Row{u, p}
	view := s.read(cache.Lookup{Rows: rows, Viewer: u.ID, Edges: rows[1:]})
	for i, row := range rows {
		if got := view.Heads[i]; got.Known && (got.Revision < s.floor[row] || !got.Equal(s.table.at(row, got.Revision).head)) {
			s.Fatalf("the head of %q is %+v after revision %d was put", row, got, s.floor[row])
		}
		s.checkTop(like.List{Row: row, Space: space}, 1+s.IntN(3))
	}
	got, held := view.Edges[0], false
	for revision := s.pairFloor[p.Pair("", u.ID)]; revision <= s.table.revision(u); revision++ {
		held = held || got == s.table.at(u, revision).edge(u.ID, p)
	}
	if got.Known && !held {
		s.Fatalf("the edge of %q to %q is %+v, which is older than what was put", u, p, got)
	}
}

func (s *schedule) checkTop(list like.List, n int) {
	got, hit := s.top(list, n)
	if !hit {
		return
	}
	want := s.table.at(list.Row, got.Revision).entries(list)
	if got.Revision < s.floor[list.Row] || !slices.Equal(got.Entries, want[:min(n, len(want))]) || got.Whole && len(want) > n {
		s.Fatalf("the top %d of %q is %+v after revision %d was put, want %+v", n, list, got, s.floor[list.Row], want)
	}
}
