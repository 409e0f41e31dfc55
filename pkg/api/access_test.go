package api_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func TestEveryRouteNeedsItsScope(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, []access.Key{{Name: "read", Scope: access.Read}, {Name: "write", Scope: access.Write}})
	operations := apitest.Operations(t)
	open := []string{"getHealth", "getReady", "getOpenAPI", "getConsole"}
	for _, route := range api.Routes() {
		if (route.Scope == access.Open) != slices.Contains(open, route.Operation) {
			t.Errorf("%s has scope %v, but exactly %v are open", route.Operation, route.Scope, open)
		}
		op := operations[route.Operation]
		for scope := access.Open; scope <= access.Admin; scope++ {
			reply := node.As(scope.String()).Call(op.Request, op.Body)
			switch {
			case scope >= route.Scope:
				if reply.Status >= 300 && route.Operation != "dropFailure" { // there is none to drop
					t.Errorf("%s with a %v key: got %d %s", op.Request, scope, reply.Status, reply.Body)
				}
			case scope == access.Open:
				if reply.Status != http.StatusUnauthorized || !strings.HasPrefix(reply.Header.Get("WWW-Authenticate"), "Bearer") {
					t.Errorf("%s without a key: got %d %v", op.Request, reply.Status, reply.Header)
				}
			case reply.Status != http.StatusForbidden:
				t.Errorf("%s with a %v key: got %d, want 403", op.Request, scope, reply.Status)
			}
		}
		if route.Scope != access.Open {
			apitest.Caller{T: t, URL: node.URL, Key: "kudos_WRONG"}.Expect(401, op.Request, op.Body)
		}
	}
}

func TestKeyLimitedToSpacesLearnsAndChangesNothingOutsideThem(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, []access.Key{{Name: "limited", Scope: access.Admin, Spaces: []string{"posts"}}}, "--spaces", "posts,hidden")
	admin, limited := node.As("admin"), node.As("limited")
	admin.Expect(200, "PUT /v1/spaces/hidden/items/42/likes/ada?wait=true", "")
	admin.Expect(200, "PUT /v1/spaces/hidden/items/43/likes/ada?wait=true", "")
	limited.Expect(200, "PUT /v1/spaces/posts/items/7/likes/ada?wait=true", "")
	before := admin.Expect(200, "GET /v1/admin/export?space=hidden", "").Body

	for id, op := range apitest.Operations(t) {
		outside := strings.NewReplacer("posts", "hidden")
		request, body := outside.Replace(op.Request), outside.Replace(op.Body)
		if request != op.Request || body != op.Body || op.Scope == "admin" || id == "eraseUser" || id == "getMetrics" {
			limited.Expect(403, request, body)
		} else if reply := limited.Expect(200, request, body); op.Scope != "open" && strings.Contains(reply.Body, "hidden") {
			t.Errorf("%s shows the other space: %.500s", request, reply.Body)
		}
	}
	limited.Expect(403, "GET /v1/changes?space=hidden", "")
	limited.Expect(403, "GET /v1/spaces/%68idden/items/42", "")
	limited.Expect(403, "POST /v1/events?wait=true",
		`{"events":[{"space":"posts","item":"8","user":"ada"},{"space":"hidden","item":"42","user":"ada","op":"unlike"}]}`)

	// Refusals must not tell a space that exists from one that does not, or list those that do.
	limited.Expect(403, "GET /v1/spaces/absent/items/42", "")
	for request, body := range map[string]string{
		"GET /v1/spaces/BAD/items/42":  "",
		"GET /v1/changes?space=absent": "",
		"POST /v1/events":              `{"events":[{"space":"absent","item":"1","user":"ada"}]}`,
	} {
		if reply := limited.Call(request, body); reply.Status < 400 || strings.Contains(reply.Body, "hidden") {
			t.Errorf("%s: got %d %s", request, reply.Status, reply.Body)
		}
	}

	if user := limited.Expect(200, "GET /v1/users/ada", ""); user.Field("count") != "1" || user.Field("spaces") != `{"posts":1}` {
		t.Errorf("the user's totals are %s", user.Body)
	}
	if feed := limited.Expect(200, "GET /v1/changes", "").Body; !strings.Contains(feed, `"posts"`) {
		t.Errorf("the feed lacks the key's own space: %s", feed)
	}
	if after := admin.Expect(200, "GET /v1/admin/export?space=hidden", "").Body; after != before {
		t.Errorf("the other space changed from\n%sto\n%s", before, after)
	}
}

