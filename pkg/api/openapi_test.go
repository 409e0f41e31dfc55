package api_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/kudos-kv/kudos/pkg/api"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/like"
)

func TestOpenAPIListsExactlyTheRoutes(t *testing.T) {
	operations := apitest.Operations(t)
	unlisted := apitest.Operations(t)
	parameter := regexp.MustCompile(`[:*](\w+)`)
	for _, route := range api.Routes() {
		op, listed := operations[route.Operation]
		path := parameter.ReplaceAllString(route.Path, "{$1}")
		if route.Operation == "getConsole" {
			path = "/console/" // its other files are no part of the API
		}
		if !listed || op.Method != route.Method || op.Path != path || op.Scope != route.Scope.String() {
			t.Errorf("the router has %+v, and the description %q with scope %q", route, op.Request, op.Scope)
		} else if keyless := op.Operation.Security != nil; keyless != (op.Scope == "open") {
			t.Errorf("the security of %s disagrees with its scope", route.Operation)
		}
		delete(unlisted, route.Operation)
	}
	for id := range unlisted {
		t.Errorf("%s has no route", id)
	}
}

func TestRealRepliesFitTheOpenAPIDescription(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, nil, "--kinds", "like,love", "--spaces", "posts")
	node.Fail("the store refused it", like.History(like.Pair{Space: "posts", Item: "9", User: "eve"}, "like", like.MicrosOf(time.Now())))
	operations, admin := apitest.Operations(t), node.As("admin")
	untried := apitest.Operations(t)
	// try makes an operation's example call, with a part of the request replaced if two texts follow.
	try := func(id string, status int, change ...string) apitest.Reply {
		t.Helper()
		op, changed := operations[id], strings.NewReplacer(change...)
		reply := admin.Expect(status, changed.Replace(op.Request), changed.Replace(op.Body))
		checkAgainstDescription(t, op, reply)
		if status < 300 {
			delete(untried, id)
		}
		return reply
	}

	// These come first, so that the lists below have entries, with and without times, and more pages.
	try("like", 200, "/ada", "/ada?wait=true")
	try("unlike", 200, "/ada", "/cy?wait=true")
	try("sendEvents", 200, "/events", "/events?wait=true")
	try("sendEvents", 200, "/events", "/events?wait=true", `{"events"`, `{"mode":"history","events"`, "ada", "dee")
	try("pinHotKey", 204)
	try("listItemLikes", 200, "/likes", "/likes?limit=1")
	try("listItemLikes", 200, "/likes", "/likes?user=ada&user=dee")
	try("getItem", 200, "?viewer=ada", "")
	try("startAudit", 202)
	apitest.Eventually(t, "the audit to end", func() bool { return try("getAudit", 200).Field("running") == "false" })

	try("getItem", 400, "posts", "absent")
	try("sendEvents", 400, "ada", "")
	try("listChanges", 400, "/changes", "/changes?cursor=x")
	try("dropFailure", 404, "/1", "/999")
	for id, op := range operations {
		if op.Method == http.MethodGet {
			try(id, 200)
		}
		if op.Scope != "open" {
			checkAgainstDescription(t, op, node.As("nobody").Expect(401, op.Request, op.Body))
		}
	}
	try("lookupItems", 200)
	try("replayFailures", 200)
	for _, id := range []string{"evictHotKey", "dropFailure"} {
		try(id, 204)
	}
	for _, id := range []string{"like", "unlike", "sendEvents", "eraseUser", "eraseItem"} {
		try(id, 202)
	}
	try("listChanges", 200)
	try("getUser", 200)
	for id := range untried {
		t.Errorf("no reply of %s was checked", id)
	}
}

func checkAgainstDescription(t *testing.T, op apitest.Operation, reply apitest.Reply) {
	t.Helper()
	mediaType := reply.Header.Get("Content-Type")
	lines := mediaType == "application/x-ndjson"
	err := openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: httptest.NewRequest(op.Method, "/", nil), Route: op.Route},
		Status:                 reply.Status, Header: reply.Header, Body: io.NopCloser(strings.NewReader(reply.Body)),
		Options: &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: lines},
	})
	if err != nil {
		t.Errorf("%s answered %d %.500s: %v", op.Request, reply.Status, reply.Body, err)
	}
	if !lines {
		return
	}
	schema := op.Operation.Responses.Status(reply.Status).Value.Content.Get(mediaType).Schema.Value
	for line := range strings.Lines(reply.Body) {
		var value any
		apitest.Must(t, json.Unmarshal([]byte(line), &value))
		if err := schema.VisitJSON(value); err != nil {
			t.Errorf("%s sent the line %s: %v", op.Request, line, err)
		}
	}
}
