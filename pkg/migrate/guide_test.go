package migrate_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// guide returns the matches of a pattern in one section of docs/migrating.md.
func (w *world) guide(heading, pattern string) (matches []string) {
	w.Helper()
	page, err := os.ReadFile("../../docs/migrating.md")
	w.must(err)
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(section, -1) {
		matches = append(matches, match[1])
	}
	if matches == nil {
		w.Fatalf("the guide has nothing to run under %q", heading)
	}
	return matches
}

func (w *world) commands(heading string) []string { return w.guide(heading, `(?m)^ *(kudos .*)$`) }

// traffic repeats a write until it is stopped.
type traffic struct {
	w       *world
	writes  atomic.Int64
	stopped atomic.Bool
	running sync.WaitGroup
}

func (w *world) traffic(write func(*rand.Rand) error) *traffic {
	t := &traffic{w: w}
	t.running.Go(func() {
		for random := rand.New(rand.NewPCG(1, 2)); !t.stopped.Load(); t.writes.Add(1) {
			if err := write(random); err != nil {
				w.Error(err)
				t.writes.Add(1 << 30) // so that nothing waits for more
				return
			}
		}
	})
	w.Cleanup(t.stop)
	return t
}

func (t *traffic) more() {
	goal := t.writes.Load() + stacktest.Size[int64](50, 2000)
	t.w.eventually("more writes", func() bool { return t.writes.Load() >= goal })
}

func (t *traffic) stop() {
	t.stopped.Store(true)
	t.running.Wait()
}

func (w *world) likesAndUnlikes(users int) *traffic {
	return w.traffic(func(random *rand.Rand) error {
		events := make([]client.Event, 5)
		for i := range events {
			events[i] = client.Event{Space: "posts", User: fmt.Sprint(random.IntN(users)), Item: fmt.Sprint(random.IntN(30)),
				Op: []client.Op{client.OpLike, client.OpUnlike}[random.IntN(2)]}
		}
		_, err := w.kudos.Send(w.Context(), events, client.Live, true)
		return err
	})
}

func TestTheGuideMovesATableInUseAndBringsItBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withMariaDB("--max-binlog-size=65536")
	rows := stacktest.Size(25_000, 1_000_000)
	w.sql(w.guide("Migrating", "(?s)```sql\n(.*?)```")[0])
	w.sql(fmt.Sprintf(`INSERT INTO like_record (user_id, post_id, like_time)
		SELECT seq DIV 20, seq MOD 20, '2024-01-01' + INTERVAL seq SECOND FROM seq_1_to_%d`, rows))
	const asLikes = `SELECT CONCAT_WS(' ', user_id, post_id, 'like', TIMESTAMPDIFF(SECOND, '1970-01-01', like_time)) FROM like_record`

	application := w.traffic(func(random *rand.Rand) error {
		user, post := random.IntN([]int{10, rows / 20}[random.IntN(2)]), random.IntN(25)
		like := fmt.Sprintf("INSERT IGNORE INTO like_record (user_id, post_id, like_time) VALUES (%d, %d, UTC_TIMESTAMP());", user, post)
		unlike := fmt.Sprintf("DELETE FROM like_record WHERE user_id = %d AND post_id = %d;", user, post)
		_, err := w.db.Exec([]string{like, unlike, like + unlike + like, "BEGIN;" + unlike + like + unlike + "COMMIT"}[random.IntN(4)])
		return err
	})
	follow, check := w.commands("Copy and follow")[0], w.commands("Check")
	follower := w.start(follow)
	w.eventually("a third of the snapshot", func() bool {
		return strings.Contains(w.state("likes.state"), "snapshot") && w.count("posts", "1") > int64(rows/60)
	})
	follower.kill()
	for range 2 {
		application.more()
		follower = w.start(follow).says("Following the binlog")
		application.more()
		follower.kill()
	}
	follower = w.start(follow)
	application.more()
	application.stop()
	w.eventually("no lag", func() bool { return w.caughtUp("likes.state") })
	follower.says("No lag")
	w.expect(check[0], 0, "0 missing, 0 extra, 0 of another kind")

	w.sql("SET sql_log_bin = 0; INSERT INTO like_record (user_id, post_id, like_time) VALUES (18446744073709551615, 7, '2020-02-02')")
	w.expect(check[0], 1, "missing\tposts\t7\t18446744073709551615\n", "1 missing, 0 extra, 0 of another kind")
	w.expect(check[1], 0, "1 repaired")
	back := w.commands("The way back")[0]
	w.expect(back, 1, "kudos import --follow or another kudos export is using table")

	follower.interrupt().ends(0)
	w.sql("DELETE FROM like_record WHERE user_id = 11")
	w.expect(w.commands("Cut over")[0], 0, "No lag")
	w.equal(w.likes("posts"), w.query(asLikes)...)

	w.sql("INSERT INTO like_summary VALUES (1, 5), (999, 3)")
	application = w.likesAndUnlikes(40)
	application.more()
	for range 2 {
		follower = w.start(back).says("Following the change feed")
		application.more()
		follower.kill()
	}
	application.more()
	application.stop()
	w.expect(w.commands("Roll back")[0], 0, "No lag")
	w.equal(w.query(asLikes), w.likes("posts")...)
	w.equal(w.query("SELECT CONCAT(post_id, ' ', like_count) FROM like_summary WHERE like_count <> 0"),
		w.query("SELECT CONCAT(post_id, ' ', COUNT(*)) FROM like_record GROUP BY post_id")...)
}

func (w *world) state(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name)) // empty until it is first saved
	return string(text)
}

// caughtUp reports whether a follower has saved the end of the binlog as its place.
func (w *world) caughtUp(stateFile string) bool {
	var file, offset, unused string
	w.must(w.db.QueryRow("SHOW MASTER STATUS").Scan(&file, &offset, &unused, &unused))
	return strings.Contains(w.state(stateFile), fmt.Sprintf(`"file":%q,"offset":%s}`, file, offset))
}

func TestTheGuideMovesToAnotherKudosAndLosesNoWrite(t *testing.T) {
	t.Parallel()
	old := newWorld(t)
	steps := old.commands("From an embedded server to a cluster")
	application := old.likesAndUnlikes(10)
	application.more()
	printed := strings.Fields(old.expect(steps[0], 0, "cursor"))
	application.more()
	old.expect("kudos restore likes.backup --data restored", 0)
	cluster := stacktest.Kudos(t, "--data", filepath.Join(old.dir, "restored"))
	old.env = append(old.env, "NEW="+cluster.URL, "CURSOR="+printed[slices.Index(printed, "cursor")+1])

	follower := old.start(steps[1]).says("Copying changes")
	application.more()
	_, err := old.kudos.EraseUser(t.Context(), "3")
	old.must(err)
	follower.interrupt().ends(0)
	application.more()
	application.stop()
	old.expect(steps[2], 0, "No lag")
	old.equal(sortedLines(old.expect(`kudos export --server "$NEW"`, 0)), sortedLines(old.expect("kudos export", 0))...)
}
