package redis_test

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/cachetest"
	"github.com/kudos-kv/kudos/pkg/cache/redis"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
)

var post = like.Row{Space: "posts", ID: "p"}

func startBoard(t testing.TB) cache.Board {
	conn := must(journal.StartEmbedded(t.TempDir()))
	t.Cleanup(func() { conn.Close() })
	return must(journal.OpenBoard(t.Context(), conn))
}

// A line leads to a real Board. It can be cut, and it keeps deployments that share the Board apart.
type line struct {
	board  cache.Board
	prefix string
	cut    atomic.Bool
}

var errCut = errors.New("the line to the Board is cut")

func (l *line) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	if l.cut.Load() {
		return nil, 0, errCut
	}
	return l.board.Get(ctx, l.prefix+key)
}

func (l *line) Set(ctx context.Context, key string, value []byte, revision uint64) (bool, error) {
	if l.cut.Load() {
		return false, errCut
	}
	return l.board.Set(ctx, l.prefix+key, value, revision)
}

// A deployment is what the nodes of one data set share.
type deployment struct {
	testing.TB
	storeID, caFile string
	board           cache.Board
	log             *cachetest.Log
	lag             atomic.Int64
}

func deploy(t testing.TB) *deployment {
	return &deployment{TB: t, storeID: "{store}", board: startBoard(t), log: &cachetest.Log{}}
}

func (d *deployment) config(url string) redis.Config {
	return redis.Config{
		URL: url, CAFile: d.caFile, StoreID: d.storeID, Board: &line{board: d.board}, Log: d.log,
		Lag:     func() time.Duration { return time.Duration(d.lag.Load()) },
		Metrics: metrics.New(), Logger: slog.New(slog.NewTextHandler(d.Output(), nil)),
	}
}

// patient keeps a starved machine from passing for a frozen Redis.
func patient(url string) string {
	if strings.Contains(url, "?") {
		return url + "&timeout=10s"
	}
	return url + "?timeout=10s"
}

type node struct {
	*redis.Tier
	t       testing.TB
	line    *line
	metrics *metrics.Set
}

func open(t testing.TB, c redis.Config) node {
	t.Helper()
	tier, err := redis.Open(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { tier.Close() })
	return node{Tier: tier, t: t, line: c.Board.(*line), metrics: c.Metrics}
}

func (d *deployment) node(url string) node {
	d.Helper()
	n := open(d, d.config(url))
	n.healed()
	return n
}

func (d *deployment) like(user string) like.Event {
	return like.Event{Pair: post.Pair("", user), Edge: like.Edge{Kind: "like", Version: d.log.Append()}}
}

func runSuite(t *testing.T, url, caFile string) {
	board := startBoard(t)
	cachetest.Run(t, cachetest.Subject{KeepsEdges: true, KeepsLists: true, Open: func(t *testing.T, log cache.Log) cache.Tier {
		d := &deployment{TB: t, storeID: "{store}", caFile: caFile}
		c := d.config(patient(url))
		c.Board, c.Log = &line{board: board, prefix: rand.Text()}, log
		n := open(t, c)
		n.healed()
		return n
	}})
}

func (n node) view() cache.View {
	return n.Read(n.t.Context(), cache.Lookup{Rows: []like.Row{post}, Viewer: "a"})
}

// healed returns the first view that the node vouches for.
func (n node) healed() (view cache.View) {
	n.t.Helper()
	cachetest.Eventually(n.t, "the tier has healed", func() bool {
		view = n.view()
		return view.Doubt != cache.Forever
	})
	return view
}

// renewed waits until the node has left an epoch and vouches for another.
func (n node) renewed(old cache.Ticket) cache.View {
	n.t.Helper()
	cachetest.Eventually(n.t, "the epoch has ended", func() bool { return n.Ticket().Epoch != old.Epoch })
	return n.healed()
}

func postAt(revision uint64) []like.Folded {
	return []like.Folded{{Row: post, From: revision - 1, Head: like.Head{Revision: revision}}}
}

// put does as an applier does.
func (n node) put(revision uint64) {
	n.t.Helper()
	cachetest.Eventually(n.t, "Put succeeds", func() bool { return n.Put(n.t.Context(), n.Ticket(), postAt(revision), nil) == nil })
}

func (n node) record(e like.Event) { n.Record(n.t.Context(), []like.Event{e}) }

// wantHonest demands that a view hides neither a revision that was put nor an event that was recorded.
func wantHonest(t testing.TB, view cache.View, revision uint64, e like.Event) {
	t.Helper()
	if head := view.Heads[0]; head.Known && head.Revision < revision && !view.Stale {
		t.Fatalf("got revision %d after %d was put", head.Revision, revision)
	}
	if view.Doubt < e.Version && !slices.Contains(view.Pending, e) {
		t.Fatalf("version %d is neither pending nor in doubt: %+v", e.Version, view)
	}
}

// wantShared demands that what one node puts, the other reads.
func wantShared(writer, reader node, revision uint64) {
	writer.t.Helper()
	cachetest.Eventually(writer.t, "the nodes share a cache", func() bool {
		writer.put(revision)
		return reader.healed().Heads[0].Revision == revision
	})
}
