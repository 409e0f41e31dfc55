// Package journal keeps what Kudos holds in NATS JetStream: the log with its group commit, the
// change feed, the queue of sweeps, and a board of small shared values.
package journal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// callTimeout bounds one request to NATS. An election takes longer, so callers try again.
const callTimeout = 2 * time.Second

// ErrMissing means that a stream that should exist does not.
var ErrMissing = errors.New("stream is missing")

// A Conn is a connection to an embedded or an external JetStream.
type Conn struct {
	NATS     *nats.Conn
	JS       jetstream.JetStream
	Replicas int

	duplicates time.Duration // how long a repeated group commit is recognised
	stop       func()        // stops the embedded server
}

func connect(url string, options ...nats.Option) (*Conn, error) {
	nc, err := nats.Connect(url, append(options,
		nats.Name("kudos"),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(250*time.Millisecond),
		nats.IgnoreAuthErrorAbort(),
		// A write that was buffered while away would arrive late, with a higher version.
		nats.ReconnectBufSize(-1),
		nats.FlusherTimeout(callTimeout),
	)...)
	if err != nil {
		return nil, err
	}
	js, err := jetstream.New(nc, jetstream.WithDefaultTimeout(callTimeout))
	if err != nil {
		nc.Close()
		return nil, err
	}
	return &Conn{NATS: nc, JS: js, Replicas: 1, stop: func() {}}, nil
}

// Close sends what is buffered, such as the last acknowledgements, and disconnects.
func (c *Conn) Close() {
	_ = c.NATS.FlushTimeout(callTimeout) // what is lost here is delivered again
	c.NATS.Close()
	c.stop()
}

// info asks for a stream's state. It uses a fresh handle, since Stream.Info is not safe to share.
func (c *Conn) info(ctx context.Context, name string) (*jetstream.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	stream, err := c.JS.Stream(ctx, name)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// ensure opens a stream, checks what the promises rest on, and brings its limits up to date.
// A stream that failed to recover looks missing, so only create makes a new one.
func (c *Conn) ensure(ctx context.Context, want jetstream.StreamConfig, create bool) (jetstream.Stream, error) {
	want.Storage, want.Replicas = jetstream.FileStorage, c.Replicas
	stream, err := c.JS.Stream(ctx, want.Name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if !create {
			return nil, fmt.Errorf("%s: %w", want.Name, ErrMissing)
		}
		if stream, err = c.JS.CreateStream(ctx, want); errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
			stream, err = c.JS.Stream(ctx, want.Name) // another node was first
		}
	}
	if err != nil {
		return nil, fmt.Errorf("open stream %s: %w", want.Name, err)
	}
	info := stream.CachedInfo()
	if wrong := wrongSetting(info.Config, want); wrong != "" {
		return nil, fmt.Errorf("stream %s could lose writes: %s; correct it with `nats stream edit`", want.Name, wrong)
	}
	next := info.Config
	next.MaxAge = want.MaxAge
	// Lowering the limit below what is stored would drop the oldest messages, whatever the policy.
	if want.MaxBytes > next.MaxBytes || want.Discard == jetstream.DiscardOld || info.State.Bytes < uint64(want.MaxBytes)/2 {
		next.MaxBytes = want.MaxBytes
	} else if want.MaxBytes < next.MaxBytes {
		slog.Warn("a stream holds too much for its lower limit; the limit will apply at a later start", "stream", want.Name, "bytes", info.State.Bytes)
	}
	if next.MaxAge == info.Config.MaxAge && next.MaxBytes == info.Config.MaxBytes {
		return stream, nil
	}
	next.Duplicates = want.Duplicates
	if stream, err = c.JS.UpdateStream(ctx, next); err != nil {
		return nil, fmt.Errorf("set the limits of stream %s: %w", want.Name, err)
	}
	return stream, nil
}

func wrongSetting(have, want jetstream.StreamConfig) string {
	switch {
	case have.Storage != want.Storage:
		return "its storage must be file"
	case have.PersistMode == jetstream.AsyncPersistMode:
		return "its persist_mode must not be async"
	case have.Replicas < want.Replicas:
		return fmt.Sprintf("it needs %d replicas", want.Replicas)
	case have.Retention != want.Retention:
		return fmt.Sprintf("its retention must be %v", want.Retention)
	case have.Discard != want.Discard:
		return fmt.Sprintf("its discard policy must be %v", want.Discard)
	case have.MaxAge != 0 && want.MaxAge == 0:
		return "it must have no max_age"
	case have.MaxMsgsPerSubject > 0 && want.MaxMsgsPerSubject == 0:
		return "it must have no max_msgs_per_subject"
	case have.Duplicates < want.Duplicates && want.MaxAge == 0:
		return fmt.Sprintf("its duplicate window must be at least %v", want.Duplicates)
	case have.NoAck:
		return "it must acknowledge"
	}
	return ""
}

// publish stores one message, or fails within callTimeout.
func (c *Conn) publish(ctx context.Context, subject string, data []byte, options ...jetstream.PublishOpt) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	ack, err := c.JS.Publish(ctx, subject, data, append(options, jetstream.WithRetryAttempts(0))...)
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// pause waits for d, and reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
