package retryqueue_test

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/retryqueue"
)

const patience = 30 * time.Second

var errRefused = errors.New("the row was refused")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve starts a server in this process. It stops with the test, or earlier with stop.
func serve(t *testing.T, dir string) (js jetstream.JetStream, stop func()) {
	srv := must(server.NewServer(&server.Options{DontListen: true, NoSigs: true, JetStream: true, StoreDir: dir, JetStreamMaxStore: 1 << 40}))
	srv.Start()
	if !srv.ReadyForConnections(patience) {
		t.Fatal("the server did not start")
	}
	conn := must(nats.Connect("", nats.InProcessServer(srv)))
	stop = sync.OnceFunc(func() {
		conn.Close()
		srv.Shutdown()
		srv.WaitForShutdown()
	})
	t.Cleanup(stop)
	return must(jetstream.New(conn)), stop
}

type fixture struct {
	*retryqueue.Queue
	t  *testing.T
	js jetstream.JetStream
}

// newQueue gives a parallel test a queue on a server of its own.
func newQueue(t *testing.T, config retryqueue.Config) fixture {
	t.Parallel()
	js, _ := serve(t, t.TempDir())
	return openOn(t, js, config)
}

func openOn(t *testing.T, js jetstream.JetStream, config retryqueue.Config) fixture {
	config.Name, config.Logger = "TEST", slog.New(slog.DiscardHandler)
	if config.FirstDelay == 0 {
		config.FirstDelay = time.Millisecond
	}
	return fixture{Queue: must(retryqueue.Open(t.Context(), js, config)), t: t, js: js}
}

func (f fixture) park(payloads ...string) {
	f.t.Helper()
	for _, payload := range payloads {
		if err := f.Park(f.t.Context(), []byte(payload), errRefused); err != nil {
			f.t.Fatal(err)
		}
	}
}

// run runs the queue until the test ends, or until stop.
func (f fixture) run(handle retryqueue.Handler, healthy func() bool) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx, handle, healthy) })
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

// fail puts payloads in the failure stream of an empty queue.
func (f fixture) fail(payloads ...string) {
	f.t.Helper()
	defer f.run(refuse, nil)()
	f.park(payloads...)
	f.awaitCounts(0, len(payloads))
}

func refuse(context.Context, []byte) ([]byte, error) { return nil, errRefused }
func accept(context.Context, []byte) ([]byte, error) { return nil, nil }

func (f fixture) await(what string, done func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			retrying, failed, err := f.Counts(f.t.Context())
			f.t.Fatalf("gave up waiting for %s, with %d retrying and %d failed (%v)", what, retrying, failed, err)
		}
	}
}

func (f fixture) awaitCounts(retrying, failed int) {
	f.t.Helper()
	f.await("the counts", func() bool {
		r, fl, err := f.Counts(f.t.Context())
		return err == nil && int(r) == retrying && int(fl) == failed
	})
}

func (f fixture) failures() []retryqueue.Failure {
	f.t.Helper()
	page, _, err := f.Failures(f.t.Context(), 0, 0, nil)
	if err != nil {
		f.t.Fatal(err)
	}
	return page
}
