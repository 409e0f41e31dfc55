package rows

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"
)

const (
	probeEvery   = 500 * time.Millisecond
	probeTimeout = 3 * time.Second
)

var errForeignLog = errors.New("the store is now fed by another log; restart this node")

// A Monitor knows whether the store as a whole works, and keeps the label's Mark recent.
type Monitor struct {
	table *Table
	log   string
	last  func() uint64
	down  atomic.Bool
}

// Monitor returns a monitor for the log with this identity and last sequence.
func (t *Table) Monitor(log string, last func() uint64) *Monitor {
	return &Monitor{table: t, log: log, last: last}
}

// Healthy reports whether the latest probe succeeded.
func (m *Monitor) Healthy() bool { return !m.down.Load() }

// Probe reads and swaps the label.
func (m *Monitor) Probe(ctx context.Context) error { return m.probe(ctx, true) }

// Run probes until ctx ends. It swaps only when the mark has moved or the store was down.
func (m *Monitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-time.After(probeEvery):
		}
		_ = m.probe(context.WithoutCancel(ctx), !m.Healthy()) // the last round leaves the final mark
	}
}

func (m *Monitor) probe(ctx context.Context, swap bool) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	label, err := m.table.Label(ctx)
	if err == nil && label.Log != m.log {
		err = errForeignLog
	}
	if last := m.last(); err == nil && (swap || last > label.Mark) {
		label.Mark = max(label.Mark, last)
		_, err = m.table.Relabel(ctx, label) // to lose to another node is as good as to win
	}
	switch wasDown := m.down.Swap(err != nil); {
	case err != nil && !wasDown:
		slog.Warn("the store is down; writes wait in the log", "error", err)
	case err == nil && wasDown:
		slog.Info("the store is back")
	}
	return err
}
