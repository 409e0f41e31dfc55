package storetest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kudos-kv/kudos/pkg/store"
)

// Memory is a store in plain maps: the contract in its shortest form, and the oracle that other
// stores are compared with. The zero value is an empty store.
type Memory struct {
	mu   sync.Mutex
	rows map[string]memoryRow
}

type memoryRow struct {
	revision uint64
	columns  map[string][]byte
}

var _ store.Store = (*Memory)(nil)

// answer gives each question its answer under the lock, or a refusal once ctx has ended.
func answer[Q, A any](ctx context.Context, m *Memory, questions []Q, one func(Q) A, refuse func(error) A) []A {
	m.mu.Lock()
	defer m.mu.Unlock()
	answers := make([]A, len(questions))
	for i, question := range questions {
		if err := ended(ctx); err != nil {
			answers[i] = refuse(err)
		} else {
			answers[i] = one(question)
		}
	}
	return answers
}

func ended(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
	}
	return nil
}

// Read implements store.Store.
func (m *Memory) Read(ctx context.Context, queries []store.Query) []store.Row {
	return answer(ctx, m, queries, m.read, func(err error) store.Row { return store.Row{Err: err} })
}

func (m *Memory) read(query store.Query) store.Row {
	row := m.rows[query.Key]
	values := make([][]byte, len(query.Names))
	for i, name := range query.Names {
		values[i] = row.columns[name]
	}
	return store.Row{Revision: row.revision, Values: values}
}

// Range implements store.Store.
func (m *Memory) Range(ctx context.Context, spans []store.Span) []store.Run {
	return answer(ctx, m, spans, m.run, func(err error) store.Run { return store.Run{Err: err} })
}

func (m *Memory) run(span store.Span) (run store.Run) {
	row := m.rows[span.Key]
	if span.From == "" {
		run.Revision = row.revision
	}
	inSpan := func(name string) bool { return name >= span.From && (span.To == "" || name < span.To) }
	for _, name := range firstKeys(row.columns, inSpan, span.Limit) {
		run.Columns = append(run.Columns, store.Column{Name: name, Value: row.columns[name]})
	}
	return run
}

// Keys implements store.Store.
func (m *Memory) Keys(ctx context.Context, after string, limit int) ([]string, error) {
	if err := ended(ctx); err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return firstKeys(m.rows, func(key string) bool { return key > after }, limit), nil
}

func firstKeys[V any](m map[string]V, wanted func(string) bool, limit int) (keys []string) {
	for key := range maps.Keys(m) {
		if wanted(key) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys[:min(limit, len(keys))]
}

// Swap implements store.Store.
func (m *Memory) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	return answer(ctx, m, changes, m.swap, func(err error) store.Outcome { return store.Outcome{Err: err} })
}

func (m *Memory) swap(change store.Change) store.Outcome {
	row := m.rows[change.Key]
	if row.revision != change.Revision {
		return store.Outcome{}
	}
	if m.rows == nil {
		m.rows = map[string]memoryRow{}
	}
	if row.columns == nil {
		row.columns = map[string][]byte{}
	}
	for _, column := range change.Columns {
		if column.Value == nil {
			delete(row.columns, column.Name)
		} else {
			row.columns[column.Name] = column.Value
		}
	}
	row.revision++
	m.rows[change.Key] = row
	return store.Outcome{Won: true}
}

// Close implements store.Store. The rows stay, as they would on a disk.
func (m *Memory) Close() error { return nil }
