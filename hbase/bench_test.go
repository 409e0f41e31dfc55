package hbase

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
	"github.com/kudos-kv/kudos/pkg/store"
)

// openForSpeed starts an HBase of its own, with the JVM's optimizing compiler on.
func openForSpeed(b *testing.B) *Store {
	stacktest.Need(b, "java", "apt-get install openjdk-17-jre-headless")
	h, err := stack.StartHBase(b.Context(), b.TempDir(), stack.HBaseOptions{})
	must(b, err)
	b.Cleanup(h.Kill)
	return openWith(b, Config{Quorum: h.Addr})
}

func hashed(id string) string {
	return string(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE([]byte(id)))) + id
}

// addEdges reads and swaps rows as an applier does.
func addEdges(b *testing.B, s *Store, peers map[string][]string) {
	var queries []store.Query
	var changes []store.Change
	for id, peers := range peers {
		query, change := store.Query{Key: hashed(id), Names: []string{"h"}}, put(hashed(id), 0, "h", "a row's head")
		for _, peer := range peers {
			query.Names = append(query.Names, "e"+peer)
			change.Columns = append(change.Columns, store.Column{Name: "e" + peer, Value: make([]byte, 20)},
				store.Column{Name: fmt.Sprint("t", rand.Uint32(), peer), Value: []byte{1}})
		}
		queries, changes = append(queries, query), append(changes, change)
	}
	for i, row := range s.Read(b.Context(), queries) {
		must(b, row.Err)
		changes[i].Revision = row.Revision
	}
	mustSwap(b, s, changes...)
}

func BenchmarkStore(b *testing.B) {
	const likes = 4000
	s := openForSpeed(b)
	spread := func() {
		users, items := map[string][]string{}, map[string][]string{}
		for range likes {
			user, item := fmt.Sprint("u", rand.IntN(1e6)), fmt.Sprint("i", int(math.Pow(1e6, rand.Float64())))
			users[user], items[item] = append(users[user], item), append(items[item], user)
		}
		addEdges(b, s, users)
		addEdges(b, s, items)
	}
	for range 30 { // warms the JVM
		spread()
	}
	b.Run("Likes", func(b *testing.B) {
		for b.Loop() {
			spread()
		}
		b.ReportMetric(float64(b.N*likes)/b.Elapsed().Seconds(), "likes/s")
	})
	b.Run("OneRow", func(b *testing.B) {
		for b.Loop() {
			users := make([]string, likes)
			for i := range users {
				users[i] = fmt.Sprint("u", rand.Uint64())
			}
			addEdges(b, s, map[string][]string{"viral": users})
		}
		b.ReportMetric(float64(b.N*likes)/b.Elapsed().Seconds(), "likes/s")
	})
	b.Run("PageOfThatRow", func(b *testing.B) {
		for b.Loop() {
			span := store.Span{Key: hashed("viral"), From: fmt.Sprint("t", rand.Uint32()), To: "u", Limit: 50}
			must(b, s.Range(b.Context(), []store.Span{span})[0].Err)
		}
	})
}
