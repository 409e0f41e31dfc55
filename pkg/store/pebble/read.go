package pebble

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/store"
)

// Read implements store.Store.
func (s *Store) Read(_ context.Context, queries []store.Query) []store.Row {
	r := s.reader()
	defer r.close()
	total := 0
	for _, q := range queries {
		total += len(q.Names)
	}
	rows, values := make([]store.Row, len(queries)), make([][]byte, total)
	for i, q := range queries {
		for _, next := range ahead(queries, i) {
			r.expectRow(next.Key)
			for _, name := range next.Names {
				r.expectColumn(next.Key, name)
			}
		}
		r.warm()
		row := &rows[i]
		row.Values, values = values[:len(q.Names):len(q.Names)], values[len(q.Names):]
		row.Revision, row.Err = r.named(q, row.Values)
	}
	return rows
}

func (r *reader) named(q store.Query, values [][]byte) (revision uint64, err error) {
	rec, err := r.record(q.Key)
	for i := 0; i < len(q.Names) && err == nil; i++ {
		if name := q.Names[i]; rec.wide && name != firstName {
			values[i], err = r.column(q.Key, name, rec.revision)
		} else {
			values[i] = rec.columns.find(name)
		}
	}
	return rec.revision, unavailable(err)
}

// Range implements store.Store.
func (s *Store) Range(_ context.Context, spans []store.Span) []store.Run {
	r := s.reader()
	defer r.close()
	runs := make([]store.Run, len(spans))
	for i, span := range spans {
		runs[i].Err = unavailable(r.run(span, &runs[i]))
	}
	return runs
}

func (r *reader) run(span store.Span, run *store.Run) error {
	rec, err := r.record(span.Key)
	if err != nil {
		return err
	}
	run.Revision = rec.revision
	for p := rec.columns; len(p) > 0 && len(run.Columns) < span.Limit; {
		var name, value []byte
		if name, value, p = p.next(); string(name) >= span.From && (span.To == "" || string(name) < span.To) {
			run.Columns = append(run.Columns, store.Column{Name: string(name), Value: value})
		}
	}
	if !rec.wide || span.To != "" && span.From >= span.To {
		return nil
	}
	r.key = columnKey(r.key, span.Key, span.From)
	prefix := len(r.key) - len(span.From)
	if span.To == "" {
		span.To = afterAllNames
	}
	return r.scan(r.key, columnKey(nil, span.Key, span.To), span.Limit-len(run.Columns),
		func(it *pebble.Iterator) error {
			value, err := it.ValueAndErr()
			run.Columns = append(run.Columns, store.Column{Name: string(it.Key()[prefix:]), Value: r.keep(value)})
			return err
		})
}

// afterAllNames is longer than any name may be.
var afterAllNames = strings.Repeat("\xff", 1<<10+1)

// scan visits up to limit keys. Its bounds keep it from wading through deleted keys beyond them.
func (r *reader) scan(from, to []byte, limit int, visit func(*pebble.Iterator) error) error {
	it, err := r.iterator(&r.spans)
	if err != nil {
		return err
	}
	it.SetBounds(from, to)
	for valid := it.First(); valid && limit > 0 && err == nil; valid = it.Next() {
		err = visit(it)
		limit--
	}
	return errors.Join(err, it.Error())
}

// Keys implements store.Store.
func (s *Store) Keys(_ context.Context, after string, limit int) (keys []string, err error) {
	r := s.reader()
	defer r.close()
	err = r.scan(append(recordKey(nil, after), 0), []byte{recordPrefix + 1}, limit, func(it *pebble.Iterator) error {
		keys = append(keys, string(it.Key()[1:]))
		return nil
	})
	return keys, unavailable(err)
}

// unavailable marks an error of the disk. Pebble has no reason to reject a row.
func unavailable(err error) error {
	if err == nil || errors.Is(err, store.ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", store.ErrUnavailable, err)
}
