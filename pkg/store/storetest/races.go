package storetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/kudos-kv/kudos/pkg/store"
)

// racingSwaps names the rows in many orders, so a store that locks them as they come deadlocks.
func racingSwaps(s *subject) {
	const rounds, racers, rows = 10, 16, 24
	for round := range uint64(rounds) {
		var mu sync.Mutex
		var winners []store.Change
		var wg sync.WaitGroup
		for racer := range racers {
			var changes []store.Change
			for _, row := range rand.Perm(rows) {
				own := fmt.Sprint("by", racer)
				changes = append(changes, store.Change{Key: spreadKey(row), Revision: round,
					Columns: []store.Column{put("winner", own), put(own, fmt.Sprint(round))}})
			}
			wg.Go(func() {
				outcomes := s.store.Swap(s.Context(), changes)
				mu.Lock()
				defer mu.Unlock()
				for i, outcome := range outcomes {
					if outcome.Err != nil {
						s.Errorf("Swap: %v", outcome.Err)
					} else if outcome.Won {
						winners = append(winners, changes[i])
					}
				}
			})
		}
		wg.Wait()
		if len(winners) != rows || slices.Contains(s.model.Swap(s.Context(), winners), store.Outcome{}) {
			s.Fatalf("round %d: %d swaps won on %d rows; want one on each", round, len(winners), rows)
		}
		for row := range rows {
			s.page(spreadKey(row), 100)
		}
	}
}

// atomicReads moves a row between two sets of columns, whose every value is the row's revision.
func atomicReads(s *subject) {
	const swaps, readers, half = 120, 2, 150
	var names []string
	for i := range 2 * half {
		names = append(names, fmt.Sprintf("c%03d", i))
	}
	var acknowledged atomic.Uint64
	var done atomic.Bool
	var wg sync.WaitGroup
	defer wg.Wait()
	defer done.Store(true)

	// whole checks what one call saw of the row, given the last swap reported before it began.
	whole := func(call string, floor, revision uint64, values [][]byte, err error) bool {
		want := strconv.FormatUint(revision, 10)
		mixed := slices.ContainsFunc(values, func(v []byte) bool { return string(v) != want })
		if err != nil || revision < floor || mixed || len(values) != half*int(min(revision, 1)) {
			s.Errorf("%s after revision %d saw revision %d with %d columns, mixed: %t, error: %v",
				call, floor, revision, len(values), mixed, err)
			return false
		}
		return true
	}
	readWhole := func() bool {
		floor := acknowledged.Load()
		row := s.store.Read(s.Context(), []store.Query{query("row", names...)})[0]
		present := slices.DeleteFunc(slices.Clone(row.Values), func(v []byte) bool { return v == nil })
		return whole("Read", floor, row.Revision, present, row.Err)
	}
	rangeWhole := func() bool {
		floor := acknowledged.Load()
		run := s.store.Range(s.Context(), []store.Span{{Key: "row", Limit: len(names)}})[0]
		var values [][]byte
		for _, column := range run.Columns {
			values = append(values, column.Value)
		}
		return whole("Range", floor, run.Revision, values, run.Err)
	}
	for range readers {
		wg.Go(func() {
			for ok := true; ok && !done.Load(); {
				ok = readWhole() && rangeWhole()
			}
		})
	}

	for revision := uint64(1); revision <= swaps; revision++ {
		var columns []store.Column
		for i, name := range names {
			if uint64(i)%2 == revision%2 {
				columns = append(columns, put(name, fmt.Sprint(revision)))
			} else {
				columns = append(columns, del(name))
			}
		}
		s.write("row", columns...)
		acknowledged.Store(revision)
	}
}
