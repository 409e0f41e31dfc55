// Package audit decides when an audit runs and on which node, and keeps its report.
// The checks themselves are in package apply.
package audit

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	boardKey    = "audit"
	maxFindings = 100 // kept in a report; all are counted
	maxEdits    = 8   // tries at the board when nodes write together
	lookEvery   = 500 * time.Millisecond
	// abandoned is the silence after which another node takes over. Audits that overlap waste
	// work and harm nothing, so clocks need not agree.
	abandoned = 15 * time.Second
)

var errTakenOver = errors.New("another node has taken over the audit")

// A Report describes the latest audit.
type Report struct {
	ID      uint64 `json:"id"`
	Running bool   `json:"running"`
	DryRun  bool   `json:"dry_run"`
	Tally
	StartedAt  time.Time `json:"started_at,omitzero"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
	Error      string    `json:"error,omitempty"`
}

// A Tally is what an audit has seen so far.
type Tally struct {
	Rows        int64     `json:"rows"`
	Differences int64     `json:"differences"`
	Repaired    int64     `json:"repaired"`
	Skipped     int64     `json:"skipped"` // rows and pairs that were changing too fast to judge
	Findings    []Finding `json:"findings"`
}

// A Finding is one difference. It names a row or a pair.
type Finding struct {
	What  string `json:"what"`
	Space string `json:"space,omitempty"`
	Item  string `json:"item,omitempty"`
	User  string `json:"user,omitempty"`
}

// Add counts a difference.
func (t *Tally) Add(what string, where like.Pair) {
	if t.Differences++; len(t.Findings) < maxFindings {
		t.Findings = append(t.Findings, Finding{What: what, Space: where.Space, Item: where.Item, User: where.User})
	}
}

// A Check is an audit. It reports its tally now and then, and once more before it returns.
type Check func(ctx context.Context, dryRun bool, report func(Tally)) error

// A Desk takes requests for audits, on any node.
type Desk struct {
	board cache.Board
	wake  chan struct{}
}

type state struct {
	Report Report    `json:"report"`
	Owner  string    `json:"owner"`
	Beat   time.Time `json:"beat"`
	Last   time.Time `json:"last"` // what the schedule counts from; a dry run does not move it
}

// NewDesk returns the desk on a board.
func NewDesk(board cache.Board) *Desk { return &Desk{board: board, wake: make(chan struct{}, 1)} }

// Report returns the latest report.
func (d *Desk) Report(ctx context.Context) (Report, error) {
	s, err := d.edit(ctx, func(*state) bool { return false })
	return s.Report, err
}

// Request asks for an audit, unless one is running, and returns the report of that one.
func (d *Desk) Request(ctx context.Context, dryRun bool) (Report, error) {
	s, err := d.edit(ctx, func(s *state) bool { return s.request(dryRun) })
	select {
	case d.wake <- struct{}{}:
	default:
	}
	return s.Report, err
}

func (s *state) request(dryRun bool) bool {
	if s.Report.Running {
		return false
	}
	s.Report = Report{ID: s.Report.ID + 1, Running: true, DryRun: dryRun, StartedAt: now(), Tally: Tally{Findings: []Finding{}}}
	s.Beat = time.Time{}
	return true
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// edit stores the state if change says that it changed it.
func (d *Desk) edit(ctx context.Context, change func(*state) bool) (state, error) {
	for range maxEdits {
		var s state
		value, revision, err := d.board.Get(ctx, boardKey)
		if err == nil && revision != 0 {
			err = json.Unmarshal(value, &s)
		}
		if s.Report.Findings == nil {
			s.Report.Findings = []Finding{}
		}
		if err != nil || !change(&s) {
			return s, err
		}
		if value, err = json.Marshal(s); err != nil {
			return s, err
		}
		if won, err := d.board.Set(ctx, boardKey, value, revision); won || err != nil {
			return s, err
		}
	}
	return state{}, errors.New("other nodes keep changing the audit's report")
}

// Serve runs the audits that are requested, due or abandoned, until ctx ends. An interval of 0
// turns the schedule off.
func (d *Desk) Serve(ctx context.Context, interval time.Duration, ready func() bool, check Check) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-d.wake:
		case <-time.After(lookEvery):
		}
		me := rand.Text()
		s, err := d.edit(ctx, func(s *state) bool { return ready() && s.claim(me, interval) })
		if err == nil && s.Owner == me {
			d.run(ctx, me, s.Report.DryRun, check)
		}
	}
}

func (s *state) claim(me string, interval time.Duration) (changed bool) {
	if s.Last.IsZero() {
		s.Last, changed = now(), true
	}
	if interval > 0 && time.Since(s.Last) > interval {
		s.request(false)
	}
	if s.Report.Running && time.Since(s.Beat) > abandoned {
		s.Owner, s.Beat, changed = me, now(), true
	}
	return changed
}

func (d *Desk) run(ctx context.Context, me string, dryRun bool, check Check) {
	var mu sync.Mutex
	var tally Tally
	save := func(change func(*state)) (mine bool) {
		s, err := d.edit(context.WithoutCancel(ctx), func(s *state) bool {
			if s.Owner == me {
				mu.Lock()
				defer mu.Unlock()
				s.Report.Tally, s.Beat = tally, now()
				change(s)
			}
			return s.Owner == me
		})
		return err != nil || s.Owner == me
	}
	checking, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	done := make(chan error, 1)
	go func() {
		done <- check(checking, dryRun, func(t Tally) {
			mu.Lock()
			defer mu.Unlock()
			tally = t
		})
	}()
	for {
		select {
		case <-time.After(2 * lookEvery):
			if !save(func(*state) {}) {
				stop(errTakenOver)
			}
		case err := <-done:
			save(func(s *state) { s.finish(err, ctx.Err() != nil) })
			slog.Info("audit ended", "rows", tally.Rows, "differences", tally.Differences, "repaired", tally.Repaired, "error", err)
			return
		}
	}
}

func (s *state) finish(err error, stopping bool) {
	if stopping && err != nil {
		s.Beat = time.Time{} // for the next node to take up at once
		return
	}
	s.Report.Running, s.Report.FinishedAt = false, now()
	if err != nil {
		s.Report.Error = err.Error()
	}
	if !s.Report.DryRun {
		s.Last = now()
	}
}
