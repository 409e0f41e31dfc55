package journal

import (
	"context"
	"encoding/binary"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// appliers is how many batches a node works on at once: one in user rows, another in item rows.
	appliers = 2
	// While the log is busy, batches start this far apart. That spends a quarter of the time in
	// which writes must show on batches that share their syncs and their hot rows.
	batchGap  = 25 * time.Millisecond
	busyBytes = 1 << 10 // a batch of some 40 events; less, and the next one starts at once
)

// A Handler applies a batch. With a nil error, all of it is in the store, apart from what is parked.
type Handler func(ctx context.Context, batch like.Envelope) (parked like.Envelope, err error)

// Consume hands batches of messages to handle until ctx ends, and acknowledges them after it.
// While ready is false it pulls nothing, and the log absorbs the writes.
func (l *Log) Consume(ctx context.Context, ready func() bool, handle Handler) {
	l.queue.rewind(ctx)
	// Two requests that waited together would each be given every other message.
	var pulling sync.Mutex
	var next time.Time
	pull := func(ctx context.Context) ([]*nats.Msg, error) {
		pulling.Lock()
		defer pulling.Unlock()
		time.Sleep(time.Until(next))
		msgs, err := l.queue.pull(ctx, maxPulled, MessageBytes)
		size := 0
		for _, msg := range msgs {
			size += len(msg.Data)
		}
		if size >= busyBytes && size < MessageBytes/2 {
			next = time.Now().Add(batchGap)
		}
		return msgs, err
	}
	var workers sync.WaitGroup
	for range appliers {
		workers.Go(func() {
			l.queue.work(ctx, func() bool { return ready() && !l.progress.replaced.Load() }, pull,
				func(msgs []*nats.Msg) error { return l.deliver(ctx, msgs, handle) })
		})
	}
	workers.Wait()
}

func (l *Log) deliver(ctx context.Context, msgs []*nats.Msg, handle Handler) error {
	var batch like.Envelope
	var read []*nats.Msg
	var sequences []byte
	for _, msg := range msgs {
		sequence, message, err := open(msg)
		if err != nil { // left unacknowledged, for a node that can read it
			slog.Error("a log message cannot be read", "sequence", sequence, "error", err)
			continue
		}
		batch.Fences = append(batch.Fences, message.Fences...)
		batch.Events = append(batch.Events, message.Events...)
		read, sequences = append(read, msg), binary.BigEndian.AppendUint64(sequences, sequence)
	}
	parked, err := handle(ctx, batch)
	if err != nil {
		return err
	}
	answer(read, "+ACK")
	if !parked.Empty() {
		sequences = untouched(read, parked)
	}
	_ = l.conn.NATS.Publish(appliedSubject, sequences) // without the notice, waiters learn it from a poll
	return nil
}

func open(msg *nats.Msg) (sequence uint64, message like.Envelope, err error) {
	meta, err := msg.Metadata()
	if err != nil {
		return 0, message, err
	}
	message, err = like.DecodeEnvelope(msg.Data)
	message.Stamp(meta.Sequence.Stream)
	return meta.Sequence.Stream, message, err
}

// untouched returns the sequences of the messages that have no fence and no parked pair.
func untouched(msgs []*nats.Msg, parked like.Envelope) (sequences []byte) {
	pairs := make(map[like.Pair]bool, len(parked.Events))
	for _, e := range parked.Events {
		pairs[e.Pair] = true
	}
	for _, msg := range msgs {
		sequence, message, _ := open(msg) // it was read before
		whole := len(message.Fences) == 0
		for _, e := range message.Events {
			whole = whole && !pairs[e.Pair]
		}
		if whole {
			sequences = binary.BigEndian.AppendUint64(sequences, sequence)
		}
	}
	return sequences
}
