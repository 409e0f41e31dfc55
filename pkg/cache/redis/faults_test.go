package redis_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/cachetest"
	"github.com/kudos-kv/kudos/pkg/cache/redis"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func count(c prometheus.Counter) int {
	var m dto.Metric
	_ = c.Write(&m)
	return int(m.GetCounter().GetValue())
}

func (s server) restart(t testing.TB) {
	t.Helper()
	s.Kill()
	if err := s.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
}

// twoNodes returns nodes that have cached revision 1 on one server.
func twoNodes(t *testing.T, query string) (d *deployment, r server, a, b node) {
	d, s := deploy(t), plainSite(t)
	r = s.single()
	a, b = d.node(s.url("", r.Addr+query)), d.node(s.url("", r.Addr+query))
	wantShared(a, b, 1)
	return d, r, a, b
}

// retireBehind ends the epoch while a node cannot see the Board, and returns that node's ticket.
func (d *deployment) retireBehind(n node) cache.Ticket {
	ticket := n.Ticket()
	n.line.cut.Store(true)
	if err := redis.Retire(d.Context(), d.board); err != nil {
		d.Fatal(err)
	}
	return ticket
}

func wantDown(t *testing.T, n node) {
	t.Helper()
	if view := n.view(); view.Heads[0].Known || view.Doubt != cache.Forever || n.Health() == nil {
		t.Fatalf("got %+v and health %v", view, n.Health())
	}
}

func TestATierStartsWithoutRedisAndHeals(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	r := s.single()
	r.Kill()
	n, e := open(t, d.config(s.url("", r.Addr))), d.like("a")
	wantDown(t, n)
	n.record(e)
	n.put(1)
	r.restart(t)
	wantHonest(t, n.healed(), 1, e)
	wantShared(n, n, 2)
}

func TestWritesGoOnWhileRedisIsKilled(t *testing.T) {
	t.Parallel()
	d, r, a, b := twoNodes(t, "")
	r.do(t, "save")
	r.Kill()
	e := d.like("a")
	a.record(e)
	a.put(2)
	wantDown(t, b)
	r.restart(t)
	wantHonest(t, b.healed(), 2, e)
	wantShared(a, b, 3)
	if count(a.metrics.CacheErrors) == 0 {
		t.Error("no error was counted")
	}
}

func TestAFrozenRedisHoldsNoCallAndServesNothingItMissed(t *testing.T) {
	t.Parallel()
	d, r, a, b := twoNodes(t, "")
	ticket := b.Ticket()
	r.Freeze()
	wantDown(t, b)
	a.put(2)
	e := d.like("a")
	a.record(e)
	cachetest.Eventually(t, "the other node knows", func() bool { return b.Ticket().Epoch != ticket.Epoch })
	r.Thaw()
	wantHonest(t, b.healed(), 2, e)
	wantShared(a, b, 3)
}

func TestAFailedReadKeepsTheCacheWarm(t *testing.T) {
	t.Parallel()
	_, r, a, _ := twoNodes(t, "")
	r.Freeze()
	wantDown(t, a)
	r.Thaw()
	if view := a.healed(); view.Heads[0].Revision != 1 {
		t.Errorf("got %+v", view)
	}
}

func TestTheVeryNextReadNoticesAFlush(t *testing.T) {
	t.Parallel()
	d, r, a, b := twoNodes(t, patient(""))
	e, ticket := d.like("a"), b.Ticket()
	a.record(e)
	a.put(2)
	r.do(t, "flushall")
	b.Fill(t.Context(), ticket, cache.Fill{Rows: postAt(1)})
	wantHonest(t, b.view(), 2, e)
	b.renewed(ticket)
	b.Fill(t.Context(), ticket, cache.Fill{Rows: postAt(1)})
	wantHonest(t, b.healed(), 2, e)
	wantShared(a, b, 3)
}

