package journal

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/share"
)

// LogStream is the name of the log. One NATS account holds one data set.
const LogStream = "KUDOS_LOG"

const (
	logSubject     = "kudos.log"
	appliedSubject = "kudos.applied" // appliers announce finished sequences here; nothing is stored

	formatKey, logKey, storeKey = "kudos_format", "kudos_log", "kudos_store" // in the stream's metadata
)

// Identity ties a log to the one store that it feeds.
type Identity struct {
	Log, Store string
	Last       uint64 // the log's last sequence
}

// Config sets up a Log.
type Config struct {
	MaxBytes int64
	// Create, if not nil, makes the log if it is missing.
	Create *Creation
	// Room, if not nil, returns an error while the disk is too full to take writes.
	Room func() error
	// Parked counts the messages in the retry queue and in the failure stream.
	Parked  func(context.Context) (retrying, failed uint64, err error)
	Metrics *metrics.Set
}

// Creation describes a new log.
type Creation struct {
	Store string // the store's identity
	First uint64 // the first sequence, above every version that the store may hold
}

// A Log is the one ordered, durable stream of writes. A message's sequence is the version of its
// live events.
type Log struct {
	conn     *Conn
	config   Config
	identity Identity
	stream   jetstream.Stream
	queue    queue
	commits  *share.Group[*write]
	record   func(context.Context, []like.Event)
	progress progress
	notices  *nats.Subscription

	stop    context.CancelFunc
	stopped sync.WaitGroup
}

// Identify returns the identity of the log, or ErrMissing.
func Identify(ctx context.Context, conn *Conn) (Identity, error) {
	info, err := conn.info(ctx, LogStream)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return Identity{}, ErrMissing
	}
	if err != nil {
		return Identity{}, fmt.Errorf("look for the log: %w", err)
	}
	return identityOf(info)
}

func identityOf(info *jetstream.StreamInfo) (Identity, error) {
	meta := info.Config.Metadata
	format, err := strconv.ParseUint(meta[formatKey], 10, 64)
	if err != nil {
		return Identity{}, fmt.Errorf("stream %s was not made by Kudos; remove it or use another NATS account", LogStream)
	}
	return Identity{Log: meta[logKey], Store: meta[storeKey], Last: info.State.LastSeq}, like.CheckFormat("the log", format)
}

// Open opens the log and starts to follow its progress and to trim it.
func Open(ctx context.Context, conn *Conn, config Config) (*Log, error) {
	want := jetstream.StreamConfig{
		Name: LogStream, Subjects: []string{logSubject},
		MaxBytes: config.MaxBytes, Discard: jetstream.DiscardNew, Duplicates: conn.duplicates,
	}
	if c := config.Create; c != nil {
		want.FirstSeq = c.First
		want.Metadata = map[string]string{formatKey: strconv.Itoa(like.Format), logKey: rand.Text(), storeKey: c.Store}
	}
	stream, err := conn.ensure(ctx, want, config.Create != nil)
	if err != nil {
		return nil, err
	}
	l := &Log{conn: conn, config: config, stream: stream, record: func(context.Context, []like.Event) {}}
	l.commits = share.New(commitLimits, l.commit)
	l.progress.changed = make(chan struct{})
	if l.identity, err = identityOf(stream.CachedInfo()); err != nil {
		return nil, err
	}
	if l.queue, err = openQueue(ctx, conn, LogStream); err != nil {
		return nil, err
	}
	if _, err = l.Status(ctx); err != nil {
		return nil, fmt.Errorf("read the log's progress: %w", err)
	}
	if l.notices, err = conn.NATS.Subscribe(appliedSubject, l.progress.notice); err != nil {
		return nil, err
	}
	background, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.stop = stop
	l.stopped.Go(func() { l.follow(background) })
	l.stopped.Go(func() { l.trim(background) })
	return l, nil
}

// Identity returns the log's identity as it was when the log was opened.
func (l *Log) Identity() Identity { return l.identity }

// OnCommit has record called with the live events of each group commit, after the log has
// acknowledged them and before their writers hear of it. Call it before the first Append.
func (l *Log) OnCommit(record func(context.Context, []like.Event)) { l.record = record }

// Close stops the background work.
func (l *Log) Close() {
	l.stop()
	l.stopped.Wait()
	if err := l.notices.Unsubscribe(); err != nil {
		slog.Debug("stop listening to appliers", "error", err)
	}
}
