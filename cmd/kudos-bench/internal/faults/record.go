package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/pkg/client"
)

var errSkipped = errors.New("the node has too many open calls")

// call times one call, and checks that it ends in time, with success, a 503 or a broken connection.
func (r *round) call(ctx context.Context, n *node, via string, do func(*client.Client) error) (history.Op, error) {
	select {
	case n.calls <- struct{}{}:
		defer func() { <-n.calls }()
	default:
		return history.Op{}, errSkipped
	}
	began := time.Now()
	err := do(n.client())
	op := history.Op{Call: began.Sub(r.began), Return: time.Since(r.began), Node: n.index, Via: via}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status != http.StatusServiceUnavailable {
		r.broke(Answers, "%s on node %d: status %d: %v", via, n.index, refusal.Status, err)
	}
	if ctx.Err() == nil && began.UnixNano() > n.silentUntil.Load() {
		took := op.Return - op.Call
		if r.count(tally{slowest: took}); took >= hangLimit {
			r.broke(Answers, "%s on node %d, begun at %.1fs, had no answer in %s", via, n.index, op.Call.Seconds(), hangLimit)
		}
	}
	return op, err
}

func (r *round) count(t tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tally.add(t)
}

// write makes a write, and hands it to record, under the lock, unless it is certain to have no effect.
// It reports whether the write was acknowledged.
func (r *round) write(ctx context.Context, n *node, via string, do func(*client.Client) (uint64, error), record func(history.Op)) bool {
	var version uint64
	op, err := r.call(ctx, n, via, func(c *client.Client) (err error) {
		version, err = do(c)
		return err
	})
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err == nil:
		op.Outcome, op.Version = history.Acknowledged, version
		r.tally.acknowledged++
		record(op)
	case errors.Is(err, client.ErrUnknownOutcome):
		op.Outcome = history.Unknown
		r.tally.unknown++
		record(op)
	case !errors.Is(err, errSkipped):
		r.tally.refused++
	}
	return err == nil
}

func (r *round) writePairs(ctx context.Context, n *node, via string, values map[pair]int, do func(*client.Client) (uint64, error)) {
	r.write(ctx, n, via, do, func(op history.Op) {
		for p, value := range values {
			op.Value = history.Only(value)
			r.pairs[p] = append(r.pairs[p], op)
		}
	})
}

func (r *round) likeViral(ctx context.Context, n *node) bool {
	r.mu.Lock()
	r.strays++
	user := fmt.Sprint(r.prefix, "v", r.strays)
	r.mu.Unlock()
	return r.write(ctx, n, "viral like",
		func(c *client.Client) (uint64, error) { return c.Like(ctx, posts, r.viral, user) },
		func(op history.Op) { r.likers[user] = op.Outcome })
}

func (r *round) eraseDoomed(ctx context.Context, n *node) {
	r.write(ctx, n, "erasure", func(c *client.Client) (uint64, error) { return c.EraseUser(ctx, r.doomed) }, func(op history.Op) {
		if r.erasure = history.None; op.Outcome == history.Unknown {
			r.erasure |= history.Liked
		}
	})
}

// read makes a read, and records what it saw unless it failed.
func (r *round) read(ctx context.Context, n *node, via string, do func(*client.Client, *sight) error) {
	saw := &sight{cast: &r.cast}
	op, err := r.call(ctx, n, via, func(c *client.Client) error { return do(c, saw) })
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case errors.Is(err, errSkipped):
	case err != nil || saw.unknown:
		r.tally.unavailable++
	case saw.stale:
		r.tally.stale++
	default:
		r.tally.fresh++
	}
	if err != nil {
		return
	}
	for _, f := range saw.findings {
		r.findings.addf(f.Promise, "%s on node %d at %.3fs: %s", via, n.index, op.Call.Seconds(), f.Evidence)
	}
	for _, state := range saw.states {
		op.Value, op.Via = state.value, via+state.where
		r.pairs[state.pair] = append(r.pairs[state.pair], op)
	}
}
