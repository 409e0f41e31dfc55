package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	consumerName = "appliers"
	ackWait      = 5 * time.Second // how long a dead applier's messages wait; a live one renews it
	pullWait     = time.Second
	maxPulled    = 1024 // messages in one batch
	failurePause = 500 * time.Millisecond
)

// A queue is a stream's one consumer, which all appliers share.
type queue struct {
	conn   *Conn
	stream string
	// delay is how long a failed batch stands aside. Without one it goes ahead of all that is new.
	delay time.Duration
}

func openQueue(ctx context.Context, conn *Conn, stream string) (queue, error) {
	_, err := conn.JS.CreateOrUpdateConsumer(ctx, stream, jetstream.ConsumerConfig{
		Durable: consumerName, AckPolicy: jetstream.AckExplicitPolicy, DeliverPolicy: jetstream.DeliverAllPolicy,
		AckWait: ackWait, MaxAckPending: 64 * maxPulled,
		MaxDeliver: -1, // any limit would let the floor pass a message that nobody applied
	})
	if err != nil {
		return queue{}, fmt.Errorf("open the consumer of %s: %w", stream, err)
	}
	return queue{conn: conn, stream: stream}, nil
}

func (q queue) floor(ctx context.Context) (uint64, error) {
	consumer, err := q.conn.JS.Consumer(ctx, q.stream, consumerName)
	if err != nil {
		return 0, err
	}
	return consumer.CachedInfo().AckFloor.Stream, nil
}

// rewind has unacknowledged messages delivered now, and not after ackWait. Other appliers may
// still be at work on them, which does no harm.
func (q queue) rewind(ctx context.Context) {
	if _, err := q.conn.JS.ResetConsumer(ctx, q.stream, consumerName); err != nil {
		slog.Warn("unfinished messages will be taken up a few seconds late", "stream", q.stream, "error", err)
	}
}

// pull waits up to pullWait for a message, and returns it with all that are ready, up to maxBytes.
// It makes the request itself, because the client's Fetch cannot say "at least one, then no
// waiting", and its Consume holds messages that another applier could be working on.
func (q queue) pull(ctx context.Context, maxMessages, maxBytes int) ([]*nats.Msg, error) {
	sub, err := q.conn.NATS.SubscribeSync(q.conn.NATS.NewInbox())
	if err != nil {
		return nil, err
	}
	defer sub.Unsubscribe() //nolint:errcheck // fails only once the connection is closed
	request := fmt.Appendf(nil, `{"batch":%d,"max_bytes":%d,"no_wait":true,"expires":%d}`, maxMessages, maxBytes, pullWait)
	if err := q.conn.NATS.PublishRequest("$JS.API.CONSUMER.MSG.NEXT."+q.stream+"."+consumerName, sub.Subject, request); err != nil {
		return nil, err
	}
	wait, cancel := context.WithTimeout(ctx, pullWait+callTimeout)
	defer cancel()
	var msgs []*nats.Msg
	// The server sends no status after a message that exactly meets either limit.
	for size := 0; len(msgs) < maxMessages && (maxBytes == 0 || size < maxBytes); {
		msg, err := sub.NextMsgWithContext(wait)
		switch {
		case err != nil && len(msgs) == 0:
			return nil, err
		case err == nil && msg.Reply != "":
			msgs, size = append(msgs, msg), size+msg.Size()
		case len(msgs) == 0 && strings.Contains(msg.Header.Get("Description"), "MaxBytes"):
			return q.pull(ctx, 1, 0) // the next message is larger than a whole batch
		default: // a status, which ends the request
			return msgs, nil
		}
	}
	return msgs, nil
}

// work pulls batches and hands them to handle until ctx ends, but not while ready is false. handle
// acknowledges what it has done. If it fails, the batch goes back to the stream.
func (q queue) work(ctx context.Context, ready func() bool, pull func(context.Context) ([]*nats.Msg, error), handle func([]*nats.Msg) error) {
	for ctx.Err() == nil {
		if !ready() {
			pause(ctx, failurePause)
			continue
		}
		msgs, err := pull(ctx)
		if err == nil && len(msgs) > 0 {
			release := hold(msgs)
			err = handle(msgs)
			release()
			if err != nil {
				answer(msgs, fmt.Sprintf(`-NAK {"delay":%d}`, q.delay))
				if !errors.Is(err, context.Canceled) {
					slog.Warn("a batch stays in its stream and will be tried again", "stream", q.stream, "error", err)
				}
			}
		}
		if err != nil {
			pause(ctx, failurePause)
		}
	}
}

// hold keeps messages from being delivered to another applier until release is called.
func hold(msgs []*nats.Msg) (release func()) {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			case <-time.After(ackWait / 3):
				answer(msgs, "+WPI")
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}

// answer tells the server about messages. An answer that is lost only causes a redelivery.
func answer(msgs []*nats.Msg, word string) {
	for _, msg := range msgs {
		_ = msg.Respond([]byte(word))
	}
}
