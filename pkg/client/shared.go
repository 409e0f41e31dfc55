package client

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	lanes      = 4              // shared requests in flight: enough to overlap the server's fsync, few enough to fill them
	maxWaiting = 64 * MaxEvents // past this, refuse with ErrBusy and let callers back off
)

var errQueueFull = &Error{Status: http.StatusServiceUnavailable, Code: codeBusy,
	Detail: "too many writes are waiting in this client, so this one was not sent; try again later"}

// sharedWrites packs concurrent writes into requests to /v1/events. There is no timer: a write
// that finds a free lane goes at once, and those that arrive while all are busy go together.
// A lane's goroutine lives only while there are writes to send.
//
// A request belongs to no caller, so it runs on none of their contexts, and a refusal that some
// events caused goes to those events alone.
type sharedWrites struct {
	client *Client

	mu      sync.Mutex
	waiting []*write
	busy    int // lanes
}

// The states of a write. They tell a caller who gives up whether the server may have its event.
const (
	unsent = iota
	sent
	abandoned
)

type write struct {
	event  Event
	queued time.Time
	state  atomic.Int32

	done    chan struct{} // closed once version and err are set
	version uint64
	err     error
}

func (s *sharedWrites) do(ctx context.Context, e Event) (uint64, error) {
	if err := e.check(); err != nil {
		return 0, refuse(err)
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	w := &write{event: e, queued: time.Now(), done: make(chan struct{})}
	if !s.enqueue(w) {
		return 0, errQueueFull
	}
	select {
	case <-w.done:
		return w.version, w.err
	case <-ctx.Done():
		if w.state.Swap(abandoned) == sent {
			return 0, unknownOutcome(ctx.Err())
		}
		return 0, ctx.Err()
	}
}

func (s *sharedWrites) enqueue(w *write) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.waiting) >= maxWaiting {
		return false
	}
	s.waiting = append(s.waiting, w)
	if s.busy < lanes {
		s.busy++
		go s.runLane()
	}
	return true
}

func (s *sharedWrites) runLane() {
	for batch := s.take(); len(batch) > 0; batch = s.take() {
		fresh := slices.IndexFunc(batch, func(w *write) bool { return time.Since(w.queued) < s.client.timeout })
		if fresh < 0 {
			fresh = len(batch)
		}
		finish(batch[:fresh], 0, errQueueFull)
		ctx, cancel := s.client.bound(context.Background(), 0)
		s.deliver(ctx, batch[fresh:])
		cancel()
	}
}

// take returns the oldest writes, or gives up the lane if there are none.
func (s *sharedWrites) take() []*write {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := min(len(s.waiting), MaxEvents)
	if n == 0 {
		s.busy--
		s.waiting = nil
	}
	batch := s.waiting[:n:n]
	s.waiting = s.waiting[n:]
	return batch
}

// deliver finishes every write of the batch.
func (s *sharedWrites) deliver(ctx context.Context, batch []*write) {
	var receipt Receipt
	err := s.client.retry(ctx, func() error {
		batch = slices.DeleteFunc(batch, func(w *write) bool { return !w.state.CompareAndSwap(unsent, sent) })
		return s.attempt(ctx, batch, &receipt)
	})
	if refusal, ok := errors.AsType[*Error](err); ok && !Temporary(err) {
		if parts := isolate(batch, refusal); parts != nil {
			for _, part := range parts {
				s.deliver(ctx, part)
			}
			return
		}
	}
	finish(batch, receipt.Version, err)
}

func (s *sharedWrites) attempt(ctx context.Context, batch []*write, receipt *Receipt) error {
	if len(batch) == 0 {
		return nil
	}
	events := make([]Event, len(batch))
	for i, w := range batch {
		events[i] = w.event
	}
	_, err := s.client.exchange(ctx, eventsRequest(events, Live), receipt)
	if err != nil && !errors.Is(err, ErrUnknownOutcome) {
		for _, w := range batch {
			w.state.CompareAndSwap(sent, unsent)
		}
	}
	return err
}

// isolate finishes the writes that a refusal names, and returns the others as smaller batches to
// send again. It returns nil if the refusal is everyone's.
func isolate(batch []*write, refusal *Error) [][]*write {
	if rest := refuseNamed(batch, refusal); len(rest) < len(batch) {
		return [][]*write{rest}
	}
	switch refusal.Status {
	case http.StatusForbidden, http.StatusBadRequest:
		if parts := bySpace(batch); len(parts) > 1 {
			return parts
		}
	case http.StatusRequestEntityTooLarge: // a proxy's limit may be below the server's
		if half := len(batch) / 2; half > 0 {
			return [][]*write{batch[:half], batch[half:]}
		}
	}
	return nil
}

func refuseNamed(batch []*write, refusal *Error) (rest []*write) {
	named := make(map[int]error, len(refusal.Events))
	for _, e := range refusal.Events {
		named[e.Index] = &Error{Status: refusal.Status, Code: e.Code, Detail: e.Detail}
	}
	for i, w := range batch {
		if err := named[i]; err != nil {
			finish(batch[i:i+1], 0, err)
		} else {
			rest = append(rest, w)
		}
	}
	return rest
}

func bySpace(batch []*write) (parts [][]*write) {
	index := map[string]int{}
	for _, w := range batch {
		i, seen := index[w.event.Space]
		if !seen {
			i, index[w.event.Space] = len(parts), len(parts)
			parts = append(parts, nil)
		}
		parts[i] = append(parts[i], w)
	}
	return parts
}

func finish(batch []*write, version uint64, err error) {
	for _, w := range batch {
		w.version, w.err = version, err
		close(w.done)
	}
}
