package acceptance

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

// cases restates faults that other like services have shipped.
func cases(w *world) {
	w.run("ConcurrentLikesByOneUserCountOnce", concurrentLikes)
	w.run("ConcurrentAndBaselessUnlikesTakeOnlyTheirOwn", concurrentUnlikes)
	w.run("ConcurrentVotesAreSplitAsTheVotersStateSays", concurrentVotes)
	w.run("HistoryIsOrderedByTime", historyOrder)
	w.run("ALiveUnlikeOutranksAnImport", liveOverImport)
	w.run("AnUnlikeShowsInTheUsersNextRead", ownUnlike)
	w.run("AHotItemShowsEachViewerTheirOwnState", hotItem)
	w.run("AUsersLikesArePagedByTimeAndNotById", pagedByTime)
	w.run("TiedLikersComeOnceWhileCursorRowsGo", tiedLikers)
	w.run("LargeNumbersAreTakenDigitForDigit", largeNumbers)
	w.run("SpellingsOfAKindAreOneKind", kindSpellings)
	w.run("AwkwardIdsStayApartAndUnchanged", awkwardIDs)
	w.run("AnErasedUserStaysErased", erasedUser)
	w.run("AnErasedItemStartsAfresh", erasedItem)
	w.run("AnImportReplacesACachedZero", cachedZero)
}

func concurrentLikes(w *world) {
	want, outcomes := likes{}, make([]client.Outcome, 100)
	// On a busy machine the server may stop waiting, and then it does not tell what changed.
	w.eventually("a round in which every call waited to the end", func() bool {
		item := fmt.Sprint("p", len(want))
		want[pair{item, "a"}] = "like"
		w.together(len(outcomes), func(i int) (err error) {
			outcomes[i], err = w.either(i).ReactAndWait(w.Context(), w.space, item, "a", "")
			return err
		})
		return !slices.ContainsFunc(outcomes, func(o client.Outcome) bool { return !o.Applied })
	})
	changed := 0
	for _, o := range outcomes {
		w.equal("count and liked", []any{o.Count, o.Liked}, "[1 true]")
		if o.Changed {
			changed++
		}
	}
	w.equal("calls that changed the pair", changed, "1")
	w.holds(want)
}

// either spreads calls over the nodes.
func (w *world) either(i int) *client.Client { return []*client.Client{w.writer, w.reader}[i%2] }

func concurrentUnlikes(w *world) {
	w.like("p", "a", "b", "c")
	w.together(50, func(i int) error {
		_, err := w.either(i).UnlikeAndWait(w.Context(), w.space, "p", "a")
		return err
	})
	w.unlike("p", "d")
	w.holds(likes{{"p", "a"}: none, {"p", "b"}: "like", {"p", "c"}: "like", {"p", "d"}: none})
	w.unlike("p", "b", "c")
	w.holds(likes{{"p", "a"}: none, {"p", "b"}: none, {"p", "c"}: none})
	w.eventually("empty kinds", func() bool {
		return w.plain().Call("GET /v1/spaces/"+w.space+"/items/p", "").Field("kinds") == "{}"
	})
}

func concurrentVotes(w *world) {
	w.ack(w.writer.React(w.Context(), w.space, "p", "b", "up"))
	votes := []string{"up", "up", "up", "up", "down", "up", "up", "up", "up"}
	w.together(len(votes), func(i int) error {
		_, err := w.either(i).ReactAndWait(w.Context(), w.space, "p", "a", votes[i])
		return err
	})
	own := w.view("p", "a").Kind
	if !slices.Contains(votes, own) {
		w.Fatalf("a's vote is %q", own)
	}
	w.holds(likes{{"p", "a"}: own, {"p", "b"}: "up"})
}

func historyOrder(w *world) {
	for _, step := range []struct {
		op   client.Op
		at   int64
		kind string
	}{{client.OpUnlike, 20, none}, {client.OpLike, 10, none}, {client.OpLike, 10, none}, {client.OpLike, 30, "like"}} {
		w.send(client.History, client.Event{Item: "p", User: "a", Op: step.op, At: time.Unix(step.at, 0)})
		w.holds(likes{{"p", "a"}: step.kind})
	}
}

func liveOverImport(w *world) {
	w.unlike("p", "a")
	w.importRows("a,p,1700000000", "b,p,1700000000")
	w.holds(likes{{"p", "a"}: none, {"p", "b"}: "like"})
}

func ownUnlike(w *world) {
	w.like("p", "a", "b")
	w.settle()
	for range 10 {
		w.unlike("p", "a")
		w.sees("a", "p", 1, false)
		w.like("p", "a")
		w.sees("a", "p", 2, true)
	}
	w.holds(likes{{"p", "a"}: "like", {"p", "b"}: "like"})
}

func pagedByTime(w *world) {
	want := likes{}
	for _, item := range []string{"900", "5", "800", "1", "700"} {
		w.like(item, "a")
		want[pair{item, "a"}] = "like"
	}
	w.view("700", "a")
	w.equal("pages at once", w.pagesOf("a", client.ListQuery{Limit: 2}), "[[700 1] [800 5] [900]]")
	w.holds(want)
	w.equal("pages once applied", w.pagesOf("a", client.ListQuery{Limit: 2}), "[[700 1] [800 5] [900]]")
}

