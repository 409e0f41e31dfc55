package retryqueue

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	consumerName = "retry"
	ackWait      = 10 * time.Second       // until a dead node's message goes to another
	pullWait     = 3 * time.Second        // a pull that a new leader never saw is repeated after this
	healthPoll   = 100 * time.Millisecond // between looks at healthy while it is false
	troublePause = time.Second            // after NATS failed
)

// A Handler deals with a payload. With an error it may return the part that is still to do;
// nil stands for all of it.
type Handler = func(ctx context.Context, payload []byte) (rest []byte, err error)

// Run gives due payloads to handle, up to Config.Workers at once, and re-drives failures, until
// ctx ends. While healthy returns false it takes nothing, and an attempt that ends then is not
// counted. healthy must be cheap; nil stands for always.
func (q *Queue) Run(ctx context.Context, handle Handler, healthy func() bool) {
	if healthy == nil {
		healthy = func() bool { return true }
	}
	var tasks sync.WaitGroup
	for range q.config.Workers {
		tasks.Go(func() { (&worker{Queue: q, handle: handle, healthy: healthy}).run(ctx) })
	}
	tasks.Go(func() { q.compensate(ctx, healthy) })
	tasks.Wait()
}

type worker struct {
	*Queue
	handle   Handler
	healthy  func() bool
	consumer jetstream.Consumer // nil until it is needed, and after trouble
}

func (w *worker) run(ctx context.Context) {
	for ctx.Err() == nil {
		if !w.healthy() {
			pause(ctx, healthPoll)
			continue
		}
		if err := w.step(ctx); err != nil && ctx.Err() == nil {
			w.config.Logger.Warn("the retry queue is held up", "error", err)
			w.consumer = nil
			pause(ctx, troublePause)
		}
	}
}

func (w *worker) step(ctx context.Context) error {
	delivery, err := w.pull(ctx)
	if errors.Is(err, nats.ErrTimeout) || errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("pull from %s: %w", w.retry.name, err)
	}
	meta, err := delivery.Metadata()
	if err != nil {
		return fmt.Errorf("read a delivery of %s: %w", w.retry.name, err)
	}
	m := newMessage(meta.Sequence.Stream, meta.Timestamp, delivery.Headers(), delivery.Data())
	// The server does the waiting. Only a first delivery is sent back, and for no longer than the
	// delay, so a wrong clock on this node cannot hold a message up.
	if wait := min(m.Delay, time.Until(m.stored.Add(m.Delay))); wait > 0 && meta.NumDelivered == 1 {
		return delivery.NakWithDelay(wait)
	}
	if !w.healthy() {
		return delivery.Nak()
	}
	return w.attempt(ctx, delivery, m, int(meta.NumDelivered))
}

func (w *worker) pull(ctx context.Context) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, pullWait)
	defer cancel()
	if w.consumer == nil {
		consumer, err := w.retry.js.CreateOrUpdateConsumer(ctx, w.retry.name, jetstream.ConsumerConfig{
			Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, AckWait: ackWait,
			MaxDeliver:    -1, // past a limit the server would abandon the message
			MaxAckPending: -1, // messages that wait count as pending, and would hold up those that are due
		})
		if err != nil {
			return nil, err
		}
		w.consumer = consumer
	}
	return w.consumer.Next(jetstream.FetchContext(ctx))
}

// attempt acknowledges the delivery only if the payload is dealt with or has a new home.
func (w *worker) attempt(ctx context.Context, delivery jetstream.Msg, m message, deliveries int) error {
	rest, cause := w.handleHolding(ctx, delivery)
	if cause != nil && (ctx.Err() != nil || !w.healthy()) {
		return delivery.NakWithDelay(w.config.delay(0))
	}
	ctx = context.WithoutCancel(ctx) // work that is done is worth recording, even at shutdown
	if cause != nil {
		if rest != nil && len(rest) <= MaxPayload {
			m.payload = rest
		}
		if wait, err := w.rehome(ctx, m, cause, deliveries); err != nil {
			w.config.Logger.Warn("a payload stays where it is in the retry stream", "error", err, "cause", describe(cause))
			return delivery.NakWithDelay(wait)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return delivery.DoubleAck(ctx)
}

// handleHolding keeps the server from giving the message to another worker while the handler runs.
func (w *worker) handleHolding(ctx context.Context, delivery jetstream.Msg) ([]byte, error) {
	held, release := context.WithCancel(ctx)
	var holder sync.WaitGroup
	defer holder.Wait()
	defer release()
	holder.Go(func() {
		for pause(held, ackWait/3) {
			_ = delivery.InProgress() // if it is lost, the payload is handled twice, which is allowed
		}
	})
	return w.handle(ctx, delivery.Data())
}

// rehome stores a message whose attempt failed, for another attempt or as a failure. If it cannot,
// it says how long the old copy should wait.
func (w *worker) rehome(ctx context.Context, m message, cause error, deliveries int) (time.Duration, error) {
	next := m.history
	next.Cause = describe(cause)
	next.Attempts++
	next.Round++
	if next.Round < w.config.MaxAttempts {
		next.Delay = w.config.delay(next.Round)
		err := w.retry.publish(ctx, "retry-"+m.moveID(), next, m.payload)
		if !errors.Is(err, ErrFull) {
			return next.Delay, err
		}
		// A full stream has no room for the new count, and would stay full for ever. The old copy is
		// tried in place, and its deliveries count, but for this one and the one that made it wait.
		inPlace := max(deliveries-2, 0)
		if next.Round+inPlace < w.config.MaxAttempts {
			return w.config.delay(next.Round + inPlace), err
		}
		next.Attempts += w.config.MaxAttempts - next.Round
	}
	if err := w.failed.publish(ctx, m.moveID(), next, m.payload); err != nil {
		return w.config.MaxDelay, err
	}
	w.config.Logger.Warn("a payload went to the failure stream", "attempts", next.Attempts, "cause", next.Cause)
	return 0, nil
}

// pause reports whether it lasted its time.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
