package journal

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	sweepsStream   = "KUDOS_SWEEPS"
	sweepsSubject  = "kudos.sweeps"
	sweepsMaxBytes = 256 << 20 // some millions of erasures that wait
	sweepRetry     = 5 * time.Second
)

// Sweeps is the queue of erasures that are under way. Each message says where one goes on.
type Sweeps struct{ queue queue }

// OpenSweeps opens the queue. Only with create is a missing one made.
func OpenSweeps(ctx context.Context, conn *Conn, create bool) (*Sweeps, error) {
	_, err := conn.ensure(ctx, jetstream.StreamConfig{
		Name: sweepsStream, Subjects: []string{sweepsSubject},
		Retention: jetstream.WorkQueuePolicy, MaxBytes: sweepsMaxBytes, Discard: jetstream.DiscardNew,
	}, create)
	if err != nil {
		return nil, err
	}
	queue, err := openQueue(ctx, conn, sweepsStream)
	queue.delay = sweepRetry
	return &Sweeps{queue}, err
}

// Add returns once the task is on disk.
func (s *Sweeps) Add(ctx context.Context, task []byte) error {
	_, err := s.queue.conn.publish(ctx, sweepsSubject, task)
	return err
}

// Len counts the tasks that are not finished.
func (s *Sweeps) Len(ctx context.Context) (uint64, error) {
	info, err := s.queue.conn.info(ctx, sweepsStream)
	if err != nil {
		return 0, err
	}
	return info.State.Msgs, nil
}

// Consume hands one task at a time to handle until ctx ends. A task that fails is tried again
// later, and holds up no other.
func (s *Sweeps) Consume(ctx context.Context, ready func() bool, handle func(context.Context, []byte) error) {
	s.queue.rewind(ctx)
	pull := func(ctx context.Context) ([]*nats.Msg, error) { return s.queue.pull(ctx, 1, 0) }
	s.queue.work(ctx, ready, pull, func(msgs []*nats.Msg) error {
		err := handle(ctx, msgs[0].Data)
		if err == nil {
			answer(msgs, "+ACK")
		}
		return err
	})
}