func tiedLikers(w *world) {
	want := likes{}
	for _, limit := range []int{1, 7, 10} {
		item, events, seen := fmt.Sprint("by", limit), make([]client.Event, 25), map[string]int{}
		for i := range events {
			events[i] = client.Event{Item: item, User: fmt.Sprint("u", i), At: time.Unix(1700000000, 0)}
			want[pair{item, events[i].User}] = "like"
		}
		w.send(client.Live, events...)
		w.settle()
		for q := (client.ListQuery{Limit: limit}); len(seen) <= len(events); {
			page, err := w.reader.LikersPage(w.Context(), w.space, item, q)
			w.must(err)
			for _, l := range page.Likes {
				if seen[l.User]++; seen[l.User] > 1 {
					w.Fatalf("pages of %d show %s twice", limit, l.User)
				}
			}
			if q.Cursor = page.Next; q.Cursor == "" {
				break
			}
			last := page.Likes[len(page.Likes)-1].User
			_, err = w.writer.UnlikeAndWait(w.Context(), w.space, item, last)
			w.must(err)
			want[pair{item, last}] = none
		}
		w.equal("likers of "+item, len(seen), "25")
	}
	w.holds(want)
}

func largeNumbers(w *world) {
	const odd, even = "9007199254740993", "9007199254740992"
	w.like(odd, "7")
	w.plain().Expect(http.StatusAccepted, "POST /v1/events", fmt.Sprintf(`{"events":[{"space":%q,"item":%s,"user":7}]}`, w.space, odd))
	w.holds(likes{{odd, "7"}: "like", {even, "7"}: none})
	reply := w.plain().Expect(http.StatusOK, "POST /v1/spaces/"+w.space+"/lookup", `{"ids":[`+odd+`,`+even+`]}`)
	w.equal("the lookup", reply.Field("items"), `[{"item":"`+odd+`","count":1,"kinds":{"like":1}},{"item":"`+even+`","count":0,"kinds":{}}]`)
}

func kindSpellings(w *world) {
	const thumb = "\U0001F44D"
	for user, kind := range map[string]string{"a": thumb, "b": thumb + "\uFE0F", "c": "Heart", "d": "heart"} {
		w.ack(w.writer.React(w.Context(), w.space, "p", user, kind))
	}
	w.holds(likes{{"p", "a"}: thumb, {"p", "b"}: thumb, {"p", "c"}: "heart", {"p", "d"}: "heart"})
}

func awkwardIDs(w *world) {
	ids := []string{"a/b", "a%2Fb", "a+b", "a b", "x#1", "{x}", "at://did:plc:x/post/1", "007", "7", "AbC", "abc", "a,b"}
	want := likes{}
	for _, id := range ids {
		_, err := w.writer.ReactAndWait(w.Context(), w.space, id, id, "") // which puts both in the path
		w.must(err)
		w.sees(id, id, 1, true)
		want[pair{id, id}] = "like"
	}
	w.holds(want)
	items := "GET /v1/spaces/" + w.space + "/items"
	w.equal("a bare plus in a path", w.plain().Call(items+"/a+b", "").Field("item"), "a+b")
	w.equal("a comma in a query", w.plain().Call(items+"?id=a,b", "").Field("items"), `[{"item":"a,b","count":1,"kinds":{"like":1}}]`)
	for _, id := range ids {
		w.sees(id, id, 1, true) // no earlier unlike took it
		_, err := w.writer.UnlikeAndWait(w.Context(), w.space, id, id)
		w.must(err)
		want[pair{id, id}] = none
	}
	w.holds(want)
}

// Only HBase can be made to fail a like, so the replay of an erased one is in rejectedRows.
func erasedUser(w *world) {
	a := "erased-" + w.space // an erasure reaches every space
	w.like("p", a, "b")
	for range 2 {
		w.ack(w.writer.EraseUser(w.Context(), a))
	}
	want := likes{{"p", a}: none, {"q", a}: none, {"p", "b"}: "like"}
	w.holds(want)
	w.importRows(a+",p,1700000000", fmt.Sprint(a, ",q,", time.Now().Unix()))
	w.holds(want)
}

func erasedItem(w *world) {
	w.like("p", "a")
	w.like("q", "a")
	w.ack(w.writer.EraseItem(w.Context(), w.space, "p"))
	w.like("p", "b")
	w.holds(likes{{"p", "a"}: none, {"q", "a"}: "like", {"p", "b"}: "like"})
}

func cachedZero(w *world) {
	w.holds(likes{{"p", "a"}: none})
	want, rows := likes{}, []string{}
	for _, user := range []string{"a", "b", "c", "d", "e"} {
		want[pair{"p", user}], rows = "like", append(rows, user+",p,1700000000")
	}
	w.importRows(rows...)
	w.holds(want)
	w.unlike("p", "a")
	w.sees("a", "p", 4, false)
	want[pair{"p", "a"}] = none
	w.holds(want)
}
