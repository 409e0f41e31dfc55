// Package storetest holds the conformance suite that defines a store.Store, and a store in memory.
//
// Durability, and rows that a store rejects, take a backend's own faults to show; each backend
// tests those itself.
package storetest

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/kudos-kv/kudos/pkg/store"
)

// A promise is one part of the contract.
type promise struct {
	name  string
	check func(*subject)
}

var promises = []promise{
	{"UnwrittenRowIsEmptyAtRevisionZero", unwrittenRow},
	{"EachSwapAddsOne", eachSwapAddsOne},
	{"WrongRevisionChangesNothing", wrongRevision},
	{"DeletedColumnCanBePutAgain", deleteThenPut},
	{"RowsAreAnsweredAloneAndInOrder", manyRows},
	{"KeysAndNamesAreAnyBytes", anyBytes},
	{"SpansKeepTheirBounds", spanBounds},
	{"RowGrowsAndShrinks", growAndShrink},
	{"KeysListsEveryRowOnce", listKeys},
	{"EndedContextEndsTheCall", endedContext},
	{"RacingSwapsHaveOneWinner", racingSwaps},
	{"ReadsSeeOneRevision", atomicReads},
	{"RandomCallsMatchAPlainMap", randomCalls},
}

// Run checks every promise of store.Store. open returns an empty store, and closes it when its
// test ends.
func Run(t *testing.T, open func(t *testing.T) store.Store) {
	t.Helper()
	for _, p := range promises {
		t.Run(p.name, func(t *testing.T) { p.check(&subject{reporter: t, store: open(t)}) })
	}
}

// reporter is what the suite needs of testing.T, so that its own test can watch it fail.
type reporter interface {
	Context() context.Context
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// A subject is a store under test. Its methods make each call on the store and on the model, and
// end the test if the answers differ.
type subject struct {
	reporter
	store store.Store
	model Memory
}

func (s *subject) swap(changes ...store.Change) []store.Outcome {
	s.Helper()
	got := s.store.Swap(s.Context(), changes)
	compare(s, "Swap", changes, got, s.model.Swap(s.Context(), changes),
		func(got, want store.Outcome) bool { return got == want })
	return got
}

// write swaps a row at its current revision.
func (s *subject) write(key string, columns ...store.Column) {
	s.Helper()
	s.swap(store.Change{Key: key, Revision: s.model.rows[key].revision, Columns: columns})
}

func (s *subject) read(queries ...store.Query) []store.Row {
	s.Helper()
	got := s.store.Read(s.Context(), queries)
	compare(s, "Read", queries, got, s.model.Read(s.Context(), queries), func(got, want store.Row) bool {
		return got.Err == nil && got.Revision == want.Revision && slices.EqualFunc(got.Values, want.Values, sameValue)
	})
	return got
}

func (s *subject) span(spans ...store.Span) []store.Run {
	s.Helper()
	got := s.store.Range(s.Context(), spans)
	for i := range min(len(got), len(spans)) {
		if spans[i].From != "" {
			got[i].Revision = 0 // not promised
		}
	}
	compare(s, "Range", spans, got, s.model.Range(s.Context(), spans), func(got, want store.Run) bool {
		return got.Err == nil && got.Revision == want.Revision &&
			slices.EqualFunc(got.Columns, want.Columns, func(a, b store.Column) bool {
				return a.Name == b.Name && sameValue(a.Value, b.Value)
			})
	})
	return got
}

// page walks a whole row.
func (s *subject) page(key string, limit int) {
	s.Helper()
	for from := ""; ; {
		columns := s.span(store.Span{Key: key, From: from, Limit: limit})[0].Columns
		if len(columns) < limit {
			return
		}
		from = columns[limit-1].Name + "\x00"
	}
}

// keys walks the row keys above after. Pages may be short.
func (s *subject) keys(after string, limit int) {
	s.Helper()
	want, _ := s.model.Keys(s.Context(), after, len(s.model.rows))
	for {
		got, err := s.store.Keys(s.Context(), after, limit)
		page := want[:min(limit, len(want))]
		if err != nil || len(got) > len(page) || !slices.Equal(got, page[:len(got)]) || len(got) == 0 && len(page) > 0 {
			s.Fatalf("Keys(%.40q, %d) = %s, %v; want %s", after, limit, brief(got), err, brief(page))
		}
		if len(got) == 0 {
			return
		}
		after, want = got[len(got)-1], want[len(got):]
	}
}

func compare[Q, A any](s *subject, call string, questions []Q, got, want []A, same func(got, want A) bool) {
	s.Helper()
	if len(got) != len(want) {
		s.Fatalf("%s gave %d answers to %d questions", call, len(got), len(want))
	}
	for i := range want {
		if !same(got[i], want[i]) {
			s.Fatalf("%s, row %d of %d: %s\n got %s\nwant %s", call, i, len(want), brief(questions[i]), brief(got[i]), brief(want[i]))
		}
	}
}

// sameValue tells an absent value from an empty one.
func sameValue(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

func brief(v any) string { return fmt.Sprintf("%.600q", fmt.Sprintf("%+v", v)) }

func put(name, value string) store.Column { return store.Column{Name: name, Value: []byte(value)} }

func del(name string) store.Column { return store.Column{Name: name} }

func query(key string, names ...string) store.Query { return store.Query{Key: key, Names: names} }
