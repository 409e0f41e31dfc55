package journal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
)

const patience = 30 * time.Second

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func embedded(t *testing.T, dir string) (conn *Conn, stop func()) {
	conn = must(StartEmbedded(dir))(t)
	stop = sync.OnceFunc(conn.Close)
	t.Cleanup(stop)
	return conn, stop
}

func testConfig() Config {
	return Config{
		MaxBytes: 64 << 20, Create: &Creation{Store: "s", First: like.FirstLiveVersion}, Metrics: metrics.New(),
		Parked: func(context.Context) (uint64, uint64, error) { return 0, 0, nil },
	}
}

func openLog(t *testing.T, conn *Conn, config Config) *Log {
	l := must(Open(t.Context(), conn, config))(t)
	t.Cleanup(l.Close)
	return l
}

func likes(user string, items ...string) (events []like.Event) {
	for _, item := range items {
		events = append(events, like.Event{Pair: like.Pair{Space: "s", Item: item, User: user}, Edge: like.Edge{Kind: "like"}})
	}
	return events
}

// consume runs an applier until the test ends or stop is called.
func consume(t *testing.T, l *Log, handle Handler) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var done sync.WaitGroup
	done.Go(func() { l.Consume(ctx, func() bool { return true }, handle) })
	stop = func() {
		cancel()
		done.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func accept(context.Context, like.Envelope) (like.Envelope, error) { return like.Envelope{}, nil }

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, ok func() bool) {
	t.Helper()
	for ctx := within(t, patience); !ok(); {
		if !pause(ctx, 20*time.Millisecond) {
			t.Fatal("never happened:", what)
		}
	}
}

