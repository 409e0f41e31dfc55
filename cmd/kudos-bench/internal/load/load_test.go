package load

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestEveryReplyIsCountedOnceHoweverItIsFramed(t *testing.T) {
	replies := []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) },
		func(w http.ResponseWriter) { _, _ = w.Write([]byte(strings.Repeat("0\r\n\r\n", 40_000))) },
		func(w http.ResponseWriter) { w.Header().Set("Connection", "close") },
		func(w http.ResponseWriter) { _, _ = w.Write([]byte(`{"item":"a","unknown":true}`)) },
		func(w http.ResponseWriter) { http.Error(w, "busy", http.StatusServiceUnavailable) },
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { replies[r.URL.Path[1]-'0'](w) }))
	defer server.Close()
	got, err := Run(t.Context(), Plan{Target: Target{URL: server.URL}, Connections: 4, Requests: 60,
		Script: func(r *Request) { r.Path = append(r.Path, '/', byte('0'+r.N%len(replies))) }})
	if err != nil || got.Served != 30 || got.Failed != 30 {
		t.Fatalf("served %d and failed %d, want 30 of each: %v", got.Served, got.Failed, err)
	}
}

func TestAStallIsChargedToEveryRequestThatItHeldUp(t *testing.T) {
	const stall = 400 * time.Millisecond
	var once sync.Once
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { once.Do(func() { time.Sleep(stall) }) }))
	defer server.Close()
	got, err := Run(t.Context(), Plan{Target: Target{URL: server.URL}, Connections: 1, Rate: 500, Duration: stall / 2,
		Script: Traffic{Space: "posts"}.Count})
	if fastest := got.Latency.Quantile(0); err != nil || got.Served != 100 || fastest < stall/2 {
		t.Fatalf("served %d of 100, the fastest in %v: %v", got.Served, fastest, err)
	}
}
