package acceptance

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// refuses demands a problem with this status and code, whose detail names the cause.
func (w *world) refuses(status int, code, cause, request, body string) apitest.Reply {
	w.Helper()
	reply := w.plain().Expect(status, request, body)
	if reply.Header.Get("Content-Type") != "application/problem+json" || reply.Field("status") != fmt.Sprint(status) ||
		reply.Field("code") != code || !strings.Contains(reply.Field("detail"), cause) {
		w.Errorf("%.200s %.200s: got %.500s, want a problem %s about %q", request, body, reply.Body, code, cause)
	}
	return reply
}

func badInput(w *world) {
	space := "/v1/spaces/" + w.space
	item, like := space+"/items/p", "PUT "+space+"/items/p/likes/a"
	const send = "POST /v1/events"
	valid := fmt.Sprintf(`{"space":%q,"item":"p","user":"a"`, w.space)
	event := func(more string) string { return `{"mode":"live","events":[` + valid + more + `}]}` }

	for _, c := range []struct{ code, cause, request, body string }{
		{"invalid_space", "a-z", "PUT /v1/spaces/Posts/items/p/likes/a", ""},
		{"invalid_space", "32", "GET /v1/spaces/" + strings.Repeat("s", 33) + "/items/p", ""},
		{"invalid_item", "256", "PUT " + space + "/items/" + strings.Repeat("i", 257) + "/likes/a", ""},
		{"invalid_item", "UTF-8", "GET " + space + "/items/%FF", ""},
		{"invalid_item", "..", "DELETE " + space + "/items/%2E%2E", ""},
		{"invalid_item", "empty", "GET " + space + "/items?id=", ""},
		{"invalid_item", "integer", "POST " + space + "/lookup", `{"ids":[1.5]}`},
		{"invalid_user", "control", like + "%00", ""},
		{"invalid_user", "control", "GET " + item + "?viewer=%0A", ""},
		{"invalid_kind", "--kinds", like, `{"kind":"meh"}`},
		{"invalid_json", "knid", like, `{"knid":"up"}`},
		{"invalid_json", "/kind", like, `{"kind":1}`},
		{"invalid_json", "not JSON", like, `{"kind":`},
		{"invalid_json", "not JSON", like, `{"kind":"up"} {}`},
		{"invalid_json", "ids", "POST " + space + "/lookup", `{}`},
		{"invalid_json", "dryrun", "POST /v1/admin/failures/replay", `{"dryrun":true}`},
		{"invalid_query", "wiat", like + "?wiat=true", ""},
		{"invalid_query", "wait", like + "?wait=perhaps", ""},
		{"invalid_query", "twice", "GET " + item + "?viewer=a&viewer=b", ""},
		{"invalid_query", "percent", "GET " + item + "?viewer=%zz", ""},
		{"invalid_query", "limit", "GET " + item + "/likes?limit=0", ""},
		{"invalid_query", "1000", "GET " + item + "/likes?limit=1001", ""},
		{"invalid_query", "wait", "GET /v1/changes?wait=-1s", ""},
		{"invalid_time", "RFC 3339", "GET " + item + "/likes?since=yesterday", ""},
		{"invalid_cursor", "cursor", "GET " + item + "/likes?cursor=%21", ""},
		{"invalid_cursor", "cursor", "GET /v1/admin/failures?cursor=x", ""},
		{"too_many", "200", "GET " + space + "/items?" + strings.Repeat("id=p&", 201), ""},
		{"too_many", "200", "GET " + item + "/likes?" + strings.Repeat("user=a&", 201), ""},
		{"too_many", "1000", "POST " + space + "/lookup", `{"ids":[1` + strings.Repeat(",1", 1000) + `]}`},
		{"too_many", "1000", send, event(strings.Repeat("},"+valid, 1000))},
		{"invalid_mode", "live or history", send, `{"mode":"past","events":[]}`},
		{"invalid_mode", "has an at", send, `{"events":[` + valid + `,"at":"2020-01-01T00:00:00Z"}]}`},
		{"invalid_events", "no events", send, ""},
		{"invalid_events", "like or unlike", send, event(`,"op":"erase"`)},
		{"invalid_events", "five minutes", send, event(`,"at":"` + time.Now().Add(time.Hour).Format(time.RFC3339) + `"`)},
	} {
		w.refuses(http.StatusBadRequest, c.code, c.cause, c.request, c.body)
	}
	w.refuses(http.StatusNotFound, "not_found", "route", "GET "+item+"/likes/", "") // and no redirect
	w.refuses(http.StatusNotFound, "not_found", "failure", "DELETE /v1/admin/failures/999999", "")
	w.refuses(http.StatusMethodNotAllowed, "method_not_allowed", "GET", "POST "+item, "")

	var faults []client.EventError
	reply := w.refuses(http.StatusBadRequest, "invalid_events", "2 of 3", send, event("},"+valid+`,"kind":"meh"},{"space":"x","item":"p"`))
	w.must(json.Unmarshal([]byte(reply.Field("errors")), &faults))
	w.equal("the invalid events", faults[0].Code+fmt.Sprint(faults[0].Index, faults[1].Index)+faults[1].Code, "invalid_kind1 2invalid_user")

	w.holds(likes{{"p", "a"}: none})
	oddBodies(w)
}

// oddBodies sends every operation what it does not expect.
func oddBodies(w *world) {
	for id, op := range apitest.Operations(w.T) {
		if id == "getConsole" || id == "getProfile" { // their queries are not the API's
			continue
		}
		path, _, _ := strings.Cut(op.Request, "?")
		w.refuses(http.StatusBadRequest, "invalid_query", "typo", path+"?typo=1", op.Body)
		if op.Body != "" {
			for _, body := range []string{"[]", "0", `"x"`, "\xff", `{"typo":1}`, strings.Repeat("[", 20000), op.Body[:len(op.Body)-1]} {
				w.refuses(http.StatusBadRequest, "invalid_json", "", path, body)
			}
		}
	}
}

// serveFails demands that a server with these flags exits with 1, and names the cause.
func (w *world) serveFails(cause string, flags ...string) {
	w.Helper()
	w.kudos(1, cause, "", slices.Concat([]string{"serve", "--listen", "127.0.0.1:0"}, flags)...)
}

func secondServer(w *world) {
	w.serveFails("in use by another process", "--data", w.nodes[0].Data)
	w.like("p", "a")
	w.holds(likes{{"p", "a"}: "like"})
}

func wrongPairing(w *world) {
	other := *w.backends
	other.Table = stacktest.HBase(w.T).Table
	w.serveFails("the log belongs to another store", other.Flags()...)
	w.serveFails("the store is fed by another log", "--hbase", w.backends.HBase.Addr, "--hbase-table", w.backends.Table)
	w.like("p", "a")
	w.holds(likes{{"p", "a"}: "like"})
}

// Without the refusal, the server still could not listen: its --data is a file, and its port is taken.
func TestListeningBeyondLoopbackNeedsKeys(t *testing.T) {
	w, file := &world{T: t}, filepath.Join(t.TempDir(), "file")
	w.must(os.WriteFile(file, nil, 0o600))
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	defer taken.Close()
	for _, host := range []string{"", "0.0.0.0", "[::]"} {
		w.kudos(2, "kudos keys add", "", "serve", "--data", file, "--listen", fmt.Sprint(host, ":", taken.Addr().(*net.TCPAddr).Port))
	}
}
