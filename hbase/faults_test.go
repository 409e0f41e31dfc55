package hbase

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
	"github.com/kudos-kv/kudos/pkg/store"
)

const (
	loadWriters = 2
	loadRows    = 200 // for each writer: enough to go jointly
	patience    = 3 * time.Minute
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

// A load swaps rows all over the table. Each swap adds a column and replaces the one named "n".
// It fails the test if a read ever shows less than was acknowledged, or half of a swap.
type load struct {
	t           *testing.T
	store       *Store
	rounds      [loadWriters]atomic.Int64 // in which every row won
	unavailable atomic.Int64
	stop        func()
}

func startLoad(t *testing.T, s *Store) *load {
	l := &load{t: t, store: s}
	ctx, cancel := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	for writer := range loadWriters {
		wg.Go(func() { l.write(ctx, writer) })
	}
	l.stop = func() {
		cancel()
		wg.Wait()
	}
	t.Cleanup(l.stop)
	l.awaitProgress()
	return l
}

func loadKey(writer, row int) string {
	return fmt.Sprintf("%s%d", []byte{byte(row * 256 / loadRows)}, writer)
}

func (l *load) write(ctx context.Context, writer int) {
	acknowledged := map[string]uint64{}
	queries := make([]store.Query, loadRows)
	for i := range queries {
		queries[i] = store.Query{Key: loadKey(writer, i), Names: []string{"n"}}
	}
	for sleep(ctx, 5*time.Millisecond) {
		var changes []store.Change
		for i, row := range l.store.Read(ctx, queries) {
			key := queries[i].Key
			if l.failed(ctx, row.Err) {
				continue
			}
			if n, _ := strconv.ParseUint(string(row.Values[0]), 10, 64); n != row.Revision || n < acknowledged[key] {
				l.t.Errorf("row %q has n=%d at revision %d, after %d was acknowledged", key, n, row.Revision, acknowledged[key])
				return
			}
			change := put(key, row.Revision, "n", fmt.Sprint(row.Revision+1))
			change.Columns = append(change.Columns, store.Column{Name: fmt.Sprint("r", row.Revision), Value: []byte("x")})
			changes = append(changes, change)
		}
		wins := 0
		for i, outcome := range l.store.Swap(ctx, changes) {
			if !l.failed(ctx, outcome.Err) && outcome.Won {
				acknowledged[changes[i].Key] = changes[i].Revision + 1
				wins++
			}
		}
		if wins == loadRows {
			l.rounds[writer].Add(1)
		}
	}
}

func (l *load) failed(ctx context.Context, err error) bool {
	switch {
	case err != nil && !errors.Is(err, store.ErrUnavailable):
		l.t.Errorf("a fault was blamed on a row: %v", err)
	case err != nil && ctx.Err() == nil:
		l.unavailable.Add(1)
	}
	return err != nil
}

// awaitProgress waits until each row has been read and swapped afresh.
func (l *load) awaitProgress() {
	l.t.Helper()
	for writer := range l.rounds {
		before := l.rounds[writer].Load()
		eventually(l.t, "swaps win", func() bool { return l.t.Failed() || l.rounds[writer].Load() > before+2 })
	}
}

// finish checks that each row is listed, with a column for each of its revisions.
func (l *load) finish() {
	l.t.Helper()
	l.awaitProgress()
	l.stop()
	rows := 0
	for after := ""; ; {
		keys, err := l.store.Keys(l.t.Context(), after, 7)
		must(l.t, err)
		if len(keys) == 0 {
			break
		}
		for _, after = range keys {
			run := l.store.Range(l.t.Context(), []store.Span{{Key: after, Limit: 1 << 20}})[0]
			if rows++; run.Err != nil || len(run.Columns) != 1+int(run.Revision) {
				l.t.Fatalf("row %q has %d columns at revision %d: %v", after, len(run.Columns), run.Revision, run.Err)
			}
		}
	}
	if rows != loadWriters*loadRows {
		l.t.Errorf("Keys lists %d rows", rows)
	}
}

func TestSplitsGoUnnoticed(t *testing.T) {
	s, h := openTable(t)
	l := startLoad(t, s)
	must(t, h.Split(t.Context(), h.Table))
	l.awaitProgress()
	must(t, h.Reopen(t.Context(), h.Table))
	l.finish()
	if regions, failures := len(*s.router.routes.Load()), l.unavailable.Load(); regions != 6 || failures > 0 {
		t.Errorf("%d regions and %d failed rows; want 6 and none", regions, failures)
	}
}

func TestMovesGoUnnoticed(t *testing.T) {
	stacktest.HBase(t) // skips if it cannot run here
	h, err := stack.StartHBase(t.Context(), t.TempDir(), stack.HBaseOptions{Quick: true, Site: map[string]string{
		"hbase.regionservers": "2", "hbase.regionserver.port": "0", "hbase.master.wait.on.regionservers.mintostart": "2",
	}})
	must(t, err)
	t.Cleanup(h.Kill)
	// With one region, each move leaves a server with none. With three, every call needs both.
	for _, regions := range []int{1, 3} {
		config := configFor(t, stacktest.HBaseTable{HBase: h, Table: fmt.Sprint("moving", regions)})
		config.Regions = regions
		s := openWith(t, config)
		l := startLoad(t, s)
		for range 2 {
			before := s.router.routes.Load().find("row").Server
			must(t, h.Move(t.Context(), config.Table))
			l.awaitProgress()
			if after := s.router.routes.Load().find("row").Server; after == before {
				t.Errorf("the row is still on %s", after)
			}
		}
		l.finish()
		if failures := l.unavailable.Load(); failures > 0 {
			t.Errorf("%d failed rows", failures)
		}
	}
}

func knownDown(t *testing.T, s *Store) bool {
	// An impatient caller, who would get a timeout from any call that waited.
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	err := s.Read(ctx, []store.Query{{Key: "row"}})[0].Err
	return errors.Is(err, errDown) && errors.Is(err, store.ErrUnavailable)
}

func TestFrozenHBaseIsNoticedAndHeals(t *testing.T) {
	_, h := openTable(t)
	config := configFor(t, h)
	config.Timeout = 5 * time.Second
	s, idle := openWith(t, config), openWith(t, config)
	l := startLoad(t, s)

	h.Freeze()
	// More than the sockets hold, so the write itself blocks.
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	wantError(t, s.Swap(ctx, []store.Change{put("big", 1, "a", string(make([]byte, 9<<20)))})[0].Err, true, "")
	eventually(t, "calls fail fast", func() bool { return knownDown(t, s) && knownDown(t, idle) })
	time.Sleep(stacktest.Size(0, time.Minute))
	h.Thaw()
	l.finish()
}

func TestKilledHBaseLosesNothingAndHeals(t *testing.T) {
	s, h := openTable(t)
	l := startLoad(t, s)
	h.Kill()
	eventually(t, "calls fail fast", func() bool { return knownDown(t, s) })
	must(t, h.Restart(t.Context()))
	l.finish()
}
