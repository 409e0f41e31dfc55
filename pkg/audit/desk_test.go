package audit

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDesk(t *testing.T) *Desk {
	t.Parallel()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	conn, err := journal.StartEmbedded(t.TempDir())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	board, err := journal.OpenBoard(t.Context(), conn)
	must(t, err)
	return NewDesk(board)
}

// serve starts another node on the desk's board.
func serve(t *testing.T, d *Desk, interval time.Duration, check Check) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { NewDesk(d.board).Serve(ctx, interval, func() bool { return true }, check) })
	t.Cleanup(running.Wait)
	return func() {
		cancel()
		running.Wait()
	}
}

func await(t *testing.T, d *Desk, reached func(Report) bool) Report {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		report, err := d.Report(t.Context())
		must(t, err)
		if reached(report) {
			return report
		}
		if time.Now().After(deadline) {
			t.Fatalf("the report stays %+v", report)
		}
	}
}

func request(t *testing.T, d *Desk, dryRun bool) Report {
	t.Helper()
	report, err := d.Request(t.Context(), dryRun)
	must(t, err)
	return report
}

func finished(r Report) bool { return r.ID > 0 && !r.Running }

func begun(r Report) bool { return r.Rows > 0 }

// endless reports one row, and runs until it is stopped.
func endless(ctx context.Context, _ bool, report func(Tally)) error {
	report(Tally{Rows: 1})
	<-ctx.Done()
	return context.Cause(ctx)
}

func quick(_ context.Context, _ bool, report func(Tally)) error {
	report(Tally{Rows: 2})
	return nil
}

func TestOneNodeRunsAnAuditAndAllSeeItsReport(t *testing.T) {
	d, release := newDesk(t), make(chan struct{})
	var runs atomic.Int32
	for range 3 {
		serve(t, d, 0, func(ctx context.Context, dryRun bool, report func(Tally)) error {
			if runs.Add(1); !dryRun {
				t.Error("a dry run was asked for")
			}
			tally := Tally{Rows: 1}
			for range maxFindings + 1 {
				tally.Add("wrong", like.Pair{User: "ann"})
			}
			report(tally)
			select {
			case <-release:
			case <-ctx.Done():
			}
			return errors.New("the store is down")
		})
	}
	request(t, d, true)
	await(t, d, begun)
	if again := request(t, d, false); again.ID != 1 || !again.DryRun {
		t.Errorf("a second request gave %+v", again)
	}
	close(release)
	r := await(t, d, finished)
	if runs.Load() != 1 || r.Differences != maxFindings+1 || len(r.Findings) != maxFindings || r.Error != "the store is down" || r.FinishedAt.IsZero() {
		t.Errorf("%d runs gave %+v", runs.Load(), r)
	}
}

func TestScheduleRunsAuditsOnceTheyAreDue(t *testing.T) {
	d := newDesk(t)
	serve(t, d, time.Millisecond, quick)
	if r := await(t, d, func(r Report) bool { return r.ID >= 2 }); r.DryRun {
		t.Errorf("got %+v", r)
	}
}

func TestScheduleCountsFromTheLastRealAudit(t *testing.T) {
	var s state
	if s.claim("a", time.Hour); s.Report.Running {
		t.Error("a new installation began with an audit")
	}
	s.Last = now().Add(-2 * time.Hour)
	if s.claim("a", 0); s.Report.Running {
		t.Error("an audit began with the schedule off")
	}
	s.request(true)
	s.finish(nil, false)
	if s.claim("a", time.Hour); !s.Report.Running {
		t.Error("a dry run put off the audit")
	}
	s.finish(nil, false)
	if s.claim("a", time.Hour); s.Report.Running {
		t.Error("an audit began right after another")
	}
}

func TestReportAlwaysListsItsFindingsEvenIfThereAreNone(t *testing.T) {
	d := newDesk(t)
	serve(t, d, 0, quick)
	if request(t, d, false).Findings == nil || await(t, d, finished).Findings == nil {
		t.Error("findings would be null in JSON")
	}
}

func TestAuditOfANodeThatStopsIsTakenUp(t *testing.T) {
	d := newDesk(t)
	stop := serve(t, d, 0, endless)
	request(t, d, false)
	await(t, d, begun)
	stop()
	serve(t, d, 0, quick)
	if r := await(t, d, finished); r.ID != 1 || r.Rows != 2 || r.Error != "" {
		t.Errorf("got %+v", r)
	}
}

func TestAuditOfASilentNodeIsTakenOver(t *testing.T) {
	d := newDesk(t)
	_, err := d.edit(t.Context(), func(s *state) bool {
		s.request(false)
		s.Owner, s.Beat = "killed", now().Add(-abandoned)
		return true
	})
	must(t, err)
	serve(t, d, 0, quick)
	if r := await(t, d, finished); r.ID != 1 || r.Rows != 2 {
		t.Errorf("got %+v", r)
	}
}

func TestNodeThatWasTakenOverStopsAndLeavesTheReportAlone(t *testing.T) {
	d, ended := newDesk(t), make(chan error, 1)
	stop := serve(t, d, 0, func(ctx context.Context, dryRun bool, report func(Tally)) error {
		ended <- endless(ctx, dryRun, report)
		return nil
	})
	request(t, d, false)
	await(t, d, begun)
	_, err := d.edit(t.Context(), func(s *state) bool {
		s.Owner, s.Beat, s.Report.Rows = "another", now().Add(time.Hour), 7
		return true
	})
	must(t, err)
	cause := <-ended
	stop()
	if r := await(t, d, begun); !errors.Is(cause, errTakenOver) || !r.Running || r.Rows != 7 {
		t.Errorf("it ended with %v, and left %+v", cause, r)
	}
}
