package redis

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
)

// confirmFor is how long a reading of the Board is trusted.
const confirmFor = time.Second

var (
	errNoEpoch    = errors.New("no cache epoch stands")
	errUnchecked  = errors.New("the new cache epoch is still to be checked")
	errNewMasters = errors.New("a master was restarted or replaced")
)

// belief is what one node holds true of the epoch and of Redis. It does no I/O.
type belief struct {
	keysOf func(epochID string) keyspace

	mu sync.Mutex
	stance
	learned time.Time // when the Board last answered
}

// A stance is a belief at one moment.
type stance struct {
	epoch epoch
	keys  keyspace

	trouble error  // why reads miss; nil once Redis was checked against the epoch
	alarms  uint64 // how often trouble was raised, so that no check clears a later one

	confirmed time.Time // when the latest answered reading of the Board was asked for
	renewAt   time.Time // no epoch is begun before
	evicted   uint64    // the highest version that an eviction may have taken
	debt      debt
}

// A debt stands for pending events of which it is not known that the standing epoch holds them.
type debt struct {
	count  uint64
	heldBy string // the epoch that holds them all, if any does
}

func newBelief(keysOf func(string) keyspace) *belief {
	return &belief{keysOf: keysOf, stance: stance{keys: keysOf(""), trouble: errNoEpoch}}
}

func (b *belief) now() stance {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.stance
}

func (s *stance) stale() bool { return time.Since(s.confirmed) > confirmFor }

func (s *stance) doubt() uint64 {
	if s.debt.count > 0 {
		return cache.Forever
	}
	return max(s.epoch.Doubt, s.evicted)
}

// learn takes an answer of the Board, unless it was overtaken by a later one.
func (b *belief) learn(e epoch, asked time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if e.revision < b.epoch.revision && !asked.After(b.learned) {
		return
	}
	b.learned = time.Now()
	if asked.After(b.confirmed) {
		b.confirmed = asked
	}
	if e.ID != b.epoch.ID {
		b.turnTo(e)
	}
	if e.revision != b.epoch.revision {
		b.renewAt = b.learned.Add(e.Pause)
	}
	b.epoch = e
}

func (b *belief) turnTo(e epoch) {
	b.keys = b.keysOf(e.ID)
	switch {
	case e.live():
		b.raise(errUnchecked)
	case b.trouble == nil:
		b.raise(errNoEpoch)
	}
}

func (b *belief) raise(trouble error) {
	b.trouble = trouble
	b.alarms++
}

// alarm makes reads miss until Redis has been checked again.
func (b *belief) alarm(trouble error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.raise(trouble)
}

// met raises the alarm before a master that the epoch does not know can answer a read. One that
// was restarted from a snapshot has its canaries, so nothing else would give it away in time.
func (b *belief) met(runID string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.epoch.live() && !slices.Contains(b.epoch.Masters, runID) {
		b.raise(errNewMasters)
	}
}

// allClear takes the result of a check that began at the given stance.
func (b *belief) allClear(before stance) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.alarms == before.alarms && b.epoch.ID == before.epoch.ID {
		b.trouble = nil
	}
}

func (b *belief) setEvicted(version uint64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.evicted = version
}

func (b *belief) owe(heldBy string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.debt.count > 0 && b.debt.heldBy != heldBy {
		heldBy = ""
	}
	b.debt = debt{count: b.debt.count + 1, heldBy: heldBy}
}

// repay clears the debt, unless it has grown.
func (b *belief) repay(d debt) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.debt == d {
		b.debt = debt{}
	}
}
