package redis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

const benchItems, benchUsers = 100_000, 20_000

// randomLikes draws items log-uniformly, as the feed load does.
func randomLikes(d *deployment, n int) (events []like.Event, rows []like.Folded) {
	for range n {
		e := d.like(fmt.Sprint("u", rand.N(benchUsers)))
		e.Item, e.At = fmt.Sprint("p", int(math.Pow(benchItems, rand.Float64()))), like.Micros(e.Version)
		revision, moves := e.Version-1_800_000_000_000_000, []like.Move{{Pair: e.Pair, New: e.Edge}}
		for row, name := range map[like.Row]string{e.UserRow(): e.Space, e.ItemRow(): e.Kind} {
			head := like.Head{Revision: revision, Counts: []like.Count{{Name: name, N: 1}}}
			rows = append(rows, like.Folded{Row: row, From: revision - 1, Head: head, Moves: moves})
		}
		events = append(events, e)
	}
	return events, rows
}

func benchNode(b *testing.B) (*deployment, server, node) {
	d, s := deploy(b), plainSite(b)
	r := s.single()
	return d, r, d.node(patient(s.url("", r.Addr)))
}

// meter reports the processor time that Redis spends on each of some units, from now on.
func meter(b *testing.B, r server, unit string) (report func(units int)) {
	cpu := func() (seconds float64) {
		info := r.admin.InfoMap(b.Context(), "cpu")
		var system, user float64
		_, _ = fmt.Sscan(info.Item("CPU", "used_cpu_sys")+" "+info.Item("CPU", "used_cpu_user"), &system, &user)
		return system + user
	}
	before := cpu()
	b.ReportAllocs()
	b.ResetTimer()
	return func(units int) { b.ReportMetric((cpu()-before)*1e6/float64(units), "redis-µs/"+unit) }
}

func BenchmarkFeed(b *testing.B) {
	d, r, n := benchNode(b)
	events, rows := randomLikes(d, 50_000)
	if err := n.Put(b.Context(), n.Ticket(), rows, nil); err != nil {
		b.Fatal(err)
	}
	var feeds []cache.Lookup
	for i := 0; i < len(events); i += 20 {
		q := cache.Lookup{Viewer: events[i].User}
		for _, e := range events[i : i+20] {
			q.Rows = append(q.Rows, e.ItemRow())
		}
		q.Edges = q.Rows
		feeds = append(feeds, q)
	}
	b.SetParallelism(32)
	report := meter(b, r, "feed")
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			if !n.Read(b.Context(), feeds[rand.N(len(feeds))]).Heads[0].Known {
				b.Error("a read missed")
			}
		}
	})
	report(b.N)
}

func BenchmarkRecordAndPutOf500Likes(b *testing.B) {
	const size = 500
	d, r, n := benchNode(b)
	report := meter(b, r, "like")
	for b.Loop() {
		events, rows := randomLikes(d, size)
		n.Record(b.Context(), events)
		if err := n.Put(b.Context(), n.Ticket(), rows, events); err != nil {
			b.Fatal(err)
		}
	}
	report(b.N * size)
}
