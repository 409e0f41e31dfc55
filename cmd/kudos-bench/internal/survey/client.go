package survey

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
)

func only[T any](_ T, err error) error { return err }

// clientCalls times each call from one goroutine. The walks and streams are made of these, or are
// what the commands of the bulk section use.
func (s *surveyor) clientCalls(ctx context.Context) (rows [][]string, failures error) {
	c, random, spare := s.client, rand.New(rand.NewPCG(1, 3)), s.Name("spare", 0)
	item := func() string { return string(s.Item(nil, random)) }
	user := func() string { return string(s.User(nil, random)) }
	many := func(n int, id func() string) (ids []string) {
		for range n {
			ids = append(ids, id())
		}
		return ids
	}
	send := func() error {
		var events []client.Event
		for _, id := range many(10, item) {
			events = append(events, client.Event{Space: space, Item: id, User: user()})
		}
		return only(c.Send(ctx, events, client.Live, false))
	}
	rows = [][]string{{"Client call", "Per second", "p50", "p99"}}
	for _, call := range []struct {
		name string
		do   func() error
	}{
		{"Like", func() error { return only(c.Like(ctx, space, item(), user())) }},
		{"Unlike", func() error { return only(c.Unlike(ctx, space, item(), user())) }},
		{"ReactAndWait", func() error { return only(c.ReactAndWait(ctx, space, item(), user(), "")) }},
		{"UnlikeAndWait", func() error { return only(c.UnlikeAndWait(ctx, space, item(), user())) }},
		{"Send, 10", send},
		{"Item", func() error { return only(c.Item(ctx, space, item(), user())) }},
		{"Items, 20", func() error { return only(c.Items(ctx, space, many(20, item), user())) }},
		{"LikersPage", func() error { return only(c.LikersPage(ctx, space, item(), client.ListQuery{})) }},
		{"LikersAmong, 20", func() error { return only(c.LikersAmong(ctx, space, item(), many(friends, user))) }},
		{"LikesPage", func() error { return only(c.LikesPage(ctx, space, user(), client.ListQuery{})) }},
		{"User", func() error { return only(c.User(ctx, user())) }},
		{"ChangesPage", func() error { return only(c.ChangesPage(ctx, client.ChangesQuery{})) }},
		{"EraseUser", func() error { return only(c.EraseUser(ctx, spare)) }},
		{"EraseItem", func() error { return only(c.EraseItem(ctx, space, spare)) }},
		{"Status", func() error { return only(c.Status(ctx)) }},
		{"HotKeys", func() error { return only(c.HotKeys(ctx)) }},
		{"Pin and Evict", func() error { return errors.Join(c.Pin(ctx, space, spare), c.Evict(ctx, space, spare)) }},
		{"FailuresPage", func() error { return only(c.FailuresPage(ctx, client.FailureFilter{}, "", 0)) }},
		{"ReplayFailures", func() error { return only(c.ReplayFailures(ctx, client.Replay{})) }},
		{"LatestAudit", func() error { return only(c.LatestAudit(ctx)) }},
		{"Info", func() error { return only(c.Info(ctx)) }},
		{"Ready", func() error { return c.Ready(ctx) }},
	} {
		got, err := repeat(s.Step/2, call.do)
		rows, failures = append(rows, line(call.name, figures(got))), errors.Join(failures, blame(call.name, err, rig.Drain(ctx, c)))
	}
	return rows, failures
}

// repeat times a call again and again, until the time is up or the call fails.
func repeat(limit time.Duration, call func() error) (got *load.Result, err error) {
	for got = new(load.Result); got.Elapsed < limit && err == nil; got.Served++ {
		began := time.Now()
		err = call()
		got.Latency.Add(time.Since(began))
		got.Elapsed += time.Since(began)
	}
	return got, err
}
