package migrate_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
)

func numberedRows(from, to int) string {
	var rows strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&rows, "u%d,p%d,%d\n", i/10, i%10, 1700000000+i)
	}
	return rows.String()
}

func (w *world) count(space, item string) int64 {
	w.Helper()
	summary, err := w.kudos.Item(w.Context(), space, item, "")
	w.must(err)
	return summary.Count
}

func TestRealRatingsGiveTheKnownAnswersAtOnceAgainAndAfterARestart(t *testing.T) {
	t.Parallel()
	source := strings.Join(apitest.Ratings(t), " ")
	w := newWorld(t)
	for range 2 {
		w.expect("kudos import "+source, 0, "100000 read, 100000 accepted, 0 refused")
		apitest.CheckRatings(t, w.kudos)
	}
	w.must(w.server.Stop())
	w.must(w.server.Restart(t.Context()))
	apitest.CheckRatings(t, w.kudos)
	w.expect("kudos diff "+source, 0, "100000 rows compared: 0 missing, 0 extra")
}

func TestFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t)

	w.run("ALiveUnlikeOutranksAnImportedLike", func(w *world) {
		w.send(client.Event{Space: "live", Item: "p", User: "a", Op: client.OpUnlike})
		w.file("likes.csv", "user_id,post_id,like_time\na,p,1700000000\nb,p,1700000001\n")
		w.expect("kudos import likes.csv --space live", 0, `user = "user_id", item = "post_id", at = "like_time"`)
		w.equal(w.likes("live"), "b p like 1700000001")
	})

	w.run("AFlagsValueMayBeginWithADash", func(w *world) {
		w.file("votes.txt", "1|a|p|-1|2023-11-14 17:13:20\n")
		w.expect("kudos import votes.txt --space dash --columns -,user,item,kind,at --kind-map -1=love --timezone -05:00", 0)
		w.equal(w.likes("dash"), "a p love 1700000000")
	})

	w.run("DryRunsAndUnclearFilesWriteNothing", func(w *world) {
		w.file("clear.csv", "user,item,at\n"+numberedRows(0, 3000))
		w.file("unclear.csv", "user,item,at\n"+numberedRows(0, 3000)+"a,p,03/04/2024\n")
		w.expect("kudos import clear.csv --space dry --dry-run --json", 0, `{"read":3000,"accepted":3000,"refused":0}`)
		w.expect("kudos import unclear.csv --space dry", 2, `unclear.csv line 3002: "03/04/2024" could be March or April; pass --date-order`)
		pipe := w.start("kudos import - --space dry")
		_, _ = io.WriteString(pipe.stdin, "user,item,at\n"+numberedRows(0, 100)+"b,p,2024-01-01 10:00:00\n")
		pipe.ends(2, "stdin line 102", "--timezone")
		w.equal(w.likes("dry"))
	})

	w.run("AnInterruptedImportCanBeRunAgainAndAgain", func(w *world) {
		text := "user,item,at\nu0,p0,1700000000\n,p0,1700000000\n" + numberedRows(0, 2500)
		pipe := w.start("kudos import - --space again")
		_, _ = io.WriteString(pipe.stdin, text)
		w.eventually("the first rows", func() bool { return w.count("again", "p0") > 0 })
		pipe.interrupt().ends(1, "interrupted")
		w.file("likes.csv", text)
		w.expect("kudos import likes.csv --space again", 1, "likes.csv line 3: user is empty", "2502 read, 2501 accepted, 1 refused")
		first := w.likes("again")
		w.expect("kudos import likes.csv --space again", 1, "2502 read, 2501 accepted, 1 refused")
		w.equal(w.likes("again"), first...)
		w.equal([]string{fmt.Sprint(len(first), w.count("again", "p0"))}, "2500 250")
	})

	w.run("DiffResolvesRepeatsAsImportDoes", func(w *world) {
		random, text := rand.New(rand.NewPCG(7, 7)), "user,item,op,kind,at\n"
		for range 600 {
			text += fmt.Sprintf("u%d,p%d,%d,%s,%s\n", random.IntN(20), random.IntN(10), min(random.IntN(4), 1), []string{"like", "love"}[random.IntN(2)],
				[]string{"", "1700000000000100", "1700000000000900", "1700000001000000"}[random.IntN(4)])
		}
		w.file("likes.csv", text)
		w.expect("kudos import likes.csv --space repeats", 0)
		w.expect("kudos diff likes.csv --space repeats", 0, "0 missing, 0 extra, 0 of another kind")
	})

	w.run("DiffFindsEachSortOfDifferenceAndRepairKeepsTimes", func(w *world) {
		w.file("likes.csv", "user,item,kind,at\na,p,like,1700000001\nb,p,like,1700000002\nc,p,love,1700000003\n")
		w.expect("kudos import likes.csv --space drift", 0)
		want := w.likes("drift")
		w.send(client.Event{Space: "drift", Item: "p", User: "a", Op: client.OpUnlike},
			client.Event{Space: "drift", Item: "p", User: "b", Kind: "love"}, client.Event{Space: "drift", Item: "p", User: "d"})
		w.expect("kudos diff likes.csv --space drift", 1, "missing\tdrift\tp\ta", "kind\tdrift\tp\tb", "extra\tdrift\tp\td")
		w.expect("kudos diff likes.csv --space drift --repair --json", 0, `"missing":1,"extra":1,"other_kind":1,"repaired":3`)
		w.equal(w.likes("drift"), want...)

		w.file("empty.csv", "")
		w.file("garbled.csv", "user,item,kind,at\na,p,like,1700000001\nb,p,like,1700000002\nc;p;love;1700000003\n")
		w.file("refused.csv", "user,item,kind,at\na,p,like,1700000001\nb,p,like,1700000002\nc,p,love,soon\n")
		w.expect("kudos diff empty.csv --space drift --repair", 1, "would remove 3 of the 3 likes", "--force")
		w.expect("kudos diff garbled.csv --space drift --repair", 1, "could not be read", "--force")
		w.expect("kudos diff refused.csv --space drift --repair", 1, "0 extra", "1 rows were refused")
		w.equal(w.likes("drift"), want...)
	})

	w.run("AnImportRidesOutARestart", func(w *world) {
		pipe := w.start("kudos import - --space restart")
		_, _ = io.WriteString(pipe.stdin, "user,item,at\n"+numberedRows(0, 1500))
		w.eventually("the first rows", func() bool { return w.count("restart", "p0") > 0 })
		w.server.Kill()
		_, _ = io.WriteString(pipe.stdin, numberedRows(1500, 3000))
		_ = pipe.stdin.Close()
		pipe.says("Trying again")
		w.must(w.server.Restart(w.Context()))
		pipe.ends(0, "3000 read, 3000 accepted")
		w.equal([]string{fmt.Sprint(w.count("restart", "p9"))}, "300")
	})
}

