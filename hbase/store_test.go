package hbase

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tsuna/gohbase/pb"

	"github.com/kudos-kv/kudos/hbase/rpc"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configFor(t testing.TB, h stacktest.HBaseTable) Config {
	logger := slog.New(slog.NewTextHandler(t.Output(), nil))
	return Config{Quorum: h.Addr, Table: h.Table, Regions: 3, Timeout: time.Minute, Logger: logger}
}

func openWith(t testing.TB, config Config) *Store {
	t.Helper()
	s, err := Open(t.Context(), config)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func openTable(t testing.TB) (*Store, stacktest.HBaseTable) {
	t.Helper()
	h := stacktest.HBase(t)
	return openWith(t, configFor(t, h)), h
}

func put(key string, revision uint64, name, value string) store.Change {
	return store.Change{Key: key, Revision: revision, Columns: []store.Column{{Name: name, Value: []byte(value)}}}
}

func mustSwap(t testing.TB, s *Store, changes ...store.Change) {
	t.Helper()
	for _, outcome := range s.Swap(t.Context(), changes) {
		if !outcome.Won {
			t.Fatalf("a swap gave %+v", outcome)
		}
	}
}

func wantError(t *testing.T, err error, unavailable bool, text string) {
	t.Helper()
	if err == nil || errors.Is(err, store.ErrUnavailable) != unavailable || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v; want an error with %q, unavailable: %t", err, text, unavailable)
	}
}

func TestConformance(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Store {
		t.Parallel()
		s, _ := openTable(t)
		return s
	})
}

func TestRacingNodesCreateOneSplitTable(t *testing.T) {
	config := configFor(t, stacktest.HBase(t))
	stores, errs := make([]*Store, 4), make([]error, 4)
	var wg sync.WaitGroup
	for i := range stores {
		wg.Go(func() { stores[i], errs[i] = Open(t.Context(), config) })
	}
	wg.Wait()
	must(t, errors.Join(errs...))
	for i, s := range stores {
		mustSwap(t, s, put("\x00", uint64(i), "a", "1"), put("\x80", uint64(i), "a", "1"), put("\xff", uint64(i), "a", "1"))
		if regions := len(*s.router.routes.Load()); regions != config.Regions {
			t.Errorf("%d regions", regions)
		}
		must(t, s.Close())
		wantError(t, s.Read(t.Context(), []store.Query{{Key: "a"}})[0].Err, true, "closed")
	}
}

func TestUnfitTableStopsStartUp(t *testing.T) {
	_, h := openTable(t)
	for fix, edit := range map[string]func(*pb.ColumnFamilySchema){
		"FOREVER": func(f *pb.ColumnFamilySchema) {
			f.Name, f.Attributes = family, []*pb.BytesBytesPair{{First: []byte("TTL"), Second: []byte("86400")}}
		},
		"choose another name": func(f *pb.ColumnFamilySchema) { f.Name = []byte("other") },
	} {
		must(t, h.Alter(t.Context(), h.Table, func(schema *pb.TableSchema) { edit(schema.ColumnFamilies[0]) }))
		_, err := Open(t.Context(), configFor(t, h))
		wantError(t, err, false, fix)
	}
	config := configFor(t, h)
	config.Table = "absent:kudos"
	_, err := Open(t.Context(), config)
	wantError(t, err, false, "NamespaceNotFoundException")
}

func TestBadConfigNamesTheFix(t *testing.T) {
	port, err := stack.FreePort()
	must(t, err)
	nobody := fmt.Sprint("127.0.0.1:", port)
	for _, quorum := range []string{"", nobody + ",", "hbase://" + nobody} {
		_, err = Open(t.Context(), Config{Quorum: quorum})
		wantError(t, err, false, "HOST:PORT")
	}
	_, err = Open(t.Context(), Config{Quorum: nobody, Table: "a,b"})
	wantError(t, err, false, "letters")
	_, err = Open(t.Context(), Config{Quorum: nobody, Timeout: 100 * time.Millisecond})
	wantError(t, err, true, "ZooKeeper at "+nobody)
}

func TestIgnoredConditionStopsStartUp(t *testing.T) {
	s, _ := openTable(t)
	s.conditionField = 1000 // as unknown to this server as the real one is to a server before 2.4
	wantError(t, s.proveCondition(t.Context()), false, "2.4 or later")
}

