package stack_test

import (
	"database/sql"
	"errors"
	"net"
	"strings"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	return err == nil && conn.Close() == nil
}

func TestMissingProgramSaysHowToGetIt(t *testing.T) {
	_, err := stack.Find("no-such-server", "apt-get install it")
	if !errors.Is(err, stack.ErrNotInstalled) || !strings.Contains(err.Error(), "apt-get install it") {
		t.Fatalf("got %v", err)
	}
}

func TestFailedStartShowsTheLog(t *testing.T) {
	stacktest.Need(t, "redis-server", "apt-get install redis-server")
	_, err := stack.StartRedis(t.Context(), t.TempDir(), "--no-such-option", "1")
	if err == nil || !strings.Contains(err.Error(), "no-such-option") {
		t.Fatalf("got %v", err)
	}
}

func TestKilledServerComesBackAtItsAddress(t *testing.T) {
	r := stacktest.Redis(t)
	r.Kill()
	if r.Running() || listening(r.Addr) {
		t.Fatal("it survived Kill")
	}
	must(t, r.Restart(t.Context()))
	if !listening(r.Addr) {
		t.Fatal("it is not back")
	}
	r.Freeze()
	must(t, r.Stop())
}

func TestSentinelListens(t *testing.T) {
	main := stacktest.Redis(t)
	s := stacktest.Sentinel(t, "sentinel monitor main "+strings.Replace(main.Addr, ":", " ", 1)+" 1")
	if !listening(s.Addr) {
		t.Fatal("it does not")
	}
}

func TestLeaderFollowsAnElection(t *testing.T) {
	t.Parallel()
	cluster := stacktest.NATS(t)
	conn, err := nats.Connect(cluster.URL)
	must(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	must(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "S", Replicas: 3})
	must(t, err)

	first, err := cluster.Leader(t.Context(), "S")
	must(t, err)
	must(t, first.Stop())
	second, err := cluster.Leader(t.Context(), "S")
	must(t, err)
	if second == first {
		t.Fatalf("%s leads though it is stopped", first.Name)
	}
}

func TestMariaDBLogsRows(t *testing.T) {
	t.Parallel()
	db, err := sql.Open("mysql", stacktest.MariaDB(t).DSN)
	must(t, err)
	defer db.Close()
	var settings string
	must(t, db.QueryRowContext(t.Context(), "SELECT CONCAT_WS(' ', @@log_bin, @@binlog_format, DATABASE())").Scan(&settings))
	if settings != "ON ROW test" {
		t.Fatalf("got %q", settings)
	}
}