func TestAnExportFillsAnEmptyServerWithTheSameLikes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for i, id := range []string{"007", "9007199254740993", "=1+1", "'@x", "NULL", " a ", `a,"b";c`, "a/b", "👍🏽"} {
		w.send(client.Event{Space: "posts", Item: id, User: id, Kind: "love", At: time.UnixMilli(1700000000123 + int64(i))},
			client.Event{Space: "comments", Item: id, User: "alice"})
	}
	w.file("timeless.csv", "user,item\nbob,1\n")
	w.expect("kudos import timeless.csv --space posts", 0)
	w.equal(sortedLines(w.expect("kudos export --user bob --format csv", 0)), "posts,1,bob,like,", "space,item,user,kind,at")
	want := sortedLines(w.expect("kudos export", 0))
	for _, way := range []string{"jsonl", "csv", "direct"} {
		empty := newWorld(t)
		if way == "direct" {
			w.expect("kudos export --to "+empty.server.URL, 0, "19 accepted")
		} else {
			empty.file("likes", w.expect("kudos export --format "+way, 0))
			empty.expect("kudos import likes", 0, "19 accepted")
		}
		w.equal(sortedLines(empty.expect("kudos export", 0)), want...)
	}
}

func sortedLines(text string) []string {
	return slices.Sorted(strings.SplitSeq(strings.TrimSpace(text), "\n"))
}