func TestAnOldSnapshotIsNeverServed(t *testing.T) {
	t.Parallel()
	d, r, a, b := twoNodes(t, patient(""))
	r.do(t, "save")
	e, ticket := d.like("a"), b.Ticket()
	a.record(e)
	a.put(2)
	b.line.cut.Store(true) // so that it must notice by itself
	r.restart(t)
	for range 50 {
		if view := b.view(); view.Heads[0].Known {
			t.Fatalf("got %+v", view)
		}
	}
	b.line.cut.Store(false)
	wantHonest(t, b.renewed(ticket), 2, e)
	wantShared(a, b, 3)
}

func TestASentinelFailoverBeginsANewEpoch(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	master := s.single()
	replica := s.single("--replicaof", "127.0.0.1", fmt.Sprint(master.Port))
	replica.await(t, "master_link_status:up", "info")
	sentinel, url := s.sentinel(master)
	n := d.node(patient(url))
	n.put(1)
	cachetest.Eventually(t, "the replica has the head", func() bool { return replica.do(t, "dbsize").(int64) >= 2 })

	// The replica falls behind, and takes over without what follows.
	replica.do(t, "config", "set", "masterauth", "wrong")
	master.do(t, "client", "kill", "type", "replica")
	e, ticket := d.like("a"), n.Ticket()
	n.record(e)
	n.put(2)
	cachetest.Eventually(t, "the failover starts", func() bool {
		return sentinel.admin.Do(t.Context(), "sentinel", "failover", "main").Err() == nil
	})
	wantHonest(t, n.renewed(ticket), 2, e)
	master.Kill()
	wantShared(n, n, 3)
}

func TestAClusterSurvivesTheLossOfAnyMastersData(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	masters, url := plainSite(t).cluster()
	n := d.node(patient(url))
	for i, lose := range []func(){
		func() { masters[0].do(t, "flushall") },
		func() { masters[1].do(t, "flushall") },
		func() { masters[2].restart(t) },
	} {
		revision := uint64(2*i + 1)
		wantShared(n, n, revision)
		masters[i].do(t, "save")
		e, ticket := d.like("a"), n.Ticket()
		n.record(e)
		n.put(revision + 1)
		lose()
		wantHonest(t, n.view(), revision+1, e)
		wantHonest(t, n.renewed(ticket), revision+1, e)
	}
}

func TestAClusterFailoverBeginsANewEpoch(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	replica := s.single("--cluster-enabled", "yes")
	masters, url := s.cluster()
	for _, m := range masters {
		replica.meet(t, m)
	}
	id := masters[0].do(t, "cluster", "myid")
	cachetest.Eventually(t, "the replica follows", func() bool { return replica.admin.Do(t.Context(), "cluster", "replicate", id).Err() == nil })
	replica.await(t, "cluster_state:ok", "cluster", "info")
	n := d.node(patient(url))
	e, ticket := d.like("a"), n.Ticket()
	n.record(e)
	masters[0].Kill()
	replica.do(t, "cluster", "failover", "takeover")
	wantHonest(t, n.renewed(ticket), 0, e)
	wantShared(n, n, 1)
}

func TestEvictionRaisesTheDoubtAndKeepsTheEpoch(t *testing.T) {
	t.Parallel()
	d, r, a, _ := twoNodes(t, patient(""))
	e, ticket := d.like("a"), a.Ticket()
	r.do(t, "setrange", "ballast", 32<<20, "x")
	r.do(t, "expire", "ballast", 60) // the shortest TTL goes first
	r.do(t, "config", "set", "maxmemory-samples", "64", "maxmemory-policy", "volatile-ttl", "maxmemory", "16mb")
	cachetest.Eventually(t, "the doubt covers the log", func() bool { return a.healed().Doubt == e.Version })
	if a.Ticket().Epoch != ticket.Epoch {
		t.Error("the epoch ended")
	}
}

func TestAFullRedisIsNotUsed(t *testing.T) {
	t.Parallel()
	d, r, a, _ := twoNodes(t, patient(""))
	r.do(t, "config", "set", "maxmemory", "1")
	e := d.like("a")
	a.record(e)
	a.put(2)
	wantDown(t, a)
	r.do(t, "config", "set", "maxmemory", "0")
	wantHonest(t, a.healed(), 2, e)
}

