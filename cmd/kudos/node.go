package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/kudos-kv/kudos/pkg/apply"
	"github.com/kudos-kv/kudos/pkg/audit"
	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/hot"
	"github.com/kudos-kv/kudos/pkg/cache/memory"
	"github.com/kudos-kv/kudos/pkg/cache/redis"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/service"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/retryqueue"
)

const (
	startPatience = time.Minute      // for an election, or another node's set-up
	settleWait    = 10 * time.Minute // of an audit, for the writes before it
)

// A node is all the parts of one running server.
type node struct {
	service.Service
	flags   *serveCommand
	conn    *journal.Conn
	board   *journal.Board
	storeID string
	undo    teardown
}

// openNode sets up everything but the appliers and the listener. Close it with undo.run.
func openNode(ctx context.Context, flags *serveCommand) (n *node, err error) {
	n = &node{flags: flags}
	n.Kinds, n.Spaces, n.Metrics = flags.Kinds, flags.Spaces, metrics.New()
	backend, conn, err := flags.open(ctx, &n.undo)
	if err == nil {
		n.conn, n.Table = conn, rows.New(backend, n.Metrics)
		err = n.insist(ctx, n.openStreams, n.openCaches)
	}
	if err != nil {
		return nil, errors.Join(err, n.undo.run())
	}
	n.Audits = audit.NewDesk(n.board)
	n.Store = n.Table.Monitor(n.Log.Identity().Log, func() uint64 { return max(n.Log.Seen().Last, n.Log.Settled()) })
	n.background(n.Store.Run)
	return n, nil
}

// insist runs each step of start-up, again if it failed for a reason that passes.
func (n *node) insist(ctx context.Context, steps ...func(context.Context, *teardown) error) error {
	for _, step := range steps {
		_, err := backoff.Retry(ctx, func() (struct{}, error) {
			var undo teardown
			err := step(ctx, &undo)
			if err == nil {
				n.undo = append(n.undo, undo...)
			} else if err = errors.Join(err, undo.run()); !passes(err) {
				err = backoff.Permanent(err)
			}
			return struct{}{}, err
		}, backoff.WithBackOff(backoff.NewConstantBackOff(250*time.Millisecond)), backoff.WithMaxElapsedTime(startPatience))
		if err != nil {
			return err
		}
	}
	return nil
}

func passes(err error) bool {
	const noLeader, noPeers, streamOffline, consumerOffline = 10008, 10005, 10118, 10119
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		code := refusal.ErrorCode
		return code == noLeader || code == noPeers || code == streamOffline || code == consumerOffline
	}
	for _, passing := range []error{
		errRaced, store.ErrUnavailable, context.DeadlineExceeded,
		nats.ErrTimeout, nats.ErrNoResponders, nats.ErrReconnectBufExceeded, jetstream.ErrNoStreamResponse,
	} {
		if errors.Is(err, passing) {
			return true
		}
	}
	return false
}

// openStreams creates the log last, so that wherever a log exists, a missing queue is a loss.
func (n *node) openStreams(ctx context.Context, undo *teardown) (err error) {
	flags := n.flags
	var create *journal.Creation
	if create, n.storeID, err = planPairing(ctx, n.Table, n.conn, flags.ReplaceLog); err != nil {
		return err
	}
	n.Retries, err = retryqueue.Open(ctx, n.conn.JS, retryqueue.Config{
		Name: "KUDOS", Replicas: n.conn.Replicas, MaxAttempts: flags.RetryAttempts, MustExist: create == nil,
	})
	if err == nil {
		n.Sweeps, err = journal.OpenSweeps(ctx, n.conn, create != nil)
	}
	if errors.Is(err, retryqueue.ErrMissing) || errors.Is(err, journal.ErrMissing) {
		err = fmt.Errorf("%w; bring it back, or if it is lost, start once with --replace-log and run `kudos audit`", err)
	}
	if err != nil {
		return err
	}
	if n.Feed, err = journal.OpenFeed(ctx, n.conn, flags.ChangesMaxAge, int64(flags.ChangesMaxBytes)); err != nil {
		return err
	}
	if n.board, err = journal.OpenBoard(ctx, n.conn); err != nil {
		return err
	}
	n.Log, err = journal.Open(ctx, n.conn, journal.Config{
		MaxBytes: int64(flags.LogMaxBytes), Create: create, Room: flags.room(1), Parked: n.Retries.Counts, Metrics: n.Metrics,
	})
	if err != nil {
		return err
	}
	undo.addFunc(n.Log.Close)
	return completePairing(ctx, n.Table, n.Log.Identity(), flags.ReplaceLog)
}

// openCaches stacks the tiers: hot over read-through over Redis or memory.
func (n *node) openCaches(ctx context.Context, undo *teardown) (err error) {
	shared := n.flags.Redis != ""
	if shared {
		tier, err := redis.Open(ctx, redis.Config{
			URL: n.flags.Redis, CAFile: n.flags.RedisCA, StoreID: n.storeID, Board: n.board, Log: n.Log, Lag: n.Log.Lag, Metrics: n.Metrics,
		})
		if err != nil {
			return err
		}
		undo.add(tier.Close)
		n.Tier = tier
	} else {
		// What an earlier run left in Redis is about to fall behind.
		if err := redis.Retire(ctx, n.board); err != nil {
			return err
		}
		n.Tier = memory.New(n.Log, n.Log.Identity().Last, memory.UsualBytes)
	}
	n.Log.OnCommit(n.Tier.Record)
	n.Through = cache.NewThrough(n.Tier, shared, n.Table, n.Metrics)
	n.Hot, err = hot.New(ctx, hot.Config{
		Source: n.Through, Direct: !shared, Log: n.Log, Board: n.board, NATS: n.conn.NATS, Subject: "kudos.hot", Metrics: n.Metrics, Logger: slog.Default(),
	})
	if err == nil {
		undo.addFunc(n.Hot.Close)
	}
	return err
}

// startAppliers starts all that writes to the store.
func (n *node) startAppliers() {
	applier := apply.New(apply.Config{
		Table: n.Table, Cache: n.Tier, Metrics: n.Metrics,
		Publish: n.Feed.Publish, Park: n.Retries.Park, QueueSweep: n.Sweeps.Add, Probe: n.Store.Probe,
	})
	auditor := &apply.Auditor{Applier: applier, Settle: n.settle, Sweeps: n.Sweeps.Len, Grace: n.flags.EraseGrace}
	ready := n.Store.Healthy
	n.background(
		func(ctx context.Context) { n.Log.Consume(ctx, ready, applier.Handle) },
		func(ctx context.Context) { n.Retries.Run(ctx, applier.Retry, ready) },
		func(ctx context.Context) { n.Sweeps.Consume(ctx, ready, applier.Sweep) },
		func(ctx context.Context) { n.Audits.Serve(ctx, n.flags.AuditEvery, ready, auditor.Audit) },
	)
}

func (n *node) settle(ctx context.Context) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, settleWait)
	defer cancel()
	err := n.Log.AwaitSettled(ctx)
	return n.Log.Settled(), err
}

// background runs tasks until the node is closed.
func (n *node) background(tasks ...func(context.Context)) {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	for _, task := range tasks {
		running.Go(func() { task(ctx) })
	}
	n.undo.addFunc(running.Wait)
	n.undo.addFunc(stop)
}
