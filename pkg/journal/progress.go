package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	followEvery = 250 * time.Millisecond
	silence     = 3 * time.Second // without an answer for this long, the log counts as down
	trimEvery   = 2 * time.Second
	recentSlots = 1 << 14 // applied sequences that are remembered; far more than one wait can span
)

var errReplaced = errors.New("the log was replaced while this node ran; restart it")

// Status is how far the log has been applied.
type Status struct {
	Last, Floor      uint64 // the last sequence, and the acknowledgement floor
	Retrying, Failed uint64
	Lag              time.Duration // age of the oldest unacknowledged message
	Used             float64       // share of the size limit
	At               time.Time     // when this was asked
}

// progress joins two sources: appliers' notices, which are quick but may be lost, and polls.
type progress struct {
	settled  atomic.Uint64
	seen     atomic.Pointer[Status]
	full     atomic.Bool
	replaced atomic.Bool

	mu      sync.Mutex
	clean   uint64 // everything up to here is in the store
	recent  [recentSlots]uint64
	changed chan struct{}
}

// Settled is a version up to which every write is applied or in the failure stream.
func (l *Log) Settled() uint64 { return l.progress.settled.Load() }

// Seen returns the latest status, without asking.
func (l *Log) Seen() Status { return *l.progress.seen.Load() }

// Lag is the age of the oldest unacknowledged message at the latest status.
func (l *Log) Lag() time.Duration { return l.Seen().Lag }

// Last asks for the log's last sequence.
func (l *Log) Last(ctx context.Context) (uint64, error) {
	info, err := l.conn.info(ctx, LogStream)
	if err != nil {
		return 0, err
	}
	return info.State.LastSeq, nil
}

// Status asks how far the log has been applied. It looks in the order in which a write moves, so
// it cannot miss one that moves meanwhile.
func (l *Log) Status(ctx context.Context) (Status, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	s := Status{At: time.Now()}
	info, err := l.conn.info(ctx, LogStream)
	if err != nil {
		return s, err
	}
	if info.Config.Metadata[logKey] != l.identity.Log {
		l.progress.replaced.Store(true)
		return s, errReplaced
	}
	if s.Floor, err = l.queue.floor(ctx); err != nil {
		return s, err
	}
	s.Floor = max(s.Floor, max(info.State.FirstSeq, 1)-1, max(info.Config.FirstSeq, 1)-1)
	s.Last = max(info.State.LastSeq, s.Floor)
	s.Used = float64(info.State.Bytes) / float64(info.Config.MaxBytes)
	if s.Retrying, s.Failed, err = l.config.Parked(ctx); err != nil {
		return s, err
	}
	if s.Floor < s.Last {
		s.Lag = l.age(ctx, s.Floor+1)
	}
	l.progress.poll(s)
	return s, nil
}

func (l *Log) age(ctx context.Context, sequence uint64) time.Duration {
	msg, err := l.stream.GetMsg(ctx, sequence)
	if err != nil {
		return 0 // applied and trimmed meanwhile
	}
	return max(time.Since(msg.Time), 0)
}

func (l *Log) follow(ctx context.Context) {
	healthy := true
	for pause(ctx, followEvery) {
		_, err := l.Status(ctx)
		if err != nil && healthy && ctx.Err() == nil {
			slog.Warn("the log does not answer", "error", err)
		}
		healthy = err == nil
	}
}

func (p *progress) poll(s Status) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if seen := p.seen.Load(); seen == nil || s.At.After(seen.At) {
		p.seen.Store(&s)
	}
	settled := max(p.settled.Load(), 1)
	if s.Retrying == 0 {
		settled = max(settled, s.Floor)
		if s.Failed == 0 {
			p.clean = max(p.clean, s.Floor)
		}
	}
	p.advance(settled)
}

func (p *progress) notice(msg *nats.Msg) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for b := msg.Data; len(b) >= 8; b = b[8:] {
		sequence := binary.BigEndian.Uint64(b)
		p.recent[sequence%recentSlots] = sequence
	}
	p.advance(p.settled.Load())
}

func (p *progress) advance(settled uint64) {
	for p.recent[(settled+1)%recentSlots] == settled+1 {
		settled++
	}
	p.settled.Store(settled)
	close(p.changed)
	p.changed = make(chan struct{})
}

// until waits for done, which runs under the lock, and reports whether it came before ctx ended.
func (p *progress) until(ctx context.Context, done func() bool) bool {
	for {
		p.mu.Lock()
		ok, changed := done(), p.changed
		p.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// AwaitApplied waits until one message is in the store, and reports whether it is.
func (l *Log) AwaitApplied(ctx context.Context, version uint64) bool {
	p := &l.progress
	return p.until(ctx, func() bool { return version <= p.clean || p.recent[version%recentSlots] == version })
}

// AwaitSettled waits until everything logged so far is applied or in the failure stream.
func (l *Log) AwaitSettled(ctx context.Context) error {
	return l.awaitLast(ctx, l.Settled)
}

// AwaitAcknowledged waits until everything logged so far is applied or parked.
func (l *Log) AwaitAcknowledged(ctx context.Context) error {
	return l.awaitLast(ctx, func() uint64 { return max(l.Settled(), l.Seen().Floor) })
}

func (l *Log) awaitLast(ctx context.Context, reached func() uint64) error {
	last, err := l.Last(ctx)
	if err == nil && !l.progress.until(ctx, func() bool { return reached() >= last }) {
		err = errors.New("earlier writes are still to be applied; see `kudos status`")
	}
	return err
}

// Changed returns a channel that is closed at the next notice or poll.
func (l *Log) Changed() <-chan struct{} {
	l.progress.mu.Lock()
	defer l.progress.mu.Unlock()
	return l.progress.changed
}

// trim purges what was already acknowledged one duplicate window ago: after a restart the server
// knows only the ids of the messages that it still has. The message at the floor stays, because a
// purge that reaches past the end takes everything.
func (l *Log) trim(ctx context.Context) {
	var past []Status
	var trimmed uint64
	for pause(ctx, trimEvery) {
		past = append(past, Status{Floor: l.Seen().Floor, At: time.Now()})
		below := trimmed
		for ; time.Since(past[0].At) > l.conn.duplicates; past = past[1:] {
			below = past[0].Floor
		}
		if below <= trimmed || l.progress.replaced.Load() {
			continue
		}
		if err := l.stream.Purge(ctx, jetstream.WithPurgeSequence(below)); err != nil {
			slog.Debug("trim the log", "error", err) // the next round covers it
			continue
		}
		trimmed = below
		l.progress.full.Store(false)
	}
}
