package client_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
)

// A fault handles one request in place of the server, to which it may pass it on.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// A proxy stands before a real server. It notes each request, and gives the next few a fault each.
type proxy struct {
	URL string

	mu     sync.Mutex
	faults []fault
	bodies []string
}

func newProxy(t *testing.T, serverURL string, faults ...fault) *proxy {
	target, err := url.Parse(serverURL)
	apitest.Must(t, err)
	server := httputil.NewSingleHostReverseProxy(target)
	server.ErrorLog = log.New(io.Discard, "", 0)
	p := &proxy{faults: faults}
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the server refuses a short one
		r.Body = io.NopCloser(bytes.NewReader(body))
		p.note(string(body))(w, r, server)
	}))
	t.Cleanup(front.Close)
	p.URL = front.URL
	return p
}

func (p *proxy) note(body string) fault {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bodies = append(p.bodies, body); len(p.bodies) > len(p.faults) {
		return pass
	}
	return p.faults[len(p.bodies)-1]
}

// requests counts those whose body holds the text.
func (p *proxy) requests(text string) (n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, body := range p.bodies {
		if strings.Contains(body, text) {
			n++
		}
	}
	return n
}

func pass(w http.ResponseWriter, r *http.Request, server http.Handler) { server.ServeHTTP(w, r) }

// refusal answers as Kudos does when it turns a call away.
func refusal(status int, code string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(status)
		fmt.Fprintf(w, `{"status":%d,"code":%q,"detail":"refused by the test"}`, status, code)
	}
}

func badGateway(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
}

// loseReply lets the server act, and then drops the connection.
func loseReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

// cutReply ends a reply early but in good order, as a proxy does that buffers it.
func cutReply(keep func(body []byte) int) fault {
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		reply := httptest.NewRecorder()
		server.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = w.Write(reply.Body.Bytes()[:keep(reply.Body.Bytes())])
	}
}

func half(body []byte) int { return len(body) / 2 }

// hold keeps a request back until release is called, or the test ends.
func hold(t *testing.T) (f fault, release func()) {
	released := make(chan struct{})
	return func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		select {
		case <-released:
			server.ServeHTTP(w, r)
		case <-t.Context().Done():
		}
	}, func() { close(released) }
}

func connect(t *testing.T, server string, options ...client.Option) *client.Client {
	t.Helper()
	kudos, err := client.New(server, append([]client.Option{client.WithTimeout(apitest.Patience)}, options...)...)
	apitest.Must(t, err)
	t.Cleanup(kudos.Close)
	return kudos
}

var sentinels = []error{
	client.ErrInvalid, client.ErrUnauthorized, client.ErrForbidden, client.ErrNotFound, client.ErrCursorExpired,
	client.ErrRateLimited, client.ErrBusy, client.ErrUnavailable, client.ErrUnknownOutcome, client.ErrTruncated,
}

// expectError demands that err matches exactly these of the package's errors, or is nil if there are none.
func expectError(t *testing.T, err error, want ...error) {
	t.Helper()
	if (err == nil) != (len(want) == 0) {
		t.Fatalf("got the error %v, want %q", err, want)
	}
	wanted := errors.Join(want...)
	for _, target := range append(want, sentinels...) {
		if errors.Is(err, target) != errors.Is(wanted, target) {
			t.Errorf("errors.Is(%q, %q) is %t", err, target, errors.Is(err, target))
		}
	}
}

// expect compares values as they are printed.
func expect(t *testing.T, got any, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

// must is for calls that only a broken server fails. Its panic shows the caller's line.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
