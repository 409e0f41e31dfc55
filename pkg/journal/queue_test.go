package journal

import (
	"context"
	"errors"
	"testing"
	"time"
)

func TestASweepThatKeepsFailingHoldsUpNoOther(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	sweeps := must(OpenSweeps(t.Context(), conn, true))(t)
	if err := errors.Join(sweeps.Add(t.Context(), []byte("bad")), sweeps.Add(t.Context(), []byte("good"))); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(within(t, patience))
	defer stop()
	reached := false
	sweeps.Consume(ctx, func() bool { return true }, func(_ context.Context, task []byte) error {
		if string(task) == "bad" {
			return errors.New("the row fails")
		}
		reached = true
		stop()
		return nil
	})
	if !reached {
		t.Error("the second sweep never had a turn")
	}
}

func TestAPullThatIsFilledToTheByteDoesNotWaitForMore(t *testing.T) {
	conn, _ := embedded(t, t.TempDir())
	l := openLog(t, conn, testConfig())
	for range 4 {
		must(l.Append(likes("u", "p")))(t)
	}
	size := must(l.queue.pull(t.Context(), 1, 0))(t)[0].Size()
	ctx := within(t, callTimeout+pullWait-time.Millisecond) // ends just before a pull would give up
	if msgs := must(l.queue.pull(ctx, maxPulled, 2*size))(t); len(msgs) != 2 || ctx.Err() != nil {
		t.Errorf("got %d messages, with %v", len(msgs), ctx.Err())
	}
}
