package pebble

import (
	"context"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/store"
)

// Swap implements store.Store. All changes that win share one batch and one sync.
func (s *Store) Swap(_ context.Context, changes []store.Change) []store.Outcome {
	s.swapping.Lock()
	defer s.swapping.Unlock()
	outcomes := make([]store.Outcome, len(changes))
	if err := s.swap(changes, outcomes); err != nil {
		for i := range outcomes {
			outcomes[i] = store.Outcome{Err: unavailable(err)}
		}
	}
	return outcomes
}

func (s *Store) swap(changes []store.Change, outcomes []store.Outcome) error {
	if s.failure != nil {
		return s.failure
	}
	if s.room != nil {
		if err := s.room(); err != nil {
			return err
		}
	}
	r := s.reader()
	defer r.close()
	w := writer{batch: s.db.NewBatch(), known: &s.known}
	written := make([]store.Column, 0, len(changes)) // row keys and their records
	for i, change := range changes {
		for _, next := range ahead(changes, i) {
			r.expectRow(next.Key)
			for _, c := range next.Columns {
				r.expectColumn(next.Key, c.Name)
			}
		}
		r.warm()
		rec, err := r.record(change.Key)
		if err != nil {
			outcomes[i].Err = unavailable(err)
		} else if outcomes[i].Won = rec.revision == change.Revision; outcomes[i].Won {
			w.value = w.change(rec, change).encode(w.value[:0])
			written = append(written, store.Column{Name: change.Key, Value: r.keep(w.value)})
		}
	}
	if len(written) == 0 {
		return w.batch.Close()
	}
	// Records go in after all columns, so that the batch is in key order if the changes were.
	for _, rec := range written {
		w.key = recordKey(w.key, rec.Name)
		w.put(rec.Value)
	}
	if err := s.commit(w.batch); err != nil {
		return err
	}
	s.remember(&r, written)
	s.show(r.view.turn + 1)
	return nil
}

// remember caches the records that the swap after r's view has written.
func (s *Store) remember(r *reader, written []store.Column) {
	for i, rec := range written {
		for _, next := range ahead(written, i) {
			r.expectRow(next.Name)
		}
		r.warm()
		r.key = recordKey(r.key, rec.Name)
		slot := s.recent.Lock(r.key)
		slot.Stamp().Latest = r.view.turn + 1
		slot.Set(rec.Value)
		slot.Unlock()
	}
}

// A writer turns changes into one batch.
type writer struct {
	batch      *pebble.Batch
	known      *known
	key, value []byte
	merged     packed
}

// put sets or deletes w.key. Only an indexed batch can fail at that.
func (w *writer) put(value []byte) {
	if value == nil {
		_ = w.batch.Delete(w.key, nil)
	} else {
		w.known.add(w.key)
		_ = w.batch.Set(w.key, value, nil)
	}
}

// change writes the columns that have keys of their own, and returns the row's next record,
// which is valid until the next call.
func (w *writer) change(rec record, change store.Change) record {
	columns := change.Columns
	byName := func(a, b store.Column) int { return strings.Compare(a.Name, b.Name) }
	if !slices.IsSortedFunc(columns, byName) {
		columns = slices.SortedFunc(slices.Values(columns), byName)
	}
	if rec.wide {
		inline := 0
		if len(columns) > 0 && columns[0].Name == firstName {
			inline = 1
		}
		for _, c := range columns[inline:] {
			w.key = columnKey(w.key, change.Key, c.Name)
			w.put(c.Value)
		}
		columns = columns[:inline]
	}
	w.merged = merge(w.merged[:0], rec.columns, columns)
	kept := w.merged
	if len(kept) > maxPacked {
		rec.wide, kept = true, w.spill(change.Key, kept)
	}
	return record{revision: rec.revision + 1, wide: rec.wide, columns: kept}
}

// spill gives each column but the first name a key, and returns what stays in the record.
func (w *writer) spill(key string, all packed) (kept packed) {
	for p := all; len(p) > 0; {
		var name, value []byte
		if name, value, p = p.next(); string(name) == firstName {
			kept = all[:len(all)-len(p)]
			continue
		}
		w.key = columnKey(w.key, key, name)
		w.put(value)
	}
	return kept
}

func merge(out, old packed, columns []store.Column) packed {
	for _, c := range columns {
		for len(old) > 0 {
			name, _, rest := old.next()
			if string(name) > c.Name {
				break
			}
			if string(name) != c.Name {
				out = append(out, old[:len(old)-len(rest)]...)
			}
			old = rest
		}
		if c.Value != nil {
			out = pack(out, c.Name, c.Value)
		}
	}
	return append(out, old...)
}
