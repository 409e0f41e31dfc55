package storetest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/store"
)

const longest = 1 << 10 // key or name

// awkwardNames are prefixes of each other, and hold the bytes that encodings use as separators.
var awkwardNames = []string{
	"a", "a\x00", "a\x00\x00", "a\x00\x01", "a\x00\xff", "a\x00a", "a\x01", "a\xff", "a\xff\x00", "aa", "a,a", "a:", "b",
	"\x01", "\x01\x00", "\x7f", "\x80", "\xff", "\xff\x00", "\xff\xff", "é👍",
	strings.Repeat("a", longest), strings.Repeat("\xff", longest),
}

// awkwardKeys may also start with a zero byte.
var awkwardKeys = append([]string{"\x00", "\x00\x00", "\x00\x01", "\x00\xff", strings.Repeat("\x00", longest)}, awkwardNames...)

// spreadKey lands in every part of the key space.
func spreadKey(i int) string { return fmt.Sprintf("%srow%d", []byte{byte(i * 101), byte(i >> 8)}, i) }

func unwrittenRow(s *subject) {
	s.read()
	s.span()
	s.swap()
	s.read(query("row"), query("other", "a", "b"))
	s.span(store.Span{Key: "row", Limit: 1}, store.Span{Key: "other", From: "a", To: "b", Limit: 10})
	s.keys("", 10)
}

func eachSwapAddsOne(s *subject) {
	for i := range 300 { // past what one byte holds
		s.write("row", put("n", fmt.Sprint(i)))
		s.read(query("row", "n"))
	}
	s.write("row")
	s.write("bare")
	s.read(query("row"), query("bare", "n"))
	s.span(store.Span{Key: "bare", Limit: 1}, store.Span{Key: "row", Limit: 1})
	s.keys("", 10)
}

func wrongRevision(s *subject) {
	try := func(revisions ...uint64) {
		for _, revision := range revisions {
			s.swap(store.Change{Key: "row", Revision: revision, Columns: []store.Column{del("a"), put("b", "lost")}})
			s.read(query("row", "a", "b"))
			s.keys("", 10)
		}
	}
	try(1, 2)
	s.write("row", put("a", "1"))
	s.write("row", put("a", "2"))
	try(0, 1, 3, 2+1<<8, 2+1<<32)
}

func deleteThenPut(s *subject) {
	for _, columns := range [][]store.Column{
		{del("a")},
		{put("a", "1"), put("ab", "1"), put("b", "1")},
		{put("a", "2")},
		{del("a")}, // and no older value shows through
		{put("a", "3"), del("b")},
		{del("a"), del("ab"), del("never")},
		{put("b", "4")},
		{del("b")},
	} {
		s.write("row", columns...)
		s.read(query("row", "b", "never", "a", "ab"))
		s.page("row", 2)
	}
	s.keys("", 10) // an emptied row is still a row
}

func manyRows(s *subject) {
	const rows = 1500
	var changes []store.Change
	var queries []store.Query
	var spans []store.Span
	for i := range rows {
		key := spreadKey(i)
		change := store.Change{Key: key, Columns: []store.Column{put("n", key), put(fmt.Sprint("c", i%5), "x")}}
		if i%3 == 0 {
			change.Revision = 1 // loses, among winners
		}
		changes = append(changes, change)
		queries = append(queries, query(key, "n", "c0", "c1"))
		spans = append(spans, store.Span{Key: key, Limit: 1 + i%3})
	}
	for range 2 {
		s.swap(changes...)
		// Only Swap asks that a call name a row once.
		s.read(append(queries, query(spreadKey(1), "c1"))...)
		s.span(append(spans, store.Span{Key: spreadKey(1), From: "d", Limit: 5})...)
		slices.Reverse(changes)
		changes[0].Revision = 1
	}
}

