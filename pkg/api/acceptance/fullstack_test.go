package acceptance

import (
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func withoutAppliers(w *world) {
	w.restart("--role", "api")
	defer w.restart()
	applier := stacktest.Kudos(w.T, w.flags("--role", "applier")...)
	// A busy machine may make Redis miss a write. Answers are then stale until an applier has run.
	w.eventually("answers that are not stale", func() bool {
		w.like("p", "a", "b")
		w.holds(likes{{"p", "a"}: "like", {"p", "b"}: "like"})
		w.must(applier.Stop())
		w.unlike("p", "a")
		w.like("q", "a")
		seen, err := w.reader.Items(w.Context(), w.space, []string{"p", "q"}, "a")
		w.must(err)
		page, err := w.reader.LikesPage(w.Context(), w.space, "a", client.ListQuery{})
		w.must(err)
		fresh := !seen[0].Stale && !seen[1].Stale && !page.Stale
		if fresh {
			w.equal("count and liked of p and q", []any{seen[0].Count, seen[0].Liked, seen[1].Count, seen[1].Liked}, "[1 false 1 true]")
			w.equal("a's list", w.pagesOf("a", client.ListQuery{}), "[[q]]")
		}
		w.equal("the backlog", w.status().Backlog, "2")
		w.must(applier.Restart(w.Context()))
		w.holds(likes{{"p", "a"}: none, {"p", "b"}: "like", {"q", "a"}: "like"})
		w.unlike("q", "a")
		return fresh
	})
	w.holds(likes{{"p", "a"}: none, {"p", "b"}: "like", {"q", "a"}: none})
	w.must(applier.Stop())
}

func rejectedRows(w *world) {
	w.restart("--retry-attempts", "1")
	defer w.restart()
	rejectOver := func(bytes int) { w.must(w.backends.HBase.RejectCellsOver(w.Context(), w.backends.Table, bytes)) }
	replay := func(dryRun bool) int {
		replayed, err := w.writer.ReplayFailures(w.Context(), client.Replay{DryRun: dryRun})
		w.must(err)
		return replayed
	}
	long := strings.Repeat("x", 200)
	stays, leaves, erased := "stays"+long, "leaves"+long, "erased"+long

	rejectOver(200)
	w.send(client.Live, client.Event{Item: "p", User: stays}, client.Event{Item: "p", User: leaves},
		client.Event{Item: "p", User: erased}, client.Event{Item: "p", User: "short"})
	w.eventually("the rows to fail", func() bool {
		s := w.status()
		return s.Backlog == 0 && s.Retrying == 0 && s.Failed > 0
	})
	failures, failed := 0, likes{}
	for failure, err := range w.reader.Failures(w.Context(), client.FailureFilter{Space: w.space}) {
		w.must(err)
		if failures++; !strings.Contains(failure.Cause, "exceeds limit") {
			w.Errorf("the cause is %q", failure.Cause)
		}
		for _, e := range failure.Events {
			failed[pair{e.Item, e.User}] = e.Kind
		}
	}
	w.must(likes{{"p", stays}: "like", {"p", leaves}: "like", {"p", erased}: "like"}.same(failed))
	w.sees("short", "p", 1, true) // its neighbours in the batch did not hold it up

	rejectOver(0)
	w.unlike("p", leaves)
	w.ack(w.writer.EraseUser(w.Context(), erased))
	w.eventually("the later writes to be applied", func() bool {
		s := w.status()
		return s.Backlog == 0 && s.Retrying == 0 && s.Erasing == 0
	})
	if counted, replayed := replay(true), replay(false); counted < failures || replayed != counted {
		w.Errorf("of %d failures, a dry run counted %d, and %d were replayed", failures, counted, replayed)
	}
	want := likes{{"p", stays}: "like", {"p", leaves}: none, {"p", erased}: none, {"p", "short"}: "like"}
	w.holds(want)
	w.equal("the second replay", replay(false), "0")
	w.holds(want)
}

func realRatings(w *world) {
	w.kudos(0, "100000 accepted", "", slices.Concat([]string{"import", "--server", w.writer.Server()}, apitest.Ratings(w.T))...)
	apitest.CheckRatings(w.T, w.reader)
	cache := redis.NewClient(&redis.Options{Addr: w.backends.Redis.Addr, ReadTimeout: apitest.Patience})
	defer cache.Close()
	w.must(cache.FlushAll(w.Context()).Err())
	apitest.CheckRatings(w.T, w.reader)
	apitest.CheckRatings(w.T, w.writer)
}
