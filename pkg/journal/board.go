package journal

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	boardSubject  = "kudos.board."
	boardMaxBytes = 16 << 20
)

// A Board holds small values that all nodes share: the cache epoch, pins and the audit's report.
// It is not a JetStream key-value bucket, because those are read from replicas that may lag.
type Board struct {
	conn   *Conn
	stream jetstream.Stream
}

// OpenBoard opens the board, or creates it: nothing on it is needed to keep a write.
func OpenBoard(ctx context.Context, conn *Conn) (*Board, error) {
	stream, err := conn.ensure(ctx, jetstream.StreamConfig{
		Name: "KUDOS_BOARD", Subjects: []string{boardSubject + ">"},
		MaxMsgsPerSubject: 1, MaxBytes: boardMaxBytes, Discard: jetstream.DiscardNew,
	}, true)
	return &Board{conn: conn, stream: stream}, err
}

// Get returns a value and its revision, which is 0 if the key was never set.
func (b *Board) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	msg, err := b.stream.GetLastMsgForSubject(ctx, boardSubject+key)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return msg.Data, msg.Sequence, nil
}

// Set stores a value if the key still has that revision.
func (b *Board) Set(ctx context.Context, key string, value []byte, revision uint64) (won bool, err error) {
	_, err = b.conn.publish(ctx, boardSubject+key, value, jetstream.WithExpectLastSequencePerSubject(revision))
	// A cluster gives the second code while another write to the key is in flight.
	const wrongSequence, wrongSequenceInFlight = 10071, 10164
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok &&
		(refusal.ErrorCode == wrongSequence || refusal.ErrorCode == wrongSequenceInFlight) {
		return false, nil
	}
	return err == nil, err
}
