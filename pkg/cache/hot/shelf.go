package hot

import (
	"fmt"
	"hash/maphash"
	"strings"
	"sync"

	"github.com/dgraph-io/ristretto/v2"

	"github.com/kudos-kv/kudos/pkg/like"
)

// gates is how many locks keep calls from meeting close. One would be shared by every reader.
const gates = 64

// A shelf holds a bounded number of slots in ristretto, which chooses those to keep. A slot is put
// there empty and only once, and is used only as ristretto hands it back, so it does no harm if
// ristretto drops it, delays it, or brings it in after a deletion.
type shelf[T any] struct {
	revision func(T) uint64
	seed     maphash.Seed
	slots    *ristretto.Cache[uint64, *slot[T]]
	gates    [gates]gate // ristretto panics if it is used while it closes
}

type gate struct {
	sync.RWMutex
	_ [40]byte // to a cache line
}

func newShelf[T any](size int64, revision func(T) uint64) (*shelf[T], error) {
	slots, err := ristretto.NewCache(&ristretto.Config[uint64, *slot[T]]{
		MaxCost: size, IgnoreInternalCost: true, NumCounters: 10 * size, BufferItems: 64,
	})
	if err != nil {
		return &shelf[T]{}, fmt.Errorf("create the local cache: %w", err)
	}
	return &shelf[T]{revision: revision, seed: maphash.MakeSeed(), slots: slots}, nil
}

// enter returns a row's key, and its gate, which the caller must RUnlock.
func (s *shelf[T]) enter(row like.Row) (uint64, *gate) {
	key := maphash.Comparable(s.seed, row)
	g := &s.gates[key%gates]
	g.RLock()
	return key, g
}

// use begins a read of a hot row. If the row has no slot, later readers will find one.
func (s *shelf[T]) use(row like.Row, now instant) use[T] {
	key, g := s.enter(row)
	defer g.RUnlock()
	found, ok := s.slots.Get(key)
	switch {
	case !ok:
		row = like.Row{Space: strings.Clone(row.Space), ID: strings.Clone(row.ID)} // they may be part of a large request
		s.slots.Set(key, &slot[T]{row: row, revision: s.revision}, 1)
	case found.row == row:
		return found.use(now)
	}
	return use[T]{}
}

// offer returns the newer of value and what the row's slot holds, if it has one.
func (s *shelf[T]) offer(row like.Row, value T) T {
	key, g := s.enter(row)
	defer g.RUnlock()
	if found, ok := s.slots.Get(key); ok && found.row == row {
		return found.offer(value)
	}
	return value
}

func (s *shelf[T]) drop(row like.Row) {
	key, g := s.enter(row)
	defer g.RUnlock()
	s.slots.Del(key)
}

func (s *shelf[T]) close() {
	for i := range s.gates {
		s.gates[i].Lock()
		defer s.gates[i].Unlock()
	}
	s.slots.Close()
}
