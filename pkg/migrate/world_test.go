package migrate_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	_ "github.com/go-sql-driver/mysql"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

var deadline = stacktest.Size(2*time.Minute, 15*time.Minute)

// A world is a real Kudos, perhaps a real MariaDB at $DB, and a folder in which to run commands.
type world struct {
	*testing.T
	dir    string
	env    []string
	server *stack.Kudos
	kudos  *client.Client
	maria  *stack.MariaDB
	db     *sql.DB
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{T: t, dir: t.TempDir(), server: stacktest.Kudos(t, "--kinds", "like,love")}
	var err error
	w.kudos, err = client.New(w.server.URL)
	w.must(err)
	w.env = []string{"KUDOS_SERVER=" + w.server.URL, "KUDOS=" + stacktest.Binary(t), "TZ=America/Lima"}
	return w
}

func (w *world) withMariaDB(args ...string) *world {
	w.Helper()
	w.maria = stacktest.MariaDB(w.T, append(args, "--innodb-flush-log-at-trx-commit=2", "--default-time-zone=+03:00")...)
	var err error
	w.db, err = sql.Open("mysql", w.maria.DSN+"?multiStatements=true&interpolateParams=true")
	w.must(err)
	w.db.SetMaxIdleConns(0) // so that no session's settings outlive a call
	w.Cleanup(func() { _ = w.db.Close() })
	w.env = append(w.env, "DB="+w.maria.URL)
	return w
}

// run runs a subtest on the same servers, in a folder of its own.
func (w *world) run(name string, test func(w *world)) {
	w.Run(name, func(t *testing.T) {
		sub := *w
		sub.T, sub.dir, sub.env = t, t.TempDir(), slices.Clone(w.env)
		test(&sub)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) file(name, text string) {
	w.Helper()
	w.must(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w *world) sql(statements string) {
	w.Helper()
	_, err := w.db.Exec(statements)
	w.must(err)
}

// query returns the one column of a result, sorted.
func (w *world) query(query string) (values []string) {
	w.Helper()
	rows, err := w.db.Query(query)
	w.must(err)
	defer rows.Close()
	for rows.Next() {
		var value string
		w.must(rows.Scan(&value))
		values = append(values, value)
	}
	w.must(rows.Err())
	slices.Sort(values)
	return values
}

// likes returns a space as sorted lines of "user item kind seconds", with 0 for no time.
func (w *world) likes(space string) (lines []string) {
	w.Helper()
	export, err := w.kudos.Export(w.Context(), client.ExportQuery{Space: space})
	w.must(err)
	for l, err := range export.Likes() {
		w.must(err)
		lines = append(lines, fmt.Sprint(l.User, " ", l.Item, " ", l.Kind, " ", max(l.At.Unix(), 0)))
	}
	slices.Sort(lines)
	return lines
}

func (w *world) send(events ...client.Event) {
	w.Helper()
	_, err := w.kudos.Send(w.Context(), events, client.Live, true)
	w.must(err)
}

func (w *world) equal(got []string, want ...string) {
	w.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			w.Fatalf("from line %d of %d, got %q, want %q", i, len(got), got[i:min(i+8, len(got))], want[i:min(i+8, len(want))])
		}
	}
}

func (w *world) eventually(what string, done func() bool) {
	w.Helper()
	for start := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > deadline {
			w.Fatalf("never saw %s", what)
		}
	}
}

// A command is a running line of shell that begins with kudos.
type command struct {
	w     *world
	line  string
	cmd   *exec.Cmd
	stdin io.WriteCloser
	ended chan struct{}

	mu     sync.Mutex
	output bytes.Buffer // of both streams
}

func (c *command) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.Write(p)
}

func (c *command) text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.output.String()
}

func (w *world) start(line string) *command {
	w.Helper()
	c := &command{w: w, line: line, cmd: exec.Command("sh", "-c", `exec "$KUDOS"`+strings.TrimPrefix(line, "kudos")), ended: make(chan struct{})}
	c.cmd.Dir, c.cmd.Env, c.cmd.Stdout, c.cmd.Stderr = w.dir, append(os.Environ(), w.env...), c, c
	var err error
	c.stdin, err = c.cmd.StdinPipe()
	w.must(errors.Join(err, c.cmd.Start()))
	go func() {
		_ = c.cmd.Wait()
		close(c.ended)
	}()
	w.Cleanup(c.kill)
	return c
}

// expect runs a line to its end, and returns its output.
func (w *world) expect(line string, status int, parts ...string) string {
	w.Helper()
	return w.start(line).ends(status, parts...)
}

func (c *command) ends(status int, parts ...string) string {
	c.w.Helper()
	select {
	case <-c.ended:
	case <-time.After(deadline):
		c.w.Fatalf("%s\nnever ended:\n%s", c.line, c.text())
	}
	missing := slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(c.text(), part) })
	if got := c.cmd.ProcessState.ExitCode(); got != status || missing {
		c.w.Fatalf("%s\nexited with %d, want %d and %q:\n%.5000s", c.line, got, status, parts, c.text())
	}
	return c.text()
}

func (c *command) says(part string) *command {
	c.w.Helper()
	c.w.eventually(part, func() bool {
		select {
		case <-c.ended:
			c.w.Fatalf("%s\nended while we waited for %q:\n%.5000s", c.line, part, c.text())
		default:
		}
		return strings.Contains(c.text(), part)
	})
	return c
}

func (c *command) interrupt() *command {
	_ = c.cmd.Process.Signal(os.Interrupt) // if it has ended, ends shows why
	return c
}

func (c *command) kill() {
	_ = c.cmd.Process.Kill()
	<-c.ended
}
