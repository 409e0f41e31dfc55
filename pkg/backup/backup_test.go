package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/apply"
	"github.com/kudos-kv/kudos/pkg/backup"
	"github.com/kudos-kv/kudos/pkg/cache/memory"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

const live = like.FirstLiveVersion

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is a store with an applier that sweeps at once.
type site struct {
	*apply.Applier
	t      testing.TB
	parked []like.Envelope
}

func newSite(t testing.TB) *site {
	counters, tier := metrics.New(), memory.New(nil, 0, 1<<20)
	s := &site{t: t, Applier: apply.New(apply.Config{
		Table: rows.New(new(storetest.Memory), counters), Cache: tier, Metrics: counters,
		Publish: func(context.Context, []like.Event) error { return nil },
	})}
	s.QueueSweep = s.Sweep
	return s
}

func pair(item, user string) like.Pair { return like.Pair{Space: "posts", Item: item, User: user} }

func event(item, user, kind string, n uint64) like.Event {
	return like.Event{Pair: pair(item, user), Edge: like.Edge{Kind: kind, Version: live + n, At: like.Micros(n)}}
}

func fence(row like.Row, n uint64) like.Envelope {
	return like.Envelope{Fences: []like.Fence{{Row: row, Version: live + n, At: like.Micros(n)}}}
}

func events(all ...like.Event) like.Envelope { return like.Envelope{Events: all} }

func (s *site) apply(batches ...like.Envelope) {
	for _, batch := range batches {
		_, cause := s.Apply(s.t.Context(), batch)
		must(s.t, cause)
	}
}

// sample has one of everything.
func sample(t testing.TB) *site {
	s := newSite(t)
	s.apply(
		events(event("1", "ann", "like", 1), event("1", "bob", "❤", 1), event("2", "ann", "like", 1), event("1", "erased", "like", 1),
			event("removed", "bob", "like", 1), event("1", "leaving", "like", 1), like.History(pair("3", "ann"), "like", 5e6), like.History(pair("3", "bob"), "like", 0)),
		events(event("2", "ann", like.None, 2), event("1", "ann", "like", 2)),
		fence(like.Row{ID: "erased"}, 3), fence(like.Row{Space: "posts", ID: "removed"}, 4),
		events(event("2", "erased", "like", 5)),
	)
	s.parked = []like.Envelope{events(event("4", "ann", "like", 6), event("2", "ann", "like", 1), event("4", "erased", "like", 2)), fence(like.Row{ID: "leaving"}, 7)}
	return s
}

func (s *site) backup() []byte {
	var file bytes.Buffer
	header := backup.Header{CreatedAt: time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC), ChangesCursor: "cursor"}
	must(s.t, backup.Write(s.t.Context(), &file, header, s.Table, func(_ context.Context, visit func([]byte) error) (err error) {
		for _, message := range s.parked {
			err = errors.Join(err, visit(message.Encode()))
		}
		return err
	}))
	return file.Bytes()
}

func (s *site) restore(file []byte, through backup.Apply) error {
	contents, err := backup.Verify(bytes.NewReader(file))
	must(s.t, err)
	return backup.Restore(s.t.Context(), bytes.NewReader(file), contents, s.Table, through)
}

func (s *site) label() rows.Label {
	label, err := s.Table.Label(s.t.Context())
	must(s.t, err)
	return label
}

