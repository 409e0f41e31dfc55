package pebble

import (
	"bytes"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/slab"
	"github.com/kudos-kv/kudos/pkg/store"
)

const warmedRows = 32 // more than a processor fetches at once

// A reader serves one call from one view. It keeps an iterator for each sort of read, which
// makes keys that come in order much cheaper than separate gets.
type reader struct {
	store                   *Store
	view                    *view
	records, columns, spans *pebble.Iterator
	key                     []byte
	kept                    []byte // the values that were handed out last, and room for more
}

func (s *Store) reader() reader {
	const usualKey = 64
	return reader{store: s, view: s.acquire(), key: make([]byte, 0, usualKey)}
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

// warm has what the queries will look for fetched from main memory, all at once.
func (r *reader) warm(queries []store.Query) {
	records, columns := make([]slab.Hash, 0, warmedRows), make([]slab.Hash, 0, 2*warmedRows)
	for _, q := range queries {
		r.key = recordKey(r.key, q.Key)
		records = append(records, slab.HashOf(r.key))
		for _, name := range q.Names {
			if name != firstName {
				r.key = columnKey(r.key, q.Key, name)
				columns = append(columns, slab.HashOf(r.key))
			}
		}
	}
	r.store.known.filter.Warm(append(columns, records...))
	r.store.recent.Warm(records)
}
