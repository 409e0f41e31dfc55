package stacktest

import (
	"bytes"
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack"
)

// own kills a server when the test ends, and shows its log if the test failed.
func own(t testing.TB, p *stack.Process) {
	t.Cleanup(func() {
		p.Kill()
		showLog(t, p)
	})
}

func showLog(t testing.TB, p *stack.Process) {
	if t.Failed() {
		t.Logf("%s ends with:\n%s", p.LogPath(), p.LogTail())
	}
}

// Redis starts a Redis, as stack.StartRedis does.
func Redis(t testing.TB, args ...string) *stack.Redis {
	t.Helper()
	r, err := stack.StartRedis(t.Context(), t.TempDir(), args...)
	check(t, err)
	own(t, r.Process)
	return r
}

// Sentinel starts a Redis Sentinel, as stack.StartSentinel does.
func Sentinel(t testing.TB, lines ...string) *stack.Redis {
	t.Helper()
	r, err := stack.StartSentinel(t.Context(), t.TempDir(), lines...)
	check(t, err)
	own(t, r.Process)
	return r
}

// NATS starts a cluster of three nodes.
func NATS(t testing.TB) *stack.NATS {
	t.Helper()
	return NATSWith(t, stack.NATSOptions{Nodes: stack.ClusterSize})
}

// NATSWith starts any other NATS.
func NATSWith(t testing.TB, options stack.NATSOptions) *stack.NATS {
	t.Helper()
	n, err := stack.StartNATS(t.Context(), t.TempDir(), options)
	check(t, err)
	for _, node := range n.Nodes {
		own(t, node.Process)
	}
	return n
}

// MariaDB starts a MariaDB, as stack.StartMariaDB does.
func MariaDB(t testing.TB, args ...string) *stack.MariaDB {
	t.Helper()
	m, err := stack.StartMariaDB(t.Context(), t.TempDir(), args...)
	check(t, err)
	own(t, m.Process)
	return m
}

// Kudos starts a node with these flags of kudos serve. The test fails if the node panics or races.
func Kudos(t testing.TB, flags ...string) *stack.Kudos {
	t.Helper()
	k, err := stack.StartKudos(t.Context(), Binary(t), t.TempDir(), flags...)
	check(t, err)
	own(t, k.Process)
	t.Cleanup(func() {
		log := k.Log()
		for _, sign := range []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: "} {
			if i := bytes.Index(log, []byte(sign)); i >= 0 {
				t.Errorf("Kudos printed:\n%.8000s", log[i:])
			}
		}
	})
	return k
}

// Backends returns the package's HBase with a new table name, a new Redis and a new NATS cluster.
// Kudos(t, b.Flags()...) starts a node on them.
func Backends(t testing.TB) *stack.Backends {
	t.Helper()
	h := HBase(t)
	return &stack.Backends{HBase: h.HBase, Table: h.Table, Redis: Redis(t), NATS: NATS(t)}
}
