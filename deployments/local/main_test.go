package main

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

var address = regexp.MustCompile(`^\w+ +(?:\w+://)?(127\.0\.0\.1:\d+)`)

// up runs the command, and returns the addresses that it printed and its Ctrl-C.
func up(t *testing.T, dir string) (addresses []string, interrupt func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	printed, out := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer out.Close()
		if err := run(ctx, options{data: dir}, out); err != nil {
			t.Error(err)
		}
	}()
	interrupt = func() {
		cancel()
		<-done
	}
	t.Cleanup(interrupt)
	for lines := bufio.NewScanner(printed); lines.Scan() && !strings.HasPrefix(lines.Text(), "Ctrl-C"); {
		if match := address.FindStringSubmatch(lines.Text()); match != nil {
			addresses = append(addresses, match[1])
		}
	}
	go io.Copy(io.Discard, printed) //nolint:errcheck // only keeps the command from blocking
	if len(addresses) != 7 {
		t.Fatalf("it printed the addresses %q", addresses)
	}
	return addresses, interrupt
}

// expect repeats a request until its reply holds want.
func expect(t *testing.T, method, url, want string) {
	t.Helper()
	var body []byte
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, _ = io.ReadAll(response.Body)
		response.Body.Close()
		if strings.Contains(string(body), want) {
			return
		}
	}
	t.Fatalf("%s %s gives %s; want %s", method, url, body, want)
}

func TestStackServesStopsAndKeepsItsData(t *testing.T) {
	stacktest.Need(t, "java", "apt-get install openjdk-17-jre-headless")
	stacktest.Need(t, "mvn", "apt-get install maven")
	stacktest.Need(t, "redis-server", "apt-get install redis-server")
	stacktest.Binary(t)
	const item = "/v1/spaces/posts/items/42"
	dir := t.TempDir()

	addresses, interrupt := up(t, dir)
	expect(t, http.MethodPut, "http://"+addresses[0]+item+"/likes/ann?wait=true", `"count":1`)
	expect(t, http.MethodGet, "http://"+addresses[1]+item+"?viewer=ann", `"liked":true`)
	if err := run(t.Context(), options{data: dir}, io.Discard); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("a second run on the same folder gave %v", err)
	}
	interrupt()
	for _, addr := range addresses {
		if conn, err := net.Dial("tcp", addr); err == nil {
			conn.Close()
			t.Errorf("%s still listens", addr)
		}
	}

	addresses, _ = up(t, dir)
	expect(t, http.MethodPut, "http://"+addresses[1]+item+"/likes/bob?wait=true", `"count":2`)
}
