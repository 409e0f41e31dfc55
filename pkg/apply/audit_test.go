package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
)

// describe lists what the rows and the cache say, with revisions or without.
func (n *node) describe(revisions bool) (lines []string) {
	must(n.t, n.Table.Scan(n.t.Context(), rows.WithTimes, rows.WithTimes, func(page rows.Page) error {
		cached := n.Cache.Read(n.t.Context(), cache.Lookup{Rows: []like.Row{page.Row}}).Heads[0]
		if !revisions {
			page.Head.Revision, cached.Revision = 0, 0
		}
		if page.First {
			lines = append(lines, fmt.Sprint(page.Row, page.Head, cached))
		}
		for _, e := range slices.Concat(page.Edges, page.Times) {
			lines = append(lines, fmt.Sprint(e))
		}
		return nil
	}))
	return lines
}

// overwrite changes one column behind the appliers' backs. A nil value removes it.
func overwrite(row like.Row, name string, value []byte) func(*node) {
	return func(n *node) {
		change := store.Change{Key: rows.Key(row), Revision: n.head(row).Revision, Columns: []store.Column{{Name: name, Value: value}}}
		must(n.t, n.store.Swap(n.t.Context(), []store.Change{change})[0].Err)
	}
}

func miscache(revision uint64) func(*node) {
	return func(n *node) {
		wrong := []like.Folded{{Row: post, Head: like.Head{Revision: revision, Counts: []like.Count{{Name: "like", N: 7}}}}}
		must(n.t, errors.Join(n.Cache.Forget(n.t.Context(), wrong), n.Cache.Put(n.t.Context(), n.Cache.Ticket(), wrong, nil)))
	}
}

func TestAuditFindsAndRepairsDamage(t *testing.T) {
	const time1, time9 = "\x7f\xff\xff\xff\xff\xff\xff\xfe", "\x7f\xff\xff\xff\xff\xff\xff\xf6"
	wrongHead := like.AppendHead(nil, like.Head{Counts: []like.Count{{Name: "like", N: 7}}})
	n := newNode(t)
	n.handle(append(crowd(post, "u", 200), event(annsLike, "like", 1))...) // the item has several pages, and ann one
	sound := n.describe(false)
	for _, c := range []struct {
		name, finding string
		plant         func(*node)
	}{
		{"an item's count", "count differs", overwrite(post, "\x01", wrongHead)},
		{"a user's count", "count differs", overwrite(ann, "\x01", wrongHead)},
		{"an item's missing edge", "two sides", overwrite(post, "eann", nil)},
		{"a user's missing edge", "two sides", overwrite(ann, "eposts\x0042", nil)},
		{"a missing list entry", "list differs", overwrite(post, "t"+time1+"ann", nil)},
		{"a stray list entry", "list differs", overwrite(ann, "tposts\x00"+time9+"42", []byte("like"))},
		{"a list entry of another kind", "list differs", overwrite(post, "t"+time1+"ann", []byte("love"))},
		{"a cached head that is behind", "cached head", miscache(1)},
		{"a cached head that is ahead", "cached head", miscache(1000)},
	} {
		c.plant(n)
		damaged := n.describe(true)
		if dry := n.audit(true); !found(dry, c.finding) || dry.Repaired != 0 || !slices.Equal(n.describe(true), damaged) {
			t.Fatalf("%s: the dry run missed it or changed something: %+v", c.name, dry)
		}
		if tally := n.audit(false); !found(tally, c.finding) || tally.Repaired != tally.Differences || !slices.Equal(n.describe(false), sound) {
			t.Fatalf("%s: not repaired: %+v", c.name, tally)
		}
	}
	if tally := n.audit(false); tally.Differences != 0 || tally.Rows != 202 {
		t.Errorf("after all repairs: %+v", tally)
	}
}

func found(tally audit.Tally, what string) bool {
	return slices.ContainsFunc(tally.Findings, func(f audit.Finding) bool { return strings.Contains(f.What, what) })
}

