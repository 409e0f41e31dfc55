package storetest

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/store"
)

func TestMemoryConforms(t *testing.T) {
	Run(t, func(*testing.T) store.Store { return &Memory{} })
}

// broken is a Memory with one call replaced.
type broken struct {
	Memory
	swap func(*Memory, store.Change) store.Outcome
	read func(*Memory, store.Query) store.Row
	span func(*Memory, store.Span) store.Run
	keys func(context.Context, *Memory, string, int) ([]string, error)
}

func each[Q, A any](m *Memory, questions []Q, one func(*Memory, Q) A) (answers []A) {
	for _, question := range questions {
		answers = append(answers, one(m, question))
	}
	return answers
}

func (b *broken) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	if b.swap == nil {
		return b.Memory.Swap(ctx, changes)
	}
	return each(&b.Memory, changes, b.swap)
}

func (b *broken) Read(ctx context.Context, queries []store.Query) []store.Row {
	if b.read == nil {
		return b.Memory.Read(ctx, queries)
	}
	return each(&b.Memory, queries, b.read)
}

func (b *broken) Range(ctx context.Context, spans []store.Span) []store.Run {
	if b.span == nil {
		return b.Memory.Range(ctx, spans)
	}
	return each(&b.Memory, spans, b.span)
}

func (b *broken) Keys(ctx context.Context, after string, limit int) ([]string, error) {
	if b.keys == nil {
		return b.Memory.Keys(ctx, after, limit)
	}
	return b.keys(ctx, &b.Memory, after, limit)
}

func swap(m *Memory, c store.Change) store.Outcome {
	return m.Swap(context.Background(), []store.Change{c})[0]
}

func read(m *Memory, q store.Query) store.Row {
	return m.Read(context.Background(), []store.Query{q})[0]
}

func span(m *Memory, s store.Span) store.Run {
	return m.Range(context.Background(), []store.Span{s})[0]
}

// locked edits a Memory behind its back.
func locked(m *Memory, edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
}

func force(m *Memory, c store.Change) (outcome store.Outcome) {
	locked(m, func() {
		c.Revision = m.rows[c.Key].revision
		outcome = m.swap(c)
	})
	return outcome
}

// pause holds a race open.
func pause() { time.Sleep(time.Millisecond) }

func TestSuiteFailsBrokenStores(t *testing.T) {
	for _, c := range []struct {
		fault, caughtBy string
		store           *broken
	}{
		{"ignores the revision", "WrongRevision", &broken{swap: force}},
		{"checks, then writes", "RacingSwaps", &broken{swap: func(m *Memory, c store.Change) store.Outcome {
			if read(m, query(c.Key)).Revision != c.Revision {
				return store.Outcome{}
			}
			pause()
			return force(m, c)
		}}},
		{"drops deletes", "DeletedColumn", &broken{swap: func(m *Memory, c store.Change) store.Outcome {
			c.Columns = slices.DeleteFunc(slices.Clone(c.Columns), func(c store.Column) bool { return c.Value == nil })
			return swap(m, c)
		}}},
		{"writes in two steps", "ReadsSeeOneRevision", &broken{swap: func(m *Memory, c store.Change) store.Outcome {
			half := len(c.Columns) / 2
			outcome := swap(m, store.Change{Key: c.Key, Revision: c.Revision, Columns: c.Columns[:half]})
			pause()
			locked(m, func() {
				m.rows[c.Key] = memoryRow{revision: c.Revision, columns: m.rows[c.Key].columns}
				m.swap(c)
			})
			return outcome
		}}},
		{"skips an empty change", "EachSwapAddsOne", &broken{swap: func(m *Memory, c store.Change) store.Outcome {
			if len(c.Columns) == 0 {
				return store.Outcome{Won: true}
			}
			return swap(m, c)
		}}},
		{"cuts a large change short", "RowGrows", &broken{swap: func(m *Memory, c store.Change) store.Outcome {
			c.Columns = c.Columns[:min(len(c.Columns), 1000)]
			return swap(m, c)
		}}},
		{"ends a key at a zero byte", "KeysAndNames", &broken{read: func(m *Memory, q store.Query) store.Row {
			q.Key, _, _ = strings.Cut(q.Key, "\x00")
			return read(m, q)
		}}},
		{"answers in name order", "RandomCalls", &broken{read: func(m *Memory, q store.Query) store.Row {
			return read(m, query(q.Key, slices.Sorted(slices.Values(q.Names))...))
		}}},
		{"includes To", "SpansKeep", &broken{span: func(m *Memory, s store.Span) store.Run {
			if s.To != "" {
				s.To += "\x00"
			}
			return span(m, s)
		}}},
		{"stops listing at a gap", "KeysLists", &broken{keys: func(ctx context.Context, m *Memory, after string, limit int) ([]string, error) {
			keys, err := m.Keys(ctx, after, limit)
			return slices.DeleteFunc(keys, func(key string) bool { return after < "\x80" && key > "\xc0" }), err
		}}},
		{"blames a row for a timeout", "EndedContext", &broken{keys: func(context.Context, *Memory, string, int) ([]string, error) {
			return nil, errors.New("timeout")
		}}},
	} {
		t.Run(c.fault, func(t *testing.T) {
			p := promises[slices.IndexFunc(promises, func(p promise) bool { return strings.HasPrefix(p.name, c.caughtBy) })]
			w := &witness{TB: t}
			var wg sync.WaitGroup
			wg.Go(func() { p.check(&subject{reporter: w, store: c.store}) })
			wg.Wait()
			if !w.failed.Load() {
				t.Errorf("%s passed", p.name)
			}
		})
	}
}

// A witness notes a failure instead of reporting it.
type witness struct {
	testing.TB
	failed atomic.Bool
}

func (w *witness) Errorf(string, ...any) { w.failed.Store(true) }

func (w *witness) Fatalf(string, ...any) {
	w.failed.Store(true)
	runtime.Goexit()
}
