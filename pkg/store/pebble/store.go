// Package pebble is the store on an embedded Pebble database.
//
// Most rows are small, and an LSM tree's cost is mostly per key, so a small row is packed into one
// key with its revision. A row that outgrows that turns wide, for good, with a key for each column.
//
// Pebble shows a batch before its fsync ends. So readers never see the database itself, only the
// snapshot taken after the latest sync. Row locks would do too, but reads would wait for the disk.
package pebble

import (
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/kudos-kv/kudos/pkg/store"
)

const (
	memtableBytes = 32 << 20
	cacheBytes    = 160 << 20 // blocks and memtables together
)

// Config sets up a Store.
type Config struct {
	Dir string
	FS  vfs.FS // nil for the real one
	// Room, if not nil, returns an error while the disk is too full to write.
	Room func() error
}

// Store implements store.Store.
type Store struct {
	db     *pebble.DB
	room   func() error
	recent recent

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
	options := &pebble.Options{
		FS: config.FS, Logger: logger{}, FormatMajorVersion: pebble.FormatTableFormatV6,
		CacheSize: cacheBytes, MemTableSize: memtableBytes, MemTableStopWritesThreshold: 3,
		L0CompactionThreshold: 4, L0StopWritesThreshold: 24, LBaseMaxBytes: 256 << 20,
	}
	options.Experimental.ReadSamplingMultiplier = -1 // filters keep reads cheap; compactions for them are waste
	options.TargetFileSizes[0] = 16 << 20
	options.Levels[0] = pebble.LevelOptions{
		BlockSize: 4 << 10, IndexBlockSize: 256 << 10, FilterPolicy: bloom.FilterPolicy(10),
		Compression: func() *sstable.CompressionProfile { return sstable.SnappyCompression },
	}
	db, err := pebble.Open(config.Dir, options)
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", config.Dir, err)
	}
	s := &Store{db: db, room: config.Room}
	s.show(1)
	return s, nil
}

// Close closes the database. No other call may be running.
func (s *Store) Close() error {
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
