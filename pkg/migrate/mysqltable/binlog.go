package mysqltable

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"time"

	replica "github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	heartbeat    = 250 * time.Millisecond
	silence      = 20 * time.Second     // without even a heartbeat, the connection is dead
	linger       = 5 * time.Millisecond // for more events to share a call
	queuedEvents = 256                  // of about 8 KB each
)

var errBinlogLost = errors.New("lost the connection to the binlog")

// A Binlog reads the changes to the tables, in order.
type Binlog struct {
	tables *Tables
	at     Position // everything before it has been returned
	syncer *replication.BinlogSyncer
	stream *replication.BinlogStreamer
	failed error // to return after the changes that came before it
}

// Changes are the next states of some pairs.
type Changes struct {
	Rows []layout.Row
	// Next is where to resume once Rows are safe. It may repeat part of a large statement.
	Next Position
	// Written is when MySQL ran the last event that was read; zero if there was none.
	Written time.Time

	reread []like.Pair
}

// Binlog returns a reader that connects when it is first used. Close it.
func (ts *Tables) Binlog(from Position) *Binlog { return &Binlog{tables: ts, at: from} }

// Next returns what has happened since the last call, or nothing after a short wait. After a
// Temporary error, the next call connects again and misses nothing.
func (b *Binlog) Next(ctx context.Context) (Changes, error) {
	changes := Changes{Next: b.at}
	err := b.failed
	if err == nil {
		err = b.collect(ctx, &changes)
	}
	if errors.Is(err, ErrChanged) && b.failed == nil {
		b.failed, err = err, nil
	}
	if err == nil {
		err = b.settle(ctx, &changes)
	}
	if err != nil {
		b.Close()
		return Changes{}, err
	}
	b.at = changes.Next
	return changes, nil
}

func (b *Binlog) collect(ctx context.Context, changes *Changes) error {
	if b.syncer == nil {
		if err := b.connect(ctx); err != nil {
			return err
		}
	}
	wait, stop := context.WithCancel(ctx)
	defer stop()
	timer := time.AfterFunc(heartbeat, stop)
	defer timer.Stop()
	for first := true; len(changes.Rows)+len(changes.reread) < like.MaxEvents && wait.Err() == nil; first = false {
		event, err := b.stream.GetEvent(wait)
		if errors.Is(err, context.Canceled) {
			break
		}
		if err != nil {
			return b.explain(err)
		}
		if first {
			timer.Reset(linger)
		}
		if err := b.tables.take(ctx, event, changes); err != nil {
			return err
		}
		changes.advance(event)
	}
	return ctx.Err()
}

// settle appends the state of the pairs that one row event cannot decide.
func (b *Binlog) settle(ctx context.Context, changes *Changes) error {
	current, err := b.tables.Current(ctx, changes.reread)
	changes.Rows = append(changes.Rows, current...)
	if err != nil && b.failed != nil {
		return b.failed // the cause: the table is gone, or not as it was
	}
	return err
}

// advance moves Next to the end of an event, unless later events need a table map from before it.
// The binlog holds only what was committed, so a place within a transaction is as good as any.
func (c *Changes) advance(event *replication.BinlogEvent) {
	header := event.Header
	switch e := event.Event.(type) {
	case *replication.RotateEvent:
		c.Next.File, c.Next.Offset = string(e.NextLogName), uint32(e.Position)
		return
	case *replication.TableMapEvent:
		return
	case *replication.RowsEvent:
		if c.Written = time.Unix(int64(header.Timestamp), 0); e.Flags&replication.RowsEventStmtEndFlag == 0 {
			return
		}
	}
	if header.EventType != replication.HEARTBEAT_EVENT && header.EventType != replication.HEARTBEAT_LOG_EVENT_V2 {
		c.Next.Offset = max(c.Next.Offset, header.LogPos) // events made up for the connection have 0
	}
}

func (b *Binlog) connect(ctx context.Context) error {
	s, err := b.tables.server(ctx)
	if err != nil {
		return err
	}
	if s.identity() != b.at.Server {
		return fmt.Errorf("%w: it is in the binlog of server %q, and this is server %q", ErrChanged, b.at.Server, s.identity())
	}
	address := b.tables.address
	config := replication.BinlogSyncerConfig{
		ServerID: 1<<31 | rand.Uint32(), // MySQL drops a replica whose id another one takes
		Flavor:   replica.MySQLFlavor, Host: address.host, User: address.user, Password: address.password(), TLSConfig: address.tls,
		TimestampStringLocation: time.UTC, VerifyChecksum: true, DiscardGTIDSet: true,
		HeartbeatPeriod: heartbeat, ReadTimeout: silence, EventCacheCount: queuedEvents,
		DisableRetrySync:    true, // it would resume in the middle of a statement
		RowsEventDecodeFunc: b.tables.decodeOurs,
		Logger:              slog.New(slog.DiscardHandler),
	}
	if s.isMariaDB() {
		config.Flavor = replica.MariaDBFlavor
	}
	b.syncer = replication.NewBinlogSyncer(config)
	if b.stream, err = b.syncer.StartSync(b.at.library()); err != nil {
		return b.explain(err)
	}
	return nil
}

func (b *Binlog) explain(err error) error {
	_, undecodable := errors.AsType[*replication.EventError](err)
	switch number := errorNumber(err); {
	case number == binlogUnusable:
		return fmt.Errorf("%w: the binlog at %s has been purged or reset (%w)", ErrChanged, b.at, err)
	case undecodable || errors.Is(err, replication.ErrChecksumMismatch):
		return fmt.Errorf("%w: an event after %s cannot be decoded", ErrChanged, b.at) // the library's error holds users' rows
	case number != 0:
		return fmt.Errorf("reading the binlog, which takes the REPLICATION SLAVE privilege: %w", err)
	}
	return fmt.Errorf("%w: %w", errBinlogLost, err)
}

// Close disconnects.
func (b *Binlog) Close() {
	if b.syncer != nil {
		b.syncer.Close()
	}
	b.syncer, b.stream = nil, nil
}
