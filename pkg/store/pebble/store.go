// Package pebble is the store on an embedded Pebble database.
//
// Most rows are small, and an LSM tree's cost is mostly per key, so a small row is packed into one
// key with its revision. A row that outgrows that turns wide, for good, with a key for each column.
//
// Pebble shows a batch before its fsync ends. So readers never see the database itself, only the
// snapshot taken after the latest sync. Row locks would do too, but reads would wait for the disk.
package pebble

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/kudos-kv/kudos/pkg/slab"
	"github.com/kudos-kv/kudos/pkg/store"
)

// Config sets up a Store.
type Config struct {
	Dir string
	FS  vfs.FS // nil for the real one
	// Room, if not nil, returns an error while the disk is too full to write.
	Room func() error
	// Ranged is the first byte of the names that are seldom given to Read, if there is one.
	// Only speed depends on it.
	Ranged byte
	// Shrink divides the record cache and the filter by 2 to this power. Only speed depends on it.
	Shrink uint
}

// Store implements store.Store.
type Store struct {
	db    *pebble.DB
	room  func() error
	known known
	// recent holds the records that were last read or written. Every swap passes through it and
	// stamps the page with its turn, so a page is right for any view from that turn on.
	// It also holds the columns that Read has found, each with the revision of its row.
	recent *slab.Cache

	stopLearning context.CancelFunc
	learning     sync.WaitGroup

	swapping sync.Mutex // one swap at a time; it guards failure
	failure  error      // set for good by a failed commit

	showing sync.RWMutex
	shown   *view
}

// A view is the database as of one sync.
type view struct {
	snapshot *pebble.Snapshot
	turn     uint64 // counts syncs
	users    atomic.Int64
}

// Open opens or creates the database.
func Open(config Config) (*Store, error) {
	db, err := pebble.Open(config.Dir, options(config.FS))
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", config.Dir, err)
	}
	stored, err := db.NewIter(nil)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	s := &Store{db: db, room: config.Room, recent: slab.NewCache(recordBytes >> config.Shrink)}
	s.known.filter, s.known.ranged = slab.NewFilter(filterBytes>>config.Shrink), config.Ranged
	ctx, stop := context.WithCancel(context.Background())
	s.stopLearning = stop
	s.learning.Go(func() { s.known.learn(ctx, stored, 4*filterBytes>>config.Shrink) })
	s.show(1)
	return s, nil
}

// Close closes the database. No other call may be running.
func (s *Store) Close() error {
	s.stopLearning()
	s.learning.Wait()
	if s.failure != nil {
		return s.failure // Pebble's commit pipeline is stuck; the next Open recovers from its log
	}
	s.shown.release()
	return s.db.Close()
}

func (s *Store) show(turn uint64) {
	next := &view{snapshot: s.db.NewSnapshot(), turn: turn}
	next.users.Store(1)
	s.showing.Lock()
	last := s.shown
	s.shown = next
	s.showing.Unlock()
	if last != nil {
		last.release()
	}
}

func (s *Store) acquire() *view {
	s.showing.RLock()
	defer s.showing.RUnlock()
	s.shown.users.Add(1)
	return s.shown
}

func (v *view) release() {
	if v.users.Add(-1) == 0 {
		_ = v.snapshot.Close() // never fails
	}
}

// commit returns once the batch is on disk.
func (s *Store) commit(batch *pebble.Batch) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			s.failure = fmt.Errorf("%w: %w; fix the disk and restart", store.ErrUnavailable, cause)
			err = s.failure
		default:
			panic(cause)
		}
	}()
	return errors.Join(batch.Commit(pebble.Sync), batch.Close())
}

type fatalError struct{ error }

type logger struct{}

func (logger) Infof(string, ...any) {}

func (logger) Errorf(format string, args ...any) {
	slog.Error("embedded store", "message", fmt.Sprintf(format, args...))
}

// Fatalf must not return: if it does, a failed commit reports success.
func (logger) Fatalf(format string, args ...any) { panic(fatalError{fmt.Errorf(format, args...)}) }
