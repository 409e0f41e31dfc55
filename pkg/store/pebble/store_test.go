package pebble

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

func open(t *testing.T, config Config) *Store {
	t.Helper()
	s, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func closing[S store.Store](t *testing.T, s S) S {
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store { return closing(t, open(t, Config{Dir: t.TempDir()})) })
}

func TestConformanceWithATinyCacheAndFilter(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		return closing(t, open(t, Config{FS: vfs.NewMem(), Ranged: 'c', Shrink: 17}))
	})
}

func TestConformanceThroughPowerLoss(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		disk := vfs.NewCrashableMem()
		return closing(t, &crashing{t: t, disk: disk, store: open(t, Config{FS: disk})})
	})
}

func put(key string, revision uint64, name, value string) []store.Change {
	return []store.Change{{Key: key, Revision: revision, Columns: []store.Column{{Name: name, Value: []byte(value)}}}}
}

func revision(t *testing.T, s store.Store, key string) uint64 {
	t.Helper()
	row := s.Read(t.Context(), []store.Query{{Key: key}})[0]
	if row.Err != nil {
		t.Fatal(row.Err)
	}
	return row.Revision
}

// Each swap adds one column, so a row that is whole has as many columns as its revision.
func TestPowerLossKeepsWhatWasSeenAndTearsNothing(t *testing.T) {
	disk := vfs.NewCrashableMem()
	s := closing(t, open(t, Config{FS: disk}))
	var stop atomic.Bool
	done := make(chan struct{})
	go func() {
		defer close(done)
		for n := uint64(0); !stop.Load() && n < 20_000; n++ {
			s.Swap(t.Context(), put("row", n, fmt.Sprint("c", n), strings.Repeat("v", 50)))
		}
	}()
	defer func() {
		stop.Store(true)
		<-done
	}()
	for seed := range uint64(20) {
		seen := revision(t, s, "row")
		after := open(t, Config{FS: disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: int(seed%2) * 50, RNG: rand.New(rand.NewPCG(seed, 0))})})
		run := after.Range(t.Context(), []store.Span{{Key: "row", Limit: 1 << 20}})[0]
		if run.Err != nil || run.Revision < seen || uint64(len(run.Columns)) != run.Revision {
			t.Errorf("seed %d: saw revision %d; after the crash it is %d with %d columns (%v)", seed, seen, run.Revision, len(run.Columns), run.Err)
		}
		if err := after.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryStoredKeyIsFoundAfterAReopenWhetherOrNotTheFilterHoldsThemAll(t *testing.T) {
	const rows = 300
	disk, wide := vfs.NewMem(), strings.Repeat("v", maxPacked)
	s := open(t, Config{FS: disk})
	for n := range rows {
		s.Swap(t.Context(), put(fmt.Sprint("row", n), 0, "a", wide))
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	for shrink, whole := range map[uint]bool{0: true, 20: false} {
		s := open(t, Config{FS: disk, Shrink: shrink})
		if s.learning.Wait(); s.known.whole.Load() != whole {
			t.Errorf("shrunk by %d: want whole = %v", shrink, whole)
		}
		for n := range rows {
			row := s.Read(t.Context(), []store.Query{{Key: fmt.Sprint("row", n), Names: []string{"a", "b"}}})[0]
			if row.Revision != 1 || string(row.Values[0]) != wide || row.Values[1] != nil {
				t.Fatalf("shrunk by %d: row %d is %+v", shrink, n, row)
			}
		}
		if err := s.Close(); err != nil {
			t.Fatal(err)
		}
	}
}

// reader takes a view | a swap lands | the record is cached, or evicted | reader reads, and may fill
func TestAnOldViewNeitherSeesNorReplacesALaterRecord(t *testing.T) {
	s := closing(t, open(t, Config{FS: vfs.NewMem()}))
	s.Swap(t.Context(), put("row", 0, "a", "1"))
	old := s.reader()
	defer old.close()
	s.Swap(t.Context(), put("row", 1, "a", "2"))
	for range 2 {
		if rec, err := old.record("row"); err != nil || rec.revision != 1 {
			t.Errorf("the old view has revision %d (%v)", rec.revision, err)
		}
		if got := revision(t, s, "row"); got != 2 {
			t.Errorf("a new view has revision %d", got)
		}
		slot := s.recent.Lock(recordKey(nil, "row"))
		slot.Delete()
		slot.Unlock()
	}
}

// onSync returns a disk that calls hook before each sync of Pebble's log.
func onSync(hook func() error) vfs.FS {
	return errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if strings.HasSuffix(op.Path, ".log") && (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) {
			return hook()
		}
		return nil
	}))
}

func TestASwapCannotBeReadBeforeItsSyncEnds(t *testing.T) {
	var holding atomic.Bool
	entered, release := make(chan struct{}), make(chan struct{})
	s := closing(t, open(t, Config{FS: onSync(func() error {
		if holding.CompareAndSwap(true, false) {
			close(entered)
			<-release
		}
		return nil
	})}))
	holding.Store(true)
	swapped := make(chan store.Outcome)
	go func() { swapped <- s.Swap(t.Context(), put("row", 0, "a", "1"))[0] }()
	<-entered
	if got := revision(t, s, "row"); got != 0 {
		t.Errorf("read revision %d during its sync", got)
	}
	close(release)
	if outcome := <-swapped; !outcome.Won || revision(t, s, "row") != 1 {
		t.Errorf("after the sync: %+v at revision %d", outcome, revision(t, s, "row"))
	}
}

func TestAFailedSyncIsNeverASuccess(t *testing.T) {
	var failing atomic.Bool
	s := closing(t, open(t, Config{FS: onSync(func() error {
		if failing.Load() {
			return errorfs.ErrInjected
		}
		return nil
	})}))
	s.Swap(t.Context(), put("row", 0, "a", "1"))
	failing.Store(true)
	for range 2 {
		if outcome := s.Swap(t.Context(), put("row", 1, "a", "2"))[0]; outcome.Won || !errors.Is(outcome.Err, store.ErrUnavailable) {
			t.Fatalf("outcome = %+v", outcome)
		}
	}
	if got := revision(t, s, "row"); got != 1 {
		t.Errorf("revision = %d, want the last one that was synced", got)
	}
}

func TestAFullDiskPausesSwaps(t *testing.T) {
	room := errors.New("full")
	s := closing(t, open(t, Config{FS: vfs.NewMem(), Room: func() error { return room }}))
	if outcome := s.Swap(t.Context(), put("row", 0, "a", "1"))[0]; !errors.Is(outcome.Err, store.ErrUnavailable) {
		t.Fatalf("on a full disk: %+v", outcome)
	}
	room = nil
	if outcome := s.Swap(t.Context(), put("row", 0, "a", "1"))[0]; !outcome.Won {
		t.Fatalf("with room again: %+v", outcome)
	}
}
