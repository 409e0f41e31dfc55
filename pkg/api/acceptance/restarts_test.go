package acceptance

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func viralItem(w *world) {
	const connections = 64
	acked := make([]bool, stacktest.Size(2000, 10_000))
	user := func(i int) string { return fmt.Sprint("fan", i) }
	// Each caller has a client of its own, so that no two share a request.
	sendTheRest := func(afterEach func()) {
		w.together(connections, func(first int) error {
			caller, err := client.New(w.nodes[first%len(w.nodes)].URL, client.WithAttempts(1), client.WithTimeout(apitest.Patience))
			if err != nil {
				return err
			}
			defer caller.Close()
			for i := first; i < len(acked); i += connections {
				if !acked[i] {
					_, err := caller.Like(w.Context(), w.space, "p", user(i))
					if acked[i] = err == nil; acked[i] {
						afterEach()
					}
				}
			}
			return nil
		})
	}
	var acks atomic.Int64
	others := w.startCrowd()
	sendTheRest(func() {
		if acks.Add(1) == int64(len(acked)/2) {
			w.kill()
		}
	})
	if w.nodes[0].Running() || acks.Load() == int64(len(acked)) {
		w.Fatalf("the kill did not come midway: %d likes were acknowledged", acks.Load())
	}
	w.restart()
	w.eventually("every like to be acknowledged", func() bool {
		sendTheRest(func() { acks.Add(1) })
		return acks.Load() == int64(len(acked))
	})
	want := others.stop()
	for i := range acked {
		want[pair{"p", user(i)}] = "like"
	}
	w.holds(want)
}

func killedErasure(w *world) {
	n, want := stacktest.Size(3000, 100_000), likes{}
	likeAll := func(user, kindInTheEnd string) {
		events := make([]client.Event, n)
		for i := range events {
			events[i] = client.Event{Item: fmt.Sprint("p", i), User: user}
			want[pair{events[i].Item, user}] = kindInTheEnd
		}
		w.send(client.Live, events...)
		w.settle()
	}
	likeAll("keeper", "like")
	var others *crowd
	// On a busy machine the sweep may pass between two looks. Then another user is erased.
	w.eventually("a sweep that is under way", func() bool {
		user := fmt.Sprint("collector", len(want))
		if likeAll(user, none); others == nil {
			others = w.startCrowd()
		}
		w.ack(w.writer.EraseUser(w.Context(), user))
		for start := time.Now(); time.Since(start) < apitest.Patience; time.Sleep(2 * time.Millisecond) {
			totals, err := w.reader.User(w.Context(), user)
			if w.must(err); totals.Count <= int64(n*3/4) {
				return totals.Count > 0 && totals.Erasing
			}
		}
		return false
	})
	w.kill()
	w.restart()
	others.progress()
	maps.Copy(want, others.stop())
	w.holds(want)
}

func cleanRestart(w *world) {
	others := w.startCrowd()
	// This poll would outlast the time that a node is given to stop.
	stopPolling := w.meanwhile(50*time.Millisecond, func(ctx context.Context) {
		_, _ = w.reader.ChangesPage(ctx, client.ChangesQuery{Cursor: client.Now, Space: "quiet", Wait: time.Minute})
	})
	others.progress()
	w.restart()
	stopPolling()
	w.holds(others.stop())
	w.allHolds(w.checked)
}

// fullLog must come early: a limit is lowered only while the log holds less than half of it.
func fullLog(w *world) {
	w.restart("--log-max-bytes", "64KiB")
	want := likes{}
	for batch := 0; ; batch++ {
		events, kind := make([]string, 200), "like"
		for i := range events {
			events[i] = fmt.Sprintf(`{"space":%q,"item":"p%d","user":"u%d"}`, w.space, batch, i)
		}
		reply := w.plain().Call("POST /v1/events", `{"events":[`+strings.Join(events, ",")+`]}`)
		if reply.Status != http.StatusAccepted {
			kind = none
		}
		for i := range events {
			want[pair{fmt.Sprint("p", batch), fmt.Sprint("u", i)}] = kind
		}
		if kind == none || batch == 1000 {
			if reply.Status != http.StatusServiceUnavailable || reply.Field("code") != "busy" || batch == 0 ||
				!strings.Contains(reply.Body, "--log-max-bytes") || reply.Header.Get("Retry-After") == "" {
				w.Errorf("batch %d got %+v", batch, reply)
			}
			break
		}
	}
	w.holds(want) // reads go on
	w.restart()
	w.like("p0", "late")
	want[pair{"p0", "late"}] = "like"
	w.holds(want)
}
