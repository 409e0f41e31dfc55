package api_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kudos-kv/kudos/pkg/api"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/service"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

const (
	healthRequest = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
	eventsRequest = "POST /v1/events HTTP/1.1\r\nHost: localhost\r\n"
)

// A pipeListener takes connections in memory, where synctest's clock runs minutes of timeouts at once.
type pipeListener chan net.Conn

func (l pipeListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l pipeListener) Close() error   { close(l); return nil }
func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{} }

// servePipes runs the real server and routes without backends, which a refused request never reaches.
func servePipes(t *testing.T) (dial func() net.Conn) {
	counts, listener, stopped := metrics.New(), make(pipeListener), make(chan error)
	server := api.Server{
		Handler:        api.New(api.Config{Service: &service.Service{Metrics: counts}}),
		MaxConnections: 100, Refused: counts.RefusedConnections,
	}
	go func() { stopped <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { apitest.Must(t, <-stopped) })
	return func() net.Conn {
		ours, theirs := net.Pipe()
		listener <- theirs
		apitest.Must(t, ours.SetDeadline(time.Now().Add(time.Hour)))
		t.Cleanup(func() { ours.Close() })
		return ours
	}
}

// trickle sends start, and then more at each interval until the server hangs up. It returns the answer.
func trickle(t *testing.T, conn net.Conn, start, more string, interval time.Duration) string {
	t.Helper()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for _, err := io.WriteString(conn, start); err == nil && more != ""; _, err = io.WriteString(conn, more) {
			time.Sleep(interval)
		}
	}()
	answer, err := io.ReadAll(conn)
	if err != nil {
		t.Errorf("the server never hung up: %v", err)
	}
	<-done
	return string(answer)
}

func TestSlowAndIdleCallersAreCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		start, eachSecond, answer string
		limit                     time.Duration
	}{
		"silent":       {"", "", "", 10 * time.Second},
		"slow headers": {eventsRequest, "More: 1\r\n", "", 10 * time.Second},
		"slow body":    {eventsRequest + "Content-Length: 100000\r\n\r\n", " ", `"code":"timeout"`, 30 * time.Second},
		"idle":         {healthRequest, "", "200 OK", 2 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				answer := trickle(t, servePipes(t)(), c.start, c.eachSecond, time.Second)
				if took := time.Since(began); took < c.limit || took > c.limit+2*time.Second || !strings.Contains(answer, c.answer) {
					t.Errorf("cut off after %v with %q; want %v and %q", took, answer, c.limit, c.answer)
				}
			})
		})
	}
}

func TestCallerThatNeverReadsIsCutOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := servePipes(t)()
		fmt.Fprint(conn, healthRequest)
		time.Sleep(76 * time.Second)
		if answer, err := io.ReadAll(conn); len(answer) != 0 || err != nil {
			t.Errorf("the reply was still waiting: %q, %v", answer, err)
		}
	})
}

func TestOversizedRequestsAreRefusedWithoutReadingToTheirEnd(t *testing.T) {
	spaces := strings.Repeat(" ", 64<<10)
	for name, c := range map[string]struct{ start, forEver, answer string }{
		"declared body":  {eventsRequest + "Content-Length: 4194305\r\n\r\n", "", `"code":"too_large"`},
		"endless body":   {eventsRequest + "Transfer-Encoding: chunked\r\n\r\n", "10000\r\n" + spaces + "\r\n", `"code":"too_large"`},
		"endless header": {eventsRequest + "More: x", spaces, "HTTP/1.1 431"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				if answer := trickle(t, servePipes(t)(), c.start, c.forEver, time.Millisecond); !strings.Contains(answer, c.answer) {
					t.Errorf("got %q, want %q", answer, c.answer)
				}
			})
		})
	}
}

func TestUnfinishedBodiesShareOneBudgetOfMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const size, fit = 4 << 20, 16
		dial := servePipes(t)
		unfinished := fmt.Sprintf("%sConnection: close\r\nContent-Length: %d\r\n\r\n%s", eventsRequest, size, strings.Repeat(" ", size-1))
		for range fit {
			fmt.Fprint(dial(), unfinished)
		}
		synctest.Wait()
		if answer := trickle(t, dial(), unfinished+" ", "", 0); !strings.Contains(answer, `"code":"busy"`) {
			t.Errorf("one body too many got %q", answer)
		}
		time.Sleep(2 * time.Minute) // the others are cut off, and give their share back
		if answer := trickle(t, dial(), unfinished+" ", "", 0); !strings.Contains(answer, `"code":"invalid_events"`) {
			t.Errorf("a later body got %q", answer)
		}
	})
}

func TestConnectionsPastTheLimitAreRefusedAndTheRestServed(t *testing.T) {
	t.Parallel()
	const limit = 4
	node := stacktest.Kudos(t, "--max-connections", fmt.Sprint(limit))
	dial := func() net.Conn {
		conn, err := net.Dial("tcp", node.Addr)
		apitest.Must(t, err)
		apitest.Must(t, conn.SetDeadline(time.Now().Add(apitest.Patience)))
		t.Cleanup(func() { conn.Close() })
		return conn
	}
	served := func(conn net.Conn) bool {
		fmt.Fprint(conn, healthRequest)
		reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
		return err == nil && reply.Body.Close() == nil
	}
	held := make([]net.Conn, limit)
	for i := range held {
		if held[i] = dial(); !served(held[i]) {
			t.Fatalf("connection %d was refused", i+1)
		}
	}
	for range 20 {
		if served(dial()) {
			t.Fatal("a connection past the limit was served")
		}
	}
	if !served(held[0]) {
		t.Error("a connection within the limit was dropped")
	}
	for _, conn := range held {
		conn.Close()
	}
	apitest.Eventually(t, "room for a connection", func() bool { return served(dial()) })
	apitest.Eventually(t, "room for another", func() bool {
		conn := dial()
		fmt.Fprint(conn, "GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n")
		scrape, _ := io.ReadAll(conn)
		if strings.Contains(string(scrape), "kudos_refused_connections_total 0\n") {
			t.Error("the refusals were not counted")
		}
		return len(scrape) > 0
	})
}
