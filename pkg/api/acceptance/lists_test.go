package acceptance

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

func second(n int) time.Time { return time.Unix(1700000000+int64(n), 0) }

// pages walks a list, and returns one side of each like, by page.
func (w *world) pages(q client.ListQuery, read func(client.ListQuery) (client.Page, error), side func(client.Like) string) (pages [][]string) {
	w.Helper()
	for range 100 {
		page, err := read(q)
		w.must(err)
		var ids []string
		for _, l := range page.Likes {
			ids = append(ids, side(l))
		}
		if pages, q.Cursor = append(pages, ids), page.Next; q.Cursor == "" {
			break
		}
	}
	return pages
}

func (w *world) pagesOf(user string, q client.ListQuery) [][]string {
	w.Helper()
	return w.pages(q, func(q client.ListQuery) (client.Page, error) {
		return w.reader.LikesPage(w.Context(), w.space, user, q)
	}, func(l client.Like) string { return l.Item })
}

func (w *world) likerPages(item string, q client.ListQuery) [][]string {
	w.Helper()
	return w.pages(q, func(q client.ListQuery) (client.Page, error) {
		return w.reader.LikersPage(w.Context(), w.space, item, q)
	}, func(l client.Like) string { return l.User })
}

func lists(w *world) {
	w.run("SinceIsInclusiveAndUntilExclusiveOverPages", windows)
	w.run("ALongListIsPagedPastWhatIsCached", longList)
	w.run("ACursorServesOnlyItsOwnList", foreignCursors)
	w.run("ALikeKeepsItsPlaceAndOneWithNoTimeComesLast", places)
}

// crossed has users 1 to n like p, and has a like items 1 to n, each at that second.
func crossed(w *world, n int) {
	want, events := likes{}, []client.Event{}
	for i := 1; i <= n; i++ {
		id := fmt.Sprint(i)
		events = append(events, client.Event{Item: "p", User: id, At: second(i)}, client.Event{Item: id, User: "a", At: second(i)})
		want[pair{"p", id}], want[pair{id, "a"}] = "like", "like"
	}
	w.send(client.History, events...)
	w.holds(want)
}

func windows(w *world) {
	crossed(w, 6)
	for q, want := range map[client.ListQuery]string{
		{Limit: 3}:                                     "[[6 5 4] [3 2 1]]",
		{Since: second(5)}:                             "[[6 5]]",
		{Since: second(5).Add(time.Millisecond)}:       "[[6]]",
		{Until: second(3)}:                             "[[2 1]]",
		{Since: second(2), Until: second(5), Limit: 2}: "[[4 3] [2]]",
		{Since: second(3), Until: second(3)}:           "[[]]",
		{Since: second(5), Until: second(2)}:           "[[]]",
		{Since: second(7)}:                             "[[]]",
	} {
		w.equal(fmt.Sprint("likers in ", q), w.likerPages("p", q), want)
		w.equal(fmt.Sprint("likes in ", q), w.pagesOf("a", q), want)
	}
	likers := "GET /v1/spaces/" + w.space + "/items/p/likes?"
	const fifth = `{"user":"5","kind":"like","at":"2023-11-14T22:13:25.000Z"}`
	w.equal("friends who liked", w.plain().Call(likers+"user=5&user=nobody&user=5", "").Field("likes"), "["+fifth+"]")
	w.equal("a bound in another zone", w.plain().Call(likers+"limit=1&until="+url.QueryEscape("2023-11-15T00:13:26+02:00"), "").Field("likes"), "["+fifth+"]")
}

func longList(w *world) {
	const n = 420
	crossed(w, n)
	for _, pages := range [][][]string{w.likerPages("p", client.ListQuery{}), w.pagesOf("a", client.ListQuery{})} {
		w.equal("pages of the default size", len(pages), "9")
		for i, page := range pages {
			w.equal("a page's first like and length", []any{page[0], len(page)}, fmt.Sprint([]int{n - 50*i, min(50, n-50*i)}))
		}
	}
}

func foreignCursors(w *world) {
	crossed(w, 2)
	space := "GET /v1/spaces/" + w.space
	cursor := "?cursor=" + w.plain().Call(space+"/items/p/likes?limit=1", "").Field("next")
	w.plain().Expect(http.StatusOK, space+"/items/p/likes"+cursor, "")
	for _, request := range []string{
		space + "/items/1/likes" + cursor, space + "/users/p/likes" + cursor, space + "x/items/p/likes" + cursor,
		"GET /v1/changes" + cursor, space + "/items/p/likes" + cursor[:len(cursor)-2],
	} {
		w.refuses(http.StatusBadRequest, "invalid_cursor", "cursor", request, "")
	}
}

func places(w *world) {
	w.send(client.History, client.Event{Item: "p", User: "timeless"})
	w.like("p", "a", "b", "c", "a")
	w.ack(w.writer.React(w.Context(), w.space, "p", "b", "up"))
	w.holds(likes{{"p", "timeless"}: "like", {"p", "a"}: "like", {"p", "b"}: "up", {"p", "c"}: "like"})
	w.equal("likers", w.likerPages("p", client.ListQuery{Limit: 3}), "[[c b a] [timeless]]")
	reply := w.plain().Call("GET /v1/spaces/"+w.space+"/items/p/likes?user=timeless", "")
	w.equal("a like with no time", reply.Field("likes"), `[{"user":"timeless","kind":"like"}]`)
}
