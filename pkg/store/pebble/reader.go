package pebble

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/slab"
)

const warmedRows = 32 // more than a processor fetches at once

// A reader serves one call from one view. It keeps an iterator for each sort of read, which
// makes keys that come in order much cheaper than separate gets.
type reader struct {
	store                   *Store
	view                    *view
	records, columns, spans *pebble.Iterator
	key                     []byte
	expected                expected
	kept                    []byte // the values that were handed out last, and room for more
}

func (s *Store) reader() reader {
	const usualKey = 64
	hashes := make([]slab.Hash, 2*warmedRows)
	return reader{
		store: s, view: s.acquire(), key: make([]byte, 0, usualKey),
		expected: expected{records: hashes[:0:warmedRows], columns: hashes[warmedRows:warmedRows]},
	}
}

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
	if value, found := slot.Get(); found && slot.Stamp().Latest <= r.view.turn {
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
	if slot.Stamp().Latest <= r.view.turn { // otherwise a later swap may have been here
		slot.Set(value)
	}
	return decodeRecord(value), nil
}

// column returns a column of a wide row, which is at that revision.
func (r *reader) column(key, name string, revision uint64) ([]byte, error) {
	r.key = columnKey(r.key, key, name)
	if r.store.known.lacks(r.key) {
		return nil, nil
	}
	mark := binary.AppendUvarint(make([]byte, 0, slab.MaxEntry), revision)
	slot := r.store.recent.Lock(r.key)
	if held, _ := slot.Get(); bytes.HasPrefix(held, mark) {
		defer slot.Unlock()
		if len(held) == len(mark) {
			return nil, nil
		}
		return r.keep(held[len(mark):]), nil
	}
	slot.Unlock()
	value, err := r.get(&r.columns)
	if err == nil {
		slot = r.store.recent.Lock(r.key)
		defer slot.Unlock()
		slot.Set(append(mark, value...))
	}
	return value, err
}

// expected holds keys that are about to be used. warm fetches their places from main memory at once.
type expected struct{ records, columns []slab.Hash }

func (r *reader) expectRow(key string) {
	r.key = recordKey(r.key, key)
	r.expected.records = append(r.expected.records, slab.HashOf(r.key))
}

func (r *reader) expectColumn(key, name string) {
	if name != firstName && name[0] != r.store.known.ranged {
		r.key = columnKey(r.key, key, name)
		r.expected.columns = append(r.expected.columns, slab.HashOf(r.key))
	}
}

func (r *reader) warm() {
	e := &r.expected
	if len(e.records) == 0 {
		return
	}
	r.store.known.filter.Warm(e.columns)
	r.store.known.filter.Warm(e.records)
	r.store.recent.Warm(e.records)
	e.records, e.columns = e.records[:0], e.columns[:0]
}

// ahead returns the next few items at the start of each few, and none in between.
func ahead[T any](items []T, next int) []T {
	if next%warmedRows != 0 {
		return nil
	}
	return items[next:min(next+warmedRows, len(items))]
}