func anyBytes(s *subject) {
	for i, key := range awkwardKeys {
		s.read(query(key, awkwardNames...)) // nothing leaks in from its neighbours
		var columns []store.Column
		for j, name := range awkwardNames {
			if (i+j)%4 != 0 {
				columns = append(columns, put(name, fmt.Sprint("\x00", i, j, "\xff")))
			}
		}
		s.write(key, columns...)
	}
	s.write("a", put("zero", "\x00"), put("large", strings.Repeat("v", 100<<10)), del("a\x00"))
	for _, key := range awkwardKeys {
		s.read(query(key, append([]string{"zero", "large"}, awkwardNames...)...))
		s.page(key, 7)
		s.keys(key, 100)
	}
	s.keys("", 1)
}

func spanBounds(s *subject) {
	var columns []store.Column
	for i := 0; i < len(awkwardNames); i += 2 {
		columns = append(columns, put(awkwardNames[i], fmt.Sprint(i)))
	}
	for _, key := range []string{"ro", "row", "row\x00"} {
		s.write(key, columns...)
	}
	bounds := append([]string{""}, awkwardNames...)
	for _, limit := range []int{1, 3, math.MaxInt32} {
		var spans []store.Span
		for _, from := range bounds {
			for _, to := range bounds {
				spans = append(spans, store.Span{Key: "row", From: from, To: to, Limit: limit})
			}
		}
		s.span(spans...)
	}
}

func growAndShrink(s *subject) {
	const most = 5000
	name := func(i int) string { return fmt.Sprintf("c%05d", i*7919%most) } // each once, out of order
	var all []string
	for i := range most {
		all = append(all, name(i))
	}
	size := 0
	for _, target := range []int{1, 2, 5, 9, 17, 33, 70, 150, 600, most, 1200, 40, 3, 0, 2, 300, 1} {
		var columns []store.Column
		for i := min(size, target); i < max(size, target); i++ {
			if target > size {
				columns = append(columns, put(name(i), fmt.Sprint("value ", i, " of ", target)))
			} else {
				columns = append(columns, del(name(i)))
			}
		}
		s.write("row", append(columns, put("a-size", fmt.Sprint(target)))...)
		s.read(query("row", all[:min(most, max(size, target)+1)]...), query("row", "a-size"))
		s.page("row", 1+target/4)
		s.span(store.Span{Key: "row", From: "c02", To: "c03", Limit: 100})
		size = target
	}
}

func listKeys(s *subject) {
	s.write("\xff\xff last") // beyond a long stretch with no rows
	s.keys("", 5)
	var changes []store.Change
	for i := range 200 {
		changes = append(changes, store.Change{Key: spreadKey(i), Columns: []store.Column{put("a", "1"), put("b", "2")}})
	}
	s.swap(changes...)
	for _, limit := range []int{1, 7, 201, 10000} {
		s.keys("", limit)
	}
	s.keys("\x80 absent", 50)
	s.keys("\xff\xff last", 50)
}

// endedContext lets a store finish the work anyway, but not blame the row or invent an answer.
func endedContext(s *subject) {
	s.write("row", put("a", "1"))
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	expect := func(call string, err error, right bool) {
		if !errors.Is(err, store.ErrUnavailable) && (err != nil || !right) {
			s.Errorf("%s gave neither the right answer nor ErrUnavailable, but %v", call, err)
		}
	}
	row := s.store.Read(ctx, []store.Query{query("row")})[0]
	expect("Read", row.Err, row.Revision == 1)
	run := s.store.Range(ctx, []store.Span{{Key: "row", Limit: 5}})[0]
	expect("Range", run.Err, len(run.Columns) == 1)
	keys, err := s.store.Keys(ctx, "", 5)
	expect("Keys", err, len(keys) == 1)
	outcome := s.store.Swap(ctx, []store.Change{{Key: "other"}})[0]
	expect("Swap", outcome.Err, outcome.Won)
	s.read(query("row", "a"))
}