// state lists all that a backup promises to keep, once the parked messages are applied.
func (s *site) state() (lines []string) {
	s.apply(s.parked...)
	must(s.t, s.Table.Scan(s.t.Context(), rows.WithTimes, rows.WithTimes, func(page rows.Page) error {
		if page.Head.Revision = 0; page.First {
			lines = append(lines, fmt.Sprint(page.Row, page.Head))
		}
		for _, e := range slices.Concat(page.Edges, page.Times) {
			lines = append(lines, fmt.Sprint(page.Row, e.Pair, e.Kind, e.Version, e.At))
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func (s *site) mustEqual(source *site) {
	s.t.Helper()
	if got, want := s.state(), source.state(); !slices.Equal(got, want) {
		s.t.Errorf("restored\n%.2000s\nwant\n%.2000s", fmt.Sprint(got), fmt.Sprint(want))
	}
}

// The bytes of format 1 are in users' archives. To change them, raise like.Format and keep reading these.
func stored(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/format1.backup")
	must(t, err)
	return file
}

func TestFormat1NeverChanges(t *testing.T) {
	if got := sample(t).backup(); !bytes.Equal(got, stored(t)) {
		t.Errorf("wrote %q", got)
	}
}

func TestRestoreKeepsVersionsUnlikesFencesAndParkedWrites(t *testing.T) {
	c, err := backup.Verify(bytes.NewReader(stored(t)))
	if err != nil || c.Likes != 6 || c.Unlikes != 3 || c.Erasures != 3 || c.Parked != 3 || c.Highest != live+7 || c.ChangesCursor != "cursor" {
		t.Errorf("got %+v, %v", c, err)
	}
	target := newSite(t)
	must(t, target.restore(stored(t), target.Apply))
	target.apply(events(like.History(pair("2", "ann"), "like", 9e6), like.History(pair("1", "erased"), "like", 9e6), like.History(pair("removed", "bob"), "like", 9e6)))
	target.mustEqual(sample(t))
	if label := target.label(); label.Restoring != "" || label.Store == "" || label.Mark != c.Highest {
		t.Errorf("got %+v", label)
	}
}

func TestBackupOfManyFramesRestores(t *testing.T) {
	source, target := newSite(t), newSite(t)
	var many like.Envelope
	for i := range 1500 {
		many.Events = append(many.Events, event(fmt.Sprintf("%0250d", i%500), fmt.Sprintf("%0250d", i%7), "like", 1))
	}
	for i := range 600 {
		many.Fences = append(many.Fences, fence(like.Row{ID: fmt.Sprint(i)}, 2).Fences...)
	}
	source.apply(many)
	must(t, target.restore(source.backup(), target.Apply))
	target.mustEqual(source)
}

func TestAnyCutFlippedOrAddedByteIsRefused(t *testing.T) {
	file := stored(t)
	for i := range file {
		if _, err := backup.Verify(bytes.NewReader(file[:i])); !errors.Is(err, like.ErrDamaged) {
			t.Errorf("cut at %d: %v", i, err)
		}
		for _, bits := range []byte{0x01, 0x80} {
			flipped := slices.Clone(file)
			flipped[i] ^= bits
			if _, err := backup.Verify(bytes.NewReader(flipped)); err == nil {
				t.Errorf("a flip at %d passed", i)
			}
		}
	}
	if _, err := backup.Verify(bytes.NewReader(append(file, 0))); !errors.Is(err, like.ErrDamaged) {
		t.Errorf("with a byte added: %v", err)
	}
}

func TestNewerBackupAsksForAnUpgrade(t *testing.T) {
	file := stored(t)
	file[bytes.IndexByte(file, '\n')+1]++
	if _, err := backup.Verify(bytes.NewReader(file)); !errors.Is(err, like.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

func TestTargetThatIsInUseIsRefusedAndUntouched(t *testing.T) {
	withLike, withLog := newSite(t), newSite(t)
	withLike.apply(events(event("9", "zoe", "like", 1)))
	_, err := withLog.Table.Relabel(t.Context(), rows.Label{Store: "s", Log: "l"})
	must(t, err)
	for _, target := range []*site{withLike, withLog} {
		state, label := target.state(), target.label()
		if err := target.restore(stored(t), target.Apply); !errors.Is(err, backup.ErrNotEmpty) || !slices.Equal(target.state(), state) || target.label() != label {
			t.Errorf("got %v and %+v", err, target.label())
		}
	}
}

func TestInterruptedRestoreIsMarkedAndOnlyTheSameBackupFinishesIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		target, errDown := newSite(t), errors.New("down")
		err := target.restore(stored(t), func(ctx context.Context, batch like.Envelope) (like.Envelope, error) {
			if len(batch.Events) > 1 {
				target.apply(events(batch.Events[0]))
				return events(batch.Events[1:]...), errDown
			}
			if len(batch.Events) == 1 {
				return batch, errDown
			}
			return target.Apply(ctx, batch)
		})
		if !errors.Is(err, errDown) || target.label().Restoring == "" {
			t.Fatalf("got %v and %+v", err, target.label())
		}
		if err := target.restore(newSite(t).backup(), target.Apply); !errors.Is(err, backup.ErrNotEmpty) {
			t.Errorf("another backup: %v", err)
		}
		must(t, target.restore(stored(t), target.Apply))
		if target.mustEqual(sample(t)); target.label().Restoring != "" {
			t.Errorf("got %+v", target.label())
		}
	})
}

func TestFileThatChangesAfterItWasVerifiedNeverPassesForRestored(t *testing.T) {
	contents, err := backup.Verify(bytes.NewReader(stored(t)))
	must(t, err)
	target := newSite(t)
	err = backup.Restore(t.Context(), bytes.NewReader(newSite(t).backup()), contents, target.Table, target.Apply)
	if !errors.Is(err, like.ErrDamaged) || target.label().Restoring == "" {
		t.Errorf("got %v and %+v", err, target.label())
	}
}

func FuzzVerify(f *testing.F) {
	whole := stored(f)
	f.Add(whole)
	f.Fuzz(func(t *testing.T, file []byte) {
		if _, err := backup.Verify(bytes.NewReader(file)); (err == nil) != bytes.Equal(file, whole) {
			t.Errorf("%q: %v", file, err)
		}
	})
}
