package redis_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/redis"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func TestSingleServerKeepsThePromises(t *testing.T) {
	t.Parallel()
	s := tlsSite(t)
	r := s.single()
	runSuite(t, s.url("", r.Addr+"/0"), s.certFile)

	keyspace := fmt.Sprint(r.do(t, "info", "keyspace"))
	var keys, expiring int
	if _, err := fmt.Sscanf(keyspace, "# Keyspace\r\ndb0:keys=%d,expires=%d", &keys, &expiring); err != nil || keys != expiring {
		t.Errorf("not every key has a TTL: %s", keyspace)
	}
}

func TestSentinelKeepsThePromises(t *testing.T) {
	t.Parallel()
	s := tlsSite(t)
	_, url := s.sentinel(s.single())
	runSuite(t, strings.Replace(url, "/main", "/main/3", 1), s.certFile)
}

func TestClusterKeepsThePromises(t *testing.T) {
	t.Parallel()
	s := tlsSite(t)
	masters, url := s.cluster()
	runSuite(t, url, s.certFile)
	for _, m := range masters {
		if keys := m.do(t, "dbsize").(int64); keys < 1000 {
			t.Errorf("%s holds only %d keys", m.Addr, keys)
		}
	}
}

func TestBadSettingsStopStartUpWithTheCauseAndWithoutThePassword(t *testing.T) {
	t.Parallel()
	d, plain, secure := deploy(t), plainSite(t), tlsSite(t)
	single, guarded, clustered := plain.single(), secure.single(), plain.single("--cluster-enabled", "yes")
	sentinel, sentinelURL := plain.sentinel(single)
	single.do(t, "acl", "setuser", "scriptless", "on", ">"+password, "~*", "+@all", "-@scripting")
	at := "@" + single.Addr
	for _, c := range []struct{ url, caFile, want string }{
		{"", "", "not of the form"},
		{"http://:s3cret" + at, "", "must start with"},
		{"redis://:" + password + at, "", "percent-encode"},
		{"redis://user:123/s3cret" + at, "", "percent-encode"},
		{"redis://user:123#s3cret" + at, "", "percent-encode"},
		{"redis://user:123?s3cret" + at, "", "unknown option"},
		{"redis://:s3cret" + at + "/x", "", "database number"},
		{"redis://:s3cret" + at + "?timeout=0", "", "timeout must be"},
		{"redis+cluster://:s3cret" + at + "/1", "", "only database 0"},
		{"redis+cluster://:s3cret" + at + "?addr=x", "", "HOST:PORT"},
		{"redis+sentinel://:s3cret" + at, "", "names no master"},
		{"redis://:s3cret" + at, secure.certFile, "does not ask for TLS"},
		{"rediss://:s3cret" + at, secure.keyFile, "no PEM certificate"},
		{"rediss://:s3cret" + at, secure.certFile + ".absent", "read the CA file"},

		{"redis://:s3cret" + at, "", "check the user and password"},
		{"redis://" + single.Addr, "", "check the user and password"},
		{"redis://scriptless:" + escapedPassword + at, "", "ACL"},
		{plain.url("", single.Addr+"/99"), "", "DB index"},
		{secure.url("", guarded.Addr), "", "give the CA"},
		{secure.url("", guarded.Addr), tlsSite(t).certFile, "give the CA"},
		{plain.url("", clustered.Addr), "", "redis+cluster://"},
		{plain.url("", sentinel.Addr), "", "redis+sentinel://"},
		{plain.url("+cluster", single.Addr), "", "cluster support disabled"},
		{"redis+cluster://:s3cret@" + clustered.Addr, "", "check the user and password"},
		{plain.url("+sentinel", single.Addr+"/main?sentinel_password="+escapedPassword), "", "check the scheme"},
		{strings.Replace(sentinelURL, "/main", "/other", 1), "", "no master of that name"},
		{strings.Replace(sentinelURL, escapedPassword, "s3cret", 1), "", "check the user and password"},
		{sentinelURL + "x", "", "check the user and password"},
	} {
		config := d.config(c.url)
		if c.url != "" && !strings.Contains(c.url, "timeout") {
			config.URL = patient(c.url)
		}
		config.CAFile = c.caFile
		tier, err := redis.Open(t.Context(), config)
		if err == nil {
			t.Errorf("%s was opened, with health %v", c.url, tier.Health())
			tier.Close()
		} else if !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %q, want %q", c.url, err, c.want)
		}
	}
}

