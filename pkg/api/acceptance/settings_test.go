package acceptance

import (
	"net/http"

	"github.com/kudos-kv/kudos/pkg/client"
)

// narrowed starts the nodes with fewer kinds and spaces than the data has.
func narrowed(w *world) {
	w.ack(w.writer.React(w.Context(), w.space, "p", "a", "down"))
	w.ack(w.writer.React(w.Context(), w.space, "p", "b", "down"))
	w.settle()
	w.restart("--kinds", "up,like", "--spaces", w.space)
	defer w.restart()
	w.refuses(http.StatusBadRequest, "invalid_space", "--spaces", "PUT /v1/spaces/other/items/p/likes/a", "")
	w.refuses(http.StatusBadRequest, "invalid_kind", "--kinds", "PUT /v1/spaces/"+w.space+"/items/p/likes/c", `{"kind":"down"}`)
	w.unlike("p", "a")
	w.like("p", "d")
	w.holds(likes{{"p", "a"}: none, {"p", "b"}: "down", {"p", "c"}: none, {"p", "d"}: "up"})
}

func expiredCursor(w *world) {
	w.restart("--changes-max-age", "1s")
	defer w.restart()
	end, err := w.reader.ChangesPage(w.Context(), client.ChangesQuery{Cursor: client.Now})
	w.must(err)
	w.like("p", "a")
	w.holds(likes{{"p", "a"}: "like"})
	request := "GET /v1/changes?cursor=" + end.Next
	w.eventually("the change to expire", func() bool { return w.plain().Call(request, "").Status != http.StatusOK })
	w.refuses(http.StatusGone, "cursor_expired", "kudos export", request, "")
}

// asBrowser adds a header to each request, as a browser would for another site's page.
type asBrowser struct{ header, value string }

func (b asBrowser) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Header.Set(b.header, b.value); b.header == "Host" {
		r.Host = b.value // the connection still goes to the node
	}
	return http.DefaultTransport.RoundTrip(r)
}

func foreignPages(w *world) {
	caller, like := w.plain(), "PUT /v1/spaces/"+w.space+"/items/p/likes/"
	for _, page := range []asBrowser{{"Host", "other.test"}, {"Origin", "http://other.test"}, {"Sec-Fetch-Site", "cross-site"}} {
		caller.Transport = page
		w.equal(page.header, caller.Expect(http.StatusForbidden, like+"foreign", "").Field("code"), "forbidden")
	}
	caller.Transport = asBrowser{"Origin", caller.URL}
	caller.Expect(http.StatusAccepted, like+"console", "")
	w.holds(likes{{"p", "foreign"}: none, {"p", "console"}: "like"})
}
