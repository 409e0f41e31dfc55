package hot

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// Ages count from the start of a fetch, since its answer may be that old.
const (
	maxAge     = 50 * time.Millisecond // half of the 100 ms in which others' writes must show
	refreshAge = 30 * time.Millisecond // 33 fetches a second, each with 20 ms to end before readers wait
)

// maxWait is how long a reader relies on another's refresh. That call may also be for cold rows,
// and so hang on a store that the hot row does not need.
const maxWait = 250 * time.Millisecond

// An instant is a time on the monotonic clock, which is cheaper to read than the wall clock.
type instant = time.Duration

var origin = time.Now()

func clock() instant { return time.Since(origin) }

// A slot holds one row's value. Its revision only grows, and only a fetch that began after the slot
// was on the shelf makes it fresh. Every other value that a reader gets is offered to the slot on
// the shelf before the reader returns. So whatever a reader has seen is either in the slot, or was
// in the source before the slot's first fetch began.
//
// Keeping values in ristretto itself would not do: it drops and reorders writes, so an older
// revision could replace a newer one, or turn up after it.
type slot[T any] struct {
	row      like.Row
	revision func(T) uint64
	held     atomic.Pointer[snapshot[T]] // written under mu

	mu      sync.Mutex
	refresh *refresh // the latest, until it ends
}

// A snapshot is a value, and what is known of the latest fetch that it is at least as new as.
type snapshot[T any] struct {
	value   T
	fetched bool // false if the value was only offered
	began   instant
	since   uint64 // the log's settled version before the fetch
	stale   bool
}

func (s *snapshot[T]) youngerThan(age time.Duration, now instant) bool {
	return s != nil && s.fetched && now-s.began < age
}

// A refresh is one reader's fetch on behalf of all.
type refresh struct {
	began instant
	ended chan struct{}
}

// A use is one reader's dealing with a slot. A reader that leads must fetch, fill and end; any
// other awaits. The zero use is that of a row with no slot.
type use[T any] struct {
	slot    *slot[T]
	arrived instant
	held    *snapshot[T] // nil unless it is young enough to serve
	refresh *refresh
	leads   bool
}

func (s *slot[T]) use(now instant) use[T] {
	u := use[T]{slot: s, arrived: now, held: s.held.Load()}
	if u.held.youngerThan(refreshAge, now) {
		return u
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.held = s.held.Load(); u.held.youngerThan(refreshAge, now) {
		return u
	}
	if !u.held.youngerThan(maxAge, now) {
		u.held = nil
	}
	// A refresh that began too long ago could bring nothing fit to serve, so another takes over.
	if s.refresh == nil || now-s.refresh.began >= maxAge {
		s.refresh, u.leads = &refresh{began: clock(), ended: make(chan struct{})}, true
	}
	u.refresh = s.refresh
	return u
}

// await returns a snapshot that was young enough when the reader arrived, or nil if there is none
// and the refresh under way brings none in time.
func (u use[T]) await(ctx context.Context) *snapshot[T] {
	if u.held != nil || u.slot == nil {
		return u.held
	}
	select {
	case <-u.refresh.ended:
	case <-time.After(u.arrived + maxWait - clock()):
	case <-ctx.Done():
	}
	if held := u.slot.held.Load(); held.youngerThan(maxAge, u.arrived) {
		return held
	}
	return nil
}

// fill takes what the leader fetched. Of two values the slot keeps the higher revision, and of two
// with one revision the later fetch, since an audit repairs a cached value without a new revision.
func (u use[T]) fill(value T, since uint64, stale bool) {
	s := u.slot
	s.mu.Lock()
	defer s.mu.Unlock()
	next := &snapshot[T]{value: value, fetched: true, began: u.refresh.began, since: since, stale: stale}
	switch held := s.held.Load(); {
	case held == nil:
	case held.fetched && held.began > next.began:
		s.raise(value)
		return
	case s.revision(held.value) > s.revision(value):
		next.value = held.value
	}
	s.held.Store(next)
}

// end releases the readers that wait for a leader, whether or not it has filled the slot.
func (u use[T]) end() {
	if !u.leads {
		return
	}
	u.slot.mu.Lock()
	defer u.slot.mu.Unlock()
	if u.slot.refresh == u.refresh {
		u.slot.refresh = nil
	}
	close(u.refresh.ended)
}

// offer returns the newer of value and the slot's own. It makes the slot no younger.
func (s *slot[T]) offer(value T) T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.raise(value)
}

func (s *slot[T]) raise(value T) T {
	var next snapshot[T]
	if held := s.held.Load(); held != nil {
		switch have, offered := s.revision(held.value), s.revision(value); {
		case have > offered:
			return held.value
		case have == offered:
			return value
		}
		next = *held
	}
	next.value = value
	s.held.Store(new(next))
	return value
}
