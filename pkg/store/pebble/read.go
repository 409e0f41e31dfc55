package pebble

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/store"
)

// A reader serves one call from one view. It keeps an iterator for each sort of read, which
// makes keys that come in order much cheaper than separate gets.
type reader struct {
	store                   *Store
	view                    *view
	records, columns, spans *pebble.Iterator
	key                     []byte
	kept                    []byte // the values that were handed out last, and room for more
}

func (s *Store) reader() reader { return reader{store: s, view: s.acquire()} }

func (r *reader) close() {
	for _, it := range [...]*pebble.Iterator{r.records, r.columns, r.spans} {
		if it != nil {
			_ = it.Close() // it repeats an error that a seek has reported
		}
	}
	r.view.release()
}

func (r *reader) iterator(it **pebble.Iterator) (_ *pebble.Iterator, err error) {
	if *it == nil {
		*it, err = r.view.snapshot.NewIter(&pebble.IterOptions{UseL6Filters: true})
	}
	return *it, err
}

// get returns a copy of the value of r.key, or nil.
func (r *reader) get(on **pebble.Iterator) ([]byte, error) {
	if r.store.known.lacks(r.key) {
		return nil, nil
	}
	it, err := r.iterator(on)
	if err != nil {
		return nil, err
	}
	if !it.SeekPrefixGE(r.key) { // with Pebble's default comparer, the prefix is the whole key
		return nil, it.Error()
	}
	value, err := it.ValueAndErr()
	return r.keep(value), err
}

// keep copies a value. Values share chunks, which grow with the call.
func (r *reader) keep(value []byte) []byte {
	const least, most = 128, 16 << 10
	if cap(r.kept)-len(r.kept) < len(value) {
		r.kept = make([]byte, 0, max(len(value), least, min(2*cap(r.kept), most)))
	}
	start := len(r.kept)
	r.kept = append(r.kept, value...)
	return r.kept[start:len(r.kept):len(r.kept)]
}

func (r *reader) record(key string) (record, error) {
	r.key = recordKey(r.key, key)
	if r.store.known.lacks(r.key) {
		return record{}, nil
	}
	slot := r.store.recent.Lock(r.key)
	if value, found := slot.Get(); found && *slot.Stamp() <= r.view.turn {
		defer slot.Unlock()
		return decodeRecord(r.keep(value)), nil
	}
	slot.Unlock()
	value, err := r.get(&r.records)
	if err != nil {
		return record{}, err
	}
	slot = r.store.recent.Lock(r.key)
	defer slot.Unlock()
	if *slot.Stamp() <= r.view.turn { // otherwise a later swap may have been here
		slot.Set(value)
	}
	return decodeRecord(value), nil
}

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
			r.key = columnKey(r.key, q.Key, name)
			values[i], err = r.get(&r.columns)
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