func TestConcurrentWritesShareMessagesAndFencesNever(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	l := openLog(t, conn, testConfig())
	var writers sync.WaitGroup
	for n := range 400 {
		writers.Go(func() {
			var err error
			if user := fmt.Sprint(n); n%40 == 0 {
				_, err = l.Erase(like.Row{ID: user}, 1)
			} else {
				_, err = l.Append(likes(user, "p"))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	events, fences, last := 0, 0, must(l.Last(t.Context()))(t)
	for sequence := uint64(like.FirstLiveVersion); sequence <= last; sequence++ {
		message := must(like.DecodeEnvelope(must(l.stream.GetMsg(t.Context(), sequence))(t).Data))(t)
		if len(message.Fences) > 0 && len(message.Fences)+len(message.Events) > 1 {
			t.Errorf("a fence shares message %d", sequence)
		}
		events, fences = events+len(message.Events), fences+len(message.Fences)
	}
	if messages := last + 1 - like.FirstLiveVersion; events != 390 || fences != 10 || messages >= 400 {
		t.Errorf("%d events and %d fences in %d messages", events, fences, messages)
	}
}

func TestTheLastLiveEventOfAPairIsKeptAndAllHistory(t *testing.T) {
	pair := likes("u", "p")[0].Pair
	history, unlike := like.History(pair, "like", 5000), like.Event{Pair: pair}
	writes := []*write{{events: likes("u", "p", "q")}, {events: []like.Event{history, history}}, {events: []like.Event{unlike}}}
	if got, want := merge(writes), append(likes("u", "q"), history, history, unlike); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !writes[0].receipt.Overruled || writes[1].receipt.Overruled || writes[2].receipt.Overruled {
		t.Error("only the first write was overruled")
	}
}

func TestABatchThatFailsStaysInTheLogAndComesAgain(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	l := openLog(t, conn, testConfig())
	receipt := must(l.Append(likes("u", "p")))(t)
	var tries atomic.Int32
	consume(t, l, func(_ context.Context, batch like.Envelope) (like.Envelope, error) {
		if batch.Events[0].Version != receipt.Version || l.Settled() >= receipt.Version {
			t.Errorf("got %+v with %d settled", batch, l.Settled())
		}
		if tries.Add(1) < 3 {
			return like.Envelope{}, errors.New("the store is down")
		}
		return like.Envelope{}, nil
	})
	if !l.AwaitApplied(within(t, patience), receipt.Version) || tries.Load() != 3 {
		t.Fatalf("applied after %d tries", tries.Load())
	}
}

func TestAParkedWriteIsNotReportedAsApplied(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	config := testConfig()
	config.Parked = func(context.Context) (uint64, uint64, error) { return 0, 1, nil }
	l := openLog(t, conn, config)
	bad, good := must(l.Append(likes("bad", "p")))(t), must(l.Append(likes("good", "p")))(t)
	consume(t, l, func(context.Context, like.Envelope) (like.Envelope, error) {
		return like.Envelope{Events: likes("bad", "p")}, nil
	})
	if !l.AwaitApplied(within(t, patience), good.Version) || l.AwaitSettled(within(t, patience)) != nil {
		t.Fatal("the good write was held up")
	}
	if l.AwaitApplied(within(t, 0), bad.Version) {
		t.Error("the parked write counts as applied")
	}
}

func TestAMessageLargerThanABatchIsDelivered(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	l := openLog(t, conn, testConfig())
	var events []like.Event
	for n := range like.MaxEvents {
		id := fmt.Sprintf("%0*d", like.MaxIDBytes, n)
		events = append(events, like.Event{
			Pair: like.Pair{Space: id[:like.MaxSpaceBytes-4] + id[len(id)-4:], Item: id, User: id},
			Edge: like.Edge{Kind: id[len(id)-like.MaxKindBytes:], At: 1 << 52},
		})
	}
	receipt := must(l.Append(events))(t)
	consume(t, l, accept)
	if !l.AwaitApplied(within(t, patience), receipt.Version) {
		t.Fatal("never delivered")
	}
}

func TestAFullLogRefusesAndLosesNothingUntilItIsTrimmed(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	conn.duplicates = 200 * time.Millisecond
	config := testConfig()
	config.MaxBytes = 8 << 10
	l := openLog(t, conn, config)
	accepted := 0
	for {
		_, err := l.Append(likes(strings.Repeat("u", 200), fmt.Sprint(accepted)))
		if errors.Is(err, ErrBusy) && l.Health() != nil {
			break
		}
		if accepted++; err != nil || accepted > 100 {
			t.Fatalf("write %d: %v", accepted, err)
		}
	}
	var applied atomic.Int64
	consume(t, l, func(_ context.Context, batch like.Envelope) (like.Envelope, error) {
		applied.Add(int64(len(batch.Events)))
		return like.Envelope{}, nil
	})
	eventually(t, "the log is trimmed", func() bool { return l.Health() == nil })
	if applied.Load() != int64(accepted) {
		t.Errorf("accepted %d, applied %d", accepted, applied.Load())
	}
	must(l.Append(likes("u", "p")))(t)
}

func TestAFullDiskRefusesBeforeAnythingIsLogged(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	config := testConfig()
	config.Room = func() error { return errors.New("full") }
	l := openLog(t, conn, config)
	if _, err := l.Append(likes("u", "p")); !errors.Is(err, ErrBusy) || must(l.Last(t.Context()))(t) >= like.FirstLiveVersion {
		t.Errorf("got %v", err)
	}
}

// The consumer's wait is made an hour, so only a rewind can bring the message back.
func TestUnacknowledgedMessagesAreTakenUpAtOnceAfterARestart(t *testing.T) {
	dir := t.TempDir()
	conn, stop := embedded(t, dir)
	l := must(Open(t.Context(), conn, testConfig()))(t)
	receipt := must(l.Append(likes("u", "p")))(t)
	if msgs := must(l.queue.pull(t.Context(), 1, 0))(t); len(msgs) != 1 {
		t.Fatal("nothing was delivered")
	}
	l.Close()
	stop()

	conn, _ = embedded(t, dir)
	config := testConfig()
	config.Create = nil
	l = openLog(t, conn, config)
	settings := must(conn.JS.Consumer(t.Context(), LogStream, consumerName))(t).CachedInfo().Config
	settings.AckWait = time.Hour
	must(conn.JS.UpdateConsumer(t.Context(), LogStream, settings))(t)
	consume(t, l, accept)
	if !l.AwaitApplied(within(t, patience), receipt.Version) {
		t.Fatal("not taken up")
	}
	if next := must(l.Append(likes("u", "p")))(t); next.Version != receipt.Version+1 {
		t.Errorf("version %d follows %d", next.Version, receipt.Version)
	}
}

func TestALogThatCouldLoseWritesIsRefused(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	config := testConfig()
	config.Create = nil
	if _, err := Open(t.Context(), conn, config); !errors.Is(err, ErrMissing) {
		t.Fatalf("a missing log: %v", err)
	}
	l := openLog(t, conn, testConfig())
	for cause, spoil := range map[string]func(*jetstream.StreamConfig){
		"discard": func(c *jetstream.StreamConfig) { c.Discard = jetstream.DiscardOld },
		"max_age": func(c *jetstream.StreamConfig) { c.MaxAge = time.Hour },
		"newer":   func(c *jetstream.StreamConfig) { c.Metadata = map[string]string{formatKey: "2"} },
	} {
		settings := l.stream.CachedInfo().Config
		spoil(&settings)
		must(conn.JS.UpdateStream(t.Context(), settings))(t)
		if _, err := Open(t.Context(), conn, config); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", cause, err)
		}
	}
}

func TestALowerSizeLimitDropsNothing(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	config := testConfig()
	l := openLog(t, conn, config)
	for range 50 {
		must(l.Append(likes(strings.Repeat("u", 200), "p")))(t)
	}
	config.MaxBytes = 4 << 10
	if status := must(openLog(t, conn, config).Status(t.Context()))(t); status.Last-status.Floor != 50 {
		t.Errorf("the backlog is %d of 50", status.Last-status.Floor)
	}
}
