package pebble

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"

	"github.com/kudos-kv/kudos/pkg/slab"
)

// known tells which keys the database does not have. Most lookups are for those, and Pebble would
// search its memtables and a filter for each level to find that out.
//
// It is filled by a scan after Open, and by each swap before its commit. As it fills up it rules
// out fewer keys, and Pebble is asked more often.
type known struct {
	filter *slab.Filter
	ranged byte // columns whose names start with this are left out
	whole  atomic.Bool
}

func (k *known) covers(key []byte) bool {
	if key[0] != columnPrefix {
		return true
	}
	size, n := binary.Uvarint(key[1:])
	return key[1+n+int(size)] != k.ranged
}

func (k *known) add(key []byte) {
	if k.covers(key) {
		k.filter.Add(key)
	}
}

func (k *known) lacks(key []byte) bool {
	return k.whole.Load() && k.covers(key) && !k.filter.MayHold(key)
}

// learn adds the keys of an iterator. It gives up after most keys, which would fill the filter.
func (k *known) learn(ctx context.Context, it *pebble.Iterator, most int) {
	valid := it.First()
	for ; valid && most > 0 && ctx.Err() == nil; valid = it.Next() {
		k.add(it.Key())
		most--
	}
	if err := it.Close(); err != nil {
		slog.Error("embedded store", "error", err)
		return
	}
	k.whole.Store(!valid)
}
