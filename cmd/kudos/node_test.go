package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/service"
)

// An inProcess is an embedded node whose appliers a test can pause, which no flag allows.
type inProcess struct {
	*node
	t     *testing.T
	parts int // of undo, without the appliers
}

func tryNode(t *testing.T, data string, flags ...string) (*inProcess, error) {
	t.Helper()
	call, err := newParser().Parse(append([]string{"serve", "--data", data, "--kinds", "like,love"}, flags...))
	if err != nil {
		t.Fatal(err)
	}
	n, err := openNode(t.Context(), call.Selected().Target.Addr().Interface().(*serveCommand))
	if err != nil {
		return nil, err
	}
	p := &inProcess{node: n, t: t, parts: len(n.undo)}
	t.Cleanup(p.close)
	return p, nil
}

func pausedNode(t *testing.T, data string, flags ...string) *inProcess {
	t.Helper()
	p, err := tryNode(t, data, flags...)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *inProcess) close() {
	if err := p.undo.run(); err != nil {
		p.t.Error(err)
	}
}

// drain applies what is logged, and pauses again.
func (p *inProcess) drain() {
	p.t.Helper()
	p.startAppliers()
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	if err := p.Log.AwaitSettled(ctx); err != nil {
		p.t.Fatal(err)
	}
	appliers := p.undo[p.parts:]
	p.undo = p.undo[:p.parts]
	if err := appliers.run(); err != nil {
		p.t.Fatal(err)
	}
}

func (p *inProcess) set(item, user, kind string) (version uint64) {
	p.t.Helper()
	receipt, err := p.Write([]like.Event{{Pair: like.Pair{Space: "s", Item: item, User: user}, Edge: like.Edge{Kind: kind}}})
	if err != nil {
		p.t.Error(err)
	}
	return receipt.Version
}

func (p *inProcess) view(item, viewer string) service.Summary {
	return p.Summaries(p.t.Context(), "s", []string{item}, viewer)[0]
}

func (p *inProcess) expect(item, viewer string, count int64, kind string, stale bool) {
	p.t.Helper()
	if s := p.view(item, viewer); s.Head.Total() != count || s.Kind != kind || s.Stale != stale || s.Unknown {
		p.t.Errorf("%s sees %+v; want count %d, kind %q, stale %v", viewer, s, count, kind, stale)
	}
}

// items walks a user's list two at a time.
func (p *inProcess) items(user string) (items []string) {
	q := service.PageQuery{List: like.List{Row: like.Row{ID: user}, Space: "s"}, Limit: 2}
	for {
		page, err := p.List(p.t.Context(), q)
		if err != nil || page.Stale {
			p.t.Errorf("%+v, %v", page, err)
		}
		for _, entry := range page.Entries {
			items = append(items, entry.Peer)
		}
		if q.Cursor = page.Next; q.Cursor == "" {
			return items
		}
	}
}

func TestAnUnlikeShowsAtOnceWhileTheApplierIsPaused(t *testing.T) {
	data := t.TempDir()
	p := pausedNode(t, data)
	p.set("p", "a", "like")
	p.set("p", "b", "like")
	p.drain()
	p.expect("p", "a", 2, "like", false)
	p.set("p", "a", like.None)
	p.expect("p", "a", 1, like.None, false)
	p.expect("p", "b", 2, "like", false)

	// A restart forgets pending writes, and says so until they are applied.
	p.close()
	p = pausedNode(t, data)
	p.expect("p", "a", 2, "like", true)
	p.drain()
	p.expect("p", "a", 1, like.None, false)
}

func TestAUsersListAndTotalsIncludePendingWrites(t *testing.T) {
	p := pausedNode(t, t.TempDir())
	for _, item := range []string{"1", "2", "3", "4"} {
		p.set(item, "a", "like")
	}
	p.drain()
	p.set("4", "a", like.None)
	p.set("3", "a", like.None)
	p.set("1", "a", "love")
	p.set("5", "a", "like")
	for range 2 {
		head, stale, err := p.Totals(t.Context(), "a")
		if got := p.items("a"); !slices.Equal(got, []string{"5", "2", "1"}) || head.Total() != 3 || stale || err != nil {
			t.Errorf("list %v, totals %+v, stale %v, %v", got, head, stale, err)
		}
		p.drain()
	}
}

func TestTooManyPendingWritesAreStaleUntilApplied(t *testing.T) {
	p := pausedNode(t, t.TempDir())
	events := make([]like.Event, cache.MaxPending+1)
	for i := range events {
		events[i] = like.Event{Pair: like.Pair{Space: "s", Item: fmt.Sprint(i), User: "a"}, Edge: like.Edge{Kind: "like"}}
	}
	if _, err := p.Write(events); err != nil {
		t.Fatal(err)
	}
	p.expect("0", "a", 1, "like", true)
	p.drain()
	p.expect(fmt.Sprint(cache.MaxPending), "a", 1, "like", false)
}

// Each user has items of their own, so the right count is known at every step of the applier.
func TestEveryReadShowsTheUsersLastWriteWhileTheApplierRaces(t *testing.T) {
	p := pausedNode(t, t.TempDir())
	p.startAppliers()
	var users sync.WaitGroup
	for seed := range uint64(16) {
		users.Go(func() {
			random, user, liked := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint("seed", seed), map[string]bool{}
			for range 60 {
				item, kind := fmt.Sprint(user, "-", random.IntN(3)), []string{like.None, "like", "love"}[random.IntN(3)]
				p.set(item, user, kind)
				count := int64(1)
				if liked[item] = true; kind == like.None {
					count = 0
					delete(liked, item)
				}
				for range 1 + random.IntN(20) {
					p.expect(item, user, count, kind, false)
					if head, _, err := p.Totals(t.Context(), user); err != nil || head.Total() != int64(len(liked)) {
						t.Errorf("%s has %d likes, and totals %+v, %v", user, len(liked), head, err)
					}
				}
			}
		})
	}
	users.Wait()
}

func TestOnlyTheStoresOwnCurrentLogStarts(t *testing.T) {
	data, other, old := t.TempDir(), t.TempDir(), t.TempDir()
	move := func(from, to string) {
		t.Helper()
		if err := os.RemoveAll(filepath.Join(to, "log")); err != nil {
			t.Fatal(err)
		}
		if from == "" {
			return
		}
		if err := os.CopyFS(filepath.Join(to, "log"), os.DirFS(filepath.Join(from, "log"))); err != nil {
			t.Fatal(err)
		}
	}
	refused := func(cause string, flags ...string) {
		t.Helper()
		if _, err := tryNode(t, data, flags...); err == nil || !strings.Contains(err.Error(), cause) {
			t.Fatalf("got %v; want %q", err, cause)
		}
	}
	pausedNode(t, other).close()
	pausedNode(t, data).close()
	move(data, old)
	p := pausedNode(t, data)
	first := p.set("p", "a", "like")
	p.drain()
	p.close()

	move(old, data)
	refused("behind the store")
	refused("behind the store", "--replace-log")
	move(other, data)
	refused("another store", "--replace-log")
	move("", data)
	refused("--replace-log")

	p = pausedNode(t, data, "--replace-log")
	p.expect("p", "a", 1, "like", false)
	if next := p.set("p", "a", like.None); next <= first || next > like.MaxVersion {
		t.Errorf("the new log gave version %d after %d", next, first)
	}
	p.drain()
	p.close()
	p = pausedNode(t, data)
	p.expect("p", "a", 0, like.None, false)
	p.close()
	move(old, data)
	refused("another log")
}
