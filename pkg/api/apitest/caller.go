package apitest

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
)

// A Caller makes plain HTTP calls, with a key if it has one. It never retries or follows a redirect.
type Caller struct {
	T         testing.TB
	URL, Key  string
	Transport http.RoundTripper // nil for the default
}

// A Reply is a whole answer.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// Call sends a request, given as "GET /path".
func (c Caller) Call(request, body string) Reply {
	c.T.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body))
	Must(c.T, err)
	if c.Key != "" {
		r.Header.Set("Authorization", "Bearer "+c.Key)
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := (&http.Client{Transport: c.Transport, Timeout: Patience, CheckRedirect: stay}).Do(r)
	Must(c.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	Must(c.T, err)
	return Reply{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// Expect is Call, and fails the test on any other status.
func (c Caller) Expect(status int, request, body string) Reply {
	c.T.Helper()
	reply := c.Call(request, body)
	if reply.Status != status {
		c.T.Errorf("%s %.200s: got %d %.500s, want %d", request, body, reply.Status, reply.Body, status)
	}
	return reply
}

// Field returns a top-level field of a JSON reply as text, or "" if there is none.
func (r Reply) Field(name string) string {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(r.Body), &fields) != nil {
		return ""
	}
	return strings.Trim(string(fields[name]), `"`)
}