func TestTheDocumentedACLIsEnough(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	r := s.single()
	r.do(t, "acl", "setuser", "kudos", "on", ">pass", "~kudos*", "+@read", "+@write", "+@scripting", "+@connection", "-@dangerous", "+info", "+cluster|slots")
	n := d.node(patient("redis://kudos:pass@" + r.Addr))
	ticket, e := n.Ticket(), d.like("a")
	n.record(e)
	n.put(1)
	if view := n.healed(); n.Ticket().Epoch != ticket.Epoch || !view.Heads[0].Known || len(view.Pending) != 1 {
		t.Errorf("got %+v", view)
	}
}

func TestStoresThatShareARedisStayApart(t *testing.T) {
	t.Parallel()
	d, url := deploy(t), patient(stacktest.Redis(t).URL)
	first := d.node(url)
	first.put(1)
	if !d.node(url).healed().Heads[0].Known {
		t.Error("a second node of one store found the cache cold")
	}
	other := deploy(t)
	other.storeID = "other"
	if view := other.node(url).healed(); view.Heads[0].Known {
		t.Errorf("another store got %+v", view)
	}
}

func TestFlushedScriptsAreLoadedAgain(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	r := s.single()
	n := d.node(patient(s.url("", r.Addr)))
	ticket := n.Ticket()
	r.do(t, "script", "flush")
	n.put(1)
	if !n.healed().Heads[0].Known || n.Ticket().Epoch != ticket.Epoch {
		t.Error("the write was lost")
	}
}

func TestOldTicketsAreTurnedAway(t *testing.T) {
	t.Parallel()
	n := deploy(t).node(patient(stacktest.Redis(t).URL))
	old := n.Ticket()
	old.Tick -= uint64(time.Hour)
	n.Fill(t.Context(), old, cache.Fill{Rows: postAt(1)})
	if err := n.Put(t.Context(), old, postAt(1), nil); err == nil || n.healed().Heads[0].Known {
		t.Errorf("an hour-old value was taken (Put gave %v)", err)
	}
}

func TestALongBacklogCastsDoubtOnPendingEvents(t *testing.T) {
	t.Parallel()
	d := deploy(t)
	n := d.node(patient(stacktest.Redis(t).URL))
	n.put(1)
	d.lag.Store(int64(90 * time.Minute))
	if view := n.view(); view.Doubt != cache.Forever || !view.Heads[0].Known {
		t.Errorf("got %+v", view)
	}
}

func TestDamagedValuesAreMisses(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	r := s.single()
	n := d.node(patient(s.url("", r.Addr)))
	n.put(1)
	n.record(d.like("a"))
	key := func(pattern string) string { return must(r.admin.Keys(t.Context(), pattern).Result())[0] }
	r.do(t, "set", key("*:h:posts:p"), "1:\xff")
	r.do(t, "hset", key("*:p::a"), "posts:p", "?")
	if view := n.view(); view.Heads[0].Known || len(view.Pending) > 0 || view.Doubt != cache.Forever {
		t.Errorf("got %+v", view)
	}
}

func TestAListWhoseHeadIsGoneMisses(t *testing.T) {
	t.Parallel()
	d, s := deploy(t), plainSite(t)
	r := s.single()
	n, list := d.node(patient(s.url("", r.Addr))), like.List{Row: post, Space: post.Space}
	n.Fill(t.Context(), n.Ticket(), cache.Fill{List: list, Top: &cache.Top{Revision: 1, Whole: true}})
	if _, hit := n.Top(t.Context(), list, 1); !hit && n.Health() == nil {
		t.Fatal("the list was not cached")
	}
	r.do(t, "del", must(r.admin.Keys(t.Context(), "*:h:posts:p").Result())[0])
	if top, hit := n.Top(t.Context(), list, 1); hit {
		t.Errorf("got %+v", top)
	}
}
