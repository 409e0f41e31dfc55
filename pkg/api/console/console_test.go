package console_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/api/console"
)

func fetch(path, etag string) *httptest.ResponseRecorder {
	request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	console.Handler().ServeHTTP(reply, request)
	return reply
}

func TestEveryFileIsServedWithATypeAndAPolicyAndNoRedirect(t *testing.T) {
	files, err := os.ReadDir("static")
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		reply := fetch("/console/"+file.Name(), "")
		header := reply.Header()
		if reply.Code != 200 || header.Get("Content-Type") == "" || !strings.Contains(header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got %d %v", file.Name(), reply.Code, header)
		}
		if again := fetch("/console/"+file.Name(), header.Get("ETag")); again.Code != http.StatusNotModified {
			t.Errorf("%s was sent again though unchanged", file.Name())
		}
	}
}

func TestOtherPathsAreNotFound(t *testing.T) {
	for _, path := range []string{"/console/absent.js", "/console/../console.go", "/console/.", "/console//", "/console/index.html/"} {
		if reply := fetch(path, ""); reply.Code != http.StatusNotFound || reply.Header().Get("Content-Type") != "application/problem+json" {
			t.Errorf("%s: got %d %v", path, reply.Code, reply.Header())
		}
	}
}