func TestAPutThatARenewalOvertookIsAppliedAgain(t *testing.T) {
	t.Parallel()
	d, _, a, b := twoNodes(t, patient(""))
	ticket := d.retireBehind(a)
	if view := b.renewed(ticket); view.Heads[0].Known {
		t.Fatalf("a retired epoch gave %+v", view)
	}
	b.Fill(t.Context(), b.Ticket(), cache.Fill{Rows: postAt(1)}) // read before the applier's swap

	if err := a.Put(t.Context(), ticket, postAt(2), nil); !errors.Is(err, errCut) {
		t.Fatalf("an unconfirmed Put gave %v", err)
	}
	a.line.cut.Store(false)
	if err := a.Put(t.Context(), ticket, postAt(2), nil); !errors.Is(err, cache.ErrRenewed) {
		t.Fatalf("an overtaken Put gave %v", err)
	}
	if err := a.Put(t.Context(), a.Ticket(), postAt(2), nil); err != nil || b.healed().Heads[0].Revision != 2 {
		t.Errorf("the second Put gave %v and %+v", err, b.view())
	}
}

func TestAnEventRecordedUnderAnEndedEpochEndsTheNewOneToo(t *testing.T) {
	t.Parallel()
	d, _, a, b := twoNodes(t, patient(""))
	ticket := d.retireBehind(a)
	b.renewed(ticket)
	e, ticket := d.like("a"), b.Ticket()
	a.record(e)
	if view := a.view(); view.Doubt != cache.Forever {
		t.Errorf("a node that could confirm nothing gave %+v", view)
	}
	a.line.cut.Store(false)
	wantHonest(t, b.renewed(ticket), 0, e)
}

func TestWithoutTheBoardHeadsAreStaleAndTheCacheStaysWarm(t *testing.T) {
	t.Parallel()
	d, _, a, _ := twoNodes(t, patient(""))
	a.line.cut.Store(true)
	e := d.like("a")
	a.record(e)
	cachetest.Eventually(t, "views are stale", func() bool { return a.view().Stale })
	if view := a.view(); !view.Heads[0].Known || view.Doubt != cache.Forever || a.Health() == nil {
		t.Errorf("got %+v and health %v", view, a.Health())
	}
	a.line.cut.Store(false)
	if view := a.healed(); !view.Heads[0].Known || len(view.Pending) != 1 || view.Doubt >= e.Version {
		t.Errorf("got %+v", view)
	}
}

func TestNodesThatRaceToRenewAgreeOnOneEpoch(t *testing.T) {
	t.Parallel()
	d, r, a, b := twoNodes(t, patient(""))
	const flushes = 3
	for round := range uint64(flushes) {
		ticket, e := a.Ticket(), d.like("a")
		r.do(t, "flushall")
		var writers sync.WaitGroup
		writers.Go(func() { a.put(2 + round) })
		writers.Go(func() { b.record(e) })
		writers.Wait()
		wantHonest(t, a.renewed(ticket), 2+round, e)
		wantHonest(t, b.renewed(ticket), 2+round, e)
		if a.Ticket().Epoch != b.Ticket().Epoch {
			t.Fatal("the nodes are in different epochs")
		}
	}
	cachetest.Eventually(t, "each flush has cost one epoch", func() bool {
		return count(a.metrics.CacheEpochs)+count(b.metrics.CacheEpochs) == 1+flushes
	})
}

func TestANodeThatCannotReachRedisCausesNoStormOfEpochs(t *testing.T) {
	t.Parallel()
	d, _, a, b := twoNodes(t, patient(""))
	gone := stacktest.Redis(t)
	gone.Kill()
	cutOff, began := open(t, d.config(gone.URL)), time.Now()
	epochs := func() int { return count(a.metrics.CacheEpochs) + count(b.metrics.CacheEpochs) }
	cachetest.Eventually(t, "four epochs were ended", func() bool {
		cutOff.put(2)
		return epochs() > 4
	})
	if took := time.Since(began); took < 2*time.Second { // a busy machine only makes it longer
		t.Errorf("four epochs began in %v", took)
	}
}
