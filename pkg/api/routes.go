// Package api serves the REST API with Gin.
package api

import (
	"net/http"

	"github.com/kudos-kv/kudos/pkg/access"
)

// A Route is one operation of the API, and what it takes to call it.
type Route struct {
	Method, Path string // in Gin's notation
	Operation    string // its id in the OpenAPI file, and its label in metrics
	Scope        access.Scope

	params []string // the query parameters it knows; a final * lets one repeat
	traits traits
	handle func(*call) error
}

type traits int

const (
	allSpaces traits = 1 << iota // closed to keys that are limited to spaces
	everyRole                    // served by appliers too
	anyQuery                     // the query is not ours to check
)

// Routes lists the API. The router is built from this list alone, so no route escapes its scope.
func Routes() []Route {
	const (
		space = "/v1/spaces/:space"
		item  = space + "/items/:item"
		admin = "/v1/admin"

		get, put, post, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodDelete
	)
	names := func(names ...string) []string { return names }
	return []Route{
		{put, item + "/likes/:user", "like", access.Write, names("wait"), 0, (*call).like},
		{del, item + "/likes/:user", "unlike", access.Write, names("wait"), 0, (*call).unlike},
		{post, "/v1/events", "sendEvents", access.Write, names("wait"), 0, (*call).sendEvents},
		{del, "/v1/users/:user", "eraseUser", access.Write, nil, allSpaces, (*call).eraseUser},
		{del, item, "eraseItem", access.Write, nil, 0, (*call).eraseItem},

		{get, item, "getItem", access.Read, names("viewer"), 0, (*call).getItem},
		{get, space + "/items", "getItems", access.Read, names("id*", "viewer"), 0, (*call).getItems},
		{post, space + "/lookup", "lookupItems", access.Read, nil, 0, (*call).lookupItems},
		{get, item + "/likes", "listItemLikes", access.Read, names("user*", "limit", "cursor", "since", "until"), 0, (*call).listItemLikes},
		{get, space + "/users/:user/likes", "listUserLikes", access.Read, names("limit", "cursor", "since", "until"), 0, (*call).listUserLikes},
		{get, "/v1/users/:user", "getUser", access.Read, nil, 0, (*call).getUser},
		{get, "/v1/changes", "listChanges", access.Read, names("cursor", "space", "limit", "wait"), 0, (*call).listChanges},
		{get, "/v1/info", "getInfo", access.Read, nil, everyRole, (*call).getInfo},

		{get, "/healthz", "getHealth", access.Open, nil, everyRole, (*call).getHealth},
		{get, "/readyz", "getReady", access.Open, nil, everyRole, (*call).getReady},
		{get, "/openapi.json", "getOpenAPI", access.Open, nil, 0, (*call).getOpenAPI},
		{get, "/console/*file", "getConsole", access.Open, nil, anyQuery, (*call).getConsole},
		{get, "/metrics", "getMetrics", access.Read, nil, allSpaces | everyRole, (*call).getMetrics},
		{get, "/debug/pprof/*profile", "getProfile", access.Admin, nil, allSpaces | everyRole | anyQuery, (*call).getProfile},

		{get, admin + "/status", "getStatus", access.Admin, nil, allSpaces | everyRole, (*call).getStatus},
		{get, admin + "/hotkeys", "listHotKeys", access.Admin, nil, allSpaces, (*call).listHotKeys},
		{put, admin + "/hotkeys/:space/:item", "pinHotKey", access.Admin, nil, allSpaces, (*call).pinHotKey},
		{del, admin + "/hotkeys/:space/:item", "evictHotKey", access.Admin, nil, allSpaces, (*call).evictHotKey},
		{get, admin + "/failures", "listFailures", access.Admin, names("cursor", "limit", "space", "item", "user"), allSpaces, (*call).listFailures},
		{del, admin + "/failures/:id", "dropFailure", access.Admin, nil, allSpaces, (*call).dropFailure},
		{post, admin + "/failures/replay", "replayFailures", access.Admin, nil, allSpaces, (*call).replayFailures},
		{post, admin + "/audit", "startAudit", access.Admin, nil, allSpaces, (*call).startAudit},
		{get, admin + "/audit", "getAudit", access.Admin, nil, allSpaces, (*call).getAudit},
		{get, admin + "/export", "export", access.Admin, names("space", "user"), allSpaces, (*call).export},
		{get, admin + "/backup", "backup", access.Admin, nil, allSpaces, (*call).backup},
	}
}