func TestKeysAreAddedAndRevokedWithoutARestart(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, nil)
	keys := func(args ...string) string {
		out, err := exec.Command(stacktest.Binary(t), append([]string{"keys", "--keys", node.KeyFile}, args...)...).Output()
		apitest.Must(t, err)
		return strings.TrimSpace(string(out))
	}
	web := apitest.Caller{T: t, URL: node.URL, Key: keys("add", "web", "--scope", "read")}
	apitest.Eventually(t, "the new key to work", func() bool { return web.Call("GET /v1/info", "").Status == 200 })
	keys("remove", "web")
	apitest.Eventually(t, "the removed key to fail", func() bool { return web.Call("GET /v1/info", "").Status == 401 })
	node.As("admin").Expect(200, "GET /v1/info", "")
}

func TestRateLimitRefusesOneKeyAndLogsNoWrite(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, []access.Key{{Name: "busy", Scope: access.Write}}, "--rate-limit", "0.001")
	node.As("busy").Expect(200, "PUT /v1/spaces/posts/items/42/likes/ada?wait=true", "")
	reply := node.As("busy").Expect(429, "PUT /v1/spaces/posts/items/42/likes/bob?wait=true", "")
	if reply.Field("code") != "rate_limited" || reply.Header.Get("Retry-After") == "" {
		t.Errorf("got %v %s", reply.Header, reply.Body)
	}
	node.As("busy").Expect(200, "GET /healthz", "")
	if item := node.As("admin").Expect(200, "GET /v1/spaces/posts/items/42?viewer=bob", ""); item.Field("count") != "1" {
		t.Errorf("got %s", item.Body)
	}
}

func TestAdminActionsAreLoggedByKeyNameAndNoSecretIs(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, []access.Key{{Name: "oncall", Scope: access.Admin}}, "--log-level", "debug", "--log-format", "json")
	oncall, operations := node.As("oncall"), apitest.Operations(t)
	for _, id := range []string{"pinHotKey", "evictHotKey", "replayFailures", "dropFailure", "startAudit", "export", "backup", "getProfile", "eraseUser", "eraseItem"} {
		oncall.Call(operations[id].Request, operations[id].Body)
		apitest.Eventually(t, id+" to be logged", func() bool {
			return slices.ContainsFunc(strings.Split(string(node.Log()), "\n"), func(line string) bool {
				return strings.Contains(line, `"`+id+`"`) && strings.Contains(line, `"oncall"`)
			})
		})
	}
	apitest.Caller{T: t, URL: node.URL, Key: oncall.Key + "X"}.Expect(401, "GET /v1/admin/status", "")
	node.As("nobody").Expect(401, "POST /v1/admin/audit?key="+oncall.Key, "")
	oncall.Expect(400, "POST /v1/admin/audit?key="+oncall.Key, "")
	apitest.Must(t, node.Stop())
	if log := string(node.Log()); strings.Contains(log, strings.TrimPrefix(oncall.Key, "kudos_")) {
		t.Errorf("the log holds a secret:\n%s", log)
	}
}

func TestTLSServesOnlyEncryptedCalls(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, which names 127.0.0.1
	donor.Close()
	private, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	apitest.Must(t, err)
	save := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		apitest.Must(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return path
	}
	node := apitest.Start(t, nil, "--tls-cert", save("CERTIFICATE", donor.Certificate().Raw), "--tls-key", save("PRIVATE KEY", private))

	secure := node.As("admin")
	secure.Transport = donor.Client().Transport
	secure.Expect(200, "PUT /v1/spaces/posts/items/42/likes/ada?wait=true", "")
	apitest.Caller{T: t, URL: "http://" + node.Addr}.Expect(400, "GET /healthz", "")

	roots := x509.NewCertPool()
	roots.AddCert(donor.Certificate())
	if conn, err := tls.Dial("tcp", node.Addr, &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS10, MaxVersion: tls.VersionTLS11}); err == nil {
		conn.Close()
		t.Error("TLS 1.1 was accepted")
	}
}

// BenchmarkKeyAndMetrics does what keys and metrics add to each request.
func BenchmarkKeyAndMetrics(b *testing.B) {
	path := filepath.Join(b.TempDir(), "keys.json")
	secret, err := access.Add(b.Context(), path, access.Key{Name: "web", Scope: access.Write, Spaces: []string{"posts"}})
	apitest.Must(b, err)
	keys, err := access.Load(path, 0, slog.New(slog.DiscardHandler))
	apitest.Must(b, err)
	timer := metrics.New().Requests.WithLabelValues("like", "2xx")
	for b.Loop() {
		start := time.Now()
		key := keys.Find(secret)
		if ok, _ := key.Take(); !ok || !key.Allows("posts") {
			b.Fatal("the key was refused")
		}
		timer.Observe(time.Since(start).Seconds())
	}
}