func TestAuditResumesALostSweep(t *testing.T) {
	n := newNode(t)
	n.handle(event(annsLike, "like", 1))
	n.erase(ann, 2)
	if tally := n.audit(false); tally.Differences != 0 {
		t.Errorf("while the sweep is queued: %+v", tally)
	}
	n.sweeps = nil
	if dry := n.audit(true); !found(dry, "no sweep") || len(n.sweeps) != 0 {
		t.Errorf("the dry run: %+v, with %d sweeps", dry, len(n.sweeps))
	}
	if tally := n.audit(false); tally.Repaired != 1 || n.sweepAll() != 1 || n.head(post).Total() != 0 || n.head(ann).Erasing() {
		t.Errorf("got %+v and %+v", tally, n.head(post))
	}
}

// unhurried is a cache whose updates are still on their way.
type unhurried struct{ cache.Tier }

func (unhurried) Put(context.Context, cache.Ticket, []like.Folded, []like.Event) error {
	return context.DeadlineExceeded
}

func TestSweepThatIsBetweenItsStepsIsNoFinding(t *testing.T) {
	n := newNode(t)
	n.handle(event(annsLike, "like", 1))
	n.erase(ann, 2)
	slow := New(n.Config)
	slow.Cache = unhurried{n.Cache}
	if err := slow.Sweep(t.Context(), n.sweeps[0]); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	if tally := n.audit(true); tally.Differences != 0 || tally.Skipped == 0 {
		t.Errorf("got %+v", tally)
	}
}

func TestErasedUsersEdgesAreDroppedAfterTheGracePeriodButNotALaterUnlike(t *testing.T) {
	n, later := newNode(t), ann.Pair("posts", "43")
	n.handle(event(annsLike, "like", 1))
	n.erase(ann, 2)
	n.sweepAll()
	n.handle(event(later, like.None, 4))
	expect := func(when string, tally audit.Tally, ofAnn, ofPost int) {
		t.Helper()
		const head = 1
		if a, p := len(n.columns(ann).Columns)-head, len(n.columns(post).Columns)-head; a != ofAnn || p != ofPost || tally.Differences != 0 {
			t.Errorf("%s: ann has %d columns and the post %d, want %d and %d; %+v", when, a, p, ofAnn, ofPost, tally)
		}
	}
	expect("within the grace period", n.audit(false), 2, 1)
	n.Grace = 0
	expect("after a dry run", n.audit(true), 2, 1)
	expect("after the grace period", n.audit(false), 1, 0)
	n.handle(event(annsLike, "like", 1), event(later, "like", 3), like.History(ann.Pair("posts", "44"), "like", 1e6))
	if total := n.head(ann).Total() + n.head(post).Total() + n.head(later.ItemRow()).Total(); total != 0 {
		t.Errorf("replays and an import brought back %d likes", total)
	}
}

func TestUnlikeThatIsReplayedAfterItsEdgeWasDroppedStillReachesTheFeed(t *testing.T) {
	n := newNode(t)
	n.handle(event(annsLike, "like", 1))
	n.store.refused = map[string]error{rows.Key(post): errors.New("rejected")}
	n.handle(event(annsLike, like.None, 2))
	n.store.refused, n.Grace = nil, 0
	n.erase(ann, 3)
	n.sweepAll()
	n.audit(false)
	n.retryAll()
	if last := n.changes[len(n.changes)-1]; last.Liked() || last.Version <= live+1 {
		t.Errorf("the feed ends with %+v", last)
	}
}

func TestErasedUsersEdgeIsDroppedAlsoIfItsItemWasErasedLater(t *testing.T) {
	n := newNode(t)
	n.Grace = 0
	n.handle(event(annsLike, "like", 1))
	n.erase(ann, 2)
	n.sweepAll()
	n.erase(post, 4)
	n.sweepAll()
	n.audit(false)
	if a, p := n.columns(ann).Columns, n.columns(post).Columns; len(a) != 1 || len(p) != 1 {
		t.Errorf("more than the heads are left: %q and %q", a, p)
	}
	n.handle(event(annsLike, "like", 3))
	if total := n.head(ann).Total() + n.head(post).Total(); total != 0 {
		t.Errorf("a like from between the erasures came back on %d sides", total)
	}
}