func TestRejectedRowFailsAlone(t *testing.T) {
	s, h := openTable(t)
	must(t, h.RejectCellsOver(t.Context(), h.Table, 200))
	big := put("b-private", 0, "name", strings.Repeat("v", 200))
	bigWithDelete := put("c-private", 0, "name", strings.Repeat("v", 200))
	bigWithDelete.Columns = append(bigWithDelete.Columns, store.Column{Name: "gone"})

	changes := []store.Change{big, bigWithDelete, {}}
	for i := range 100 {
		changes = append(changes, put(fmt.Sprintf("%c%d", 'a'+i%4, i), 0, "n", "1"))
	}

	outcomes := s.Swap(t.Context(), changes)
	for _, outcome := range outcomes[3:] {
		if !outcome.Won {
			t.Fatalf("a neighbour gave %+v", outcome)
		}
	}
	for _, outcome := range outcomes[:2] {
		wantError(t, outcome.Err, false, "exceeds limit of 200 bytes")
		if cause := outcome.Err.Error(); len(cause) > 200 || strings.Contains(cause, "private") {
			t.Errorf("the cause is long or names the row: %s", cause)
		}
	}
	wantError(t, outcomes[2].Err, false, "row key")

	must(t, h.RejectCellsOver(t.Context(), h.Table, 0))
	mustSwap(t, s, big, bigWithDelete)
}

func TestJointSwapIsOnlyAShortCut(t *testing.T) {
	s, h := openTable(t)
	changes := func(revision uint64) (changes []store.Change) {
		for i := range 200 {
			changes = append(changes, put(fmt.Sprint("row", i), revision, "n", "1"))
		}
		return changes
	}
	usesJoint := func(s *Store) bool {
		can := s.router.routes.Load().find("row").server.link.Load().joint.Load()
		return can != nil && *can
	}
	mustSwap(t, s, changes(0)...)
	if !usesJoint(s) {
		t.Error("a new table does not take joint swaps")
	}

	must(t, h.SetReadOnly(t.Context(), h.Table, true))
	for _, outcome := range s.Swap(t.Context(), changes(1)) {
		wantError(t, outcome.Err, false, "read only")
	}

	// Writable again, but without the coprocessor.
	must(t, h.Alter(t.Context(), h.Table, func(schema *pb.TableSchema) { schema.Attributes = nil }))
	mustSwap(t, s, changes(1)...)
	later := openWith(t, configFor(t, h))
	mustSwap(t, later, changes(2)...)
	if usesJoint(later) {
		t.Error("a table without the coprocessor takes joint swaps")
	}
}

func TestDeletesHoldAcrossFiles(t *testing.T) {
	s, h := openTable(t)
	for revision, value := range [][]byte{[]byte("1"), nil, []byte("2"), nil} {
		mustSwap(t, s, store.Change{Key: "row", Revision: uint64(revision), Columns: []store.Column{{Name: "a", Value: value}}})
		must(t, h.Reopen(t.Context(), h.Table))
		row := s.Read(t.Context(), []store.Query{{Key: "row", Names: []string{"a"}}})[0]
		run := s.Range(t.Context(), []store.Span{{Key: "row", From: "a", Limit: 5}})[0]
		must(t, errors.Join(row.Err, run.Err))
		if string(row.Values[0]) != string(value) || len(run.Columns) != len(value) {
			t.Fatalf("after writing %q: %+v and %+v", value, row, run)
		}
	}
}

// HBase fails a read that collects more of a row than hbase.table.max.rowsize, in bytes.
func TestRangeFetchesOnlyItsSpan(t *testing.T) {
	s, h := openTable(t)
	const perSwap = 10_000
	columns := stacktest.Size(30_000, 2_000_000)
	name := func(i int) string { return fmt.Sprintf("c%07d", i) }
	for from := 0; from < columns; from += perSwap {
		change := store.Change{Key: "wide", Revision: uint64(from / perSwap)}
		for i := from; i < from+perSwap; i++ {
			change.Columns = append(change.Columns, store.Column{Name: name(i), Value: []byte("v")})
		}
		mustSwap(t, s, change)
	}
	must(t, h.Alter(t.Context(), h.Table, func(schema *pb.TableSchema) {
		schema.Attributes = append(schema.Attributes, &pb.BytesBytesPair{First: []byte("hbase.table.max.rowsize"), Second: []byte("10000")})
	}))
	runs := s.Range(t.Context(), []store.Span{
		{Key: "wide", Limit: 50},
		{Key: "wide", From: name(columns / 2), Limit: 50},
		{Key: "wide", From: name(columns - 50), Limit: columns},
		{Key: "wide", From: name(100), To: name(150), Limit: columns},
		{Key: "wide", Limit: columns},
	})
	for i, run := range runs[:4] {
		if run.Err != nil || len(run.Columns) != 50 {
			t.Errorf("span %d: %d columns, %v", i, len(run.Columns), run.Err)
		}
	}
	wantError(t, runs[4].Err, false, "RowTooBigException")
}

func TestGapInRegionsHasNoRoute(t *testing.T) {
	regions := []rpc.Region{{Start: "b", Stop: "c"}, {Start: "d"}}
	known := routes{{Region: regions[0]}, {Region: regions[1]}}
	for key, want := range map[string]*route{"a": nil, "b": &known[0], "bz": &known[0], "c": nil, "d": &known[1], "z": &known[1]} {
		if got := known.find(key); got != want {
			t.Errorf("%q goes to %v", key, got)
		}
	}
	if rpc.Complete(regions) {
		t.Error("they pass for complete")
	}
}
