package acceptance

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"
)

// A crowd is load: new users who like a few items and read them, through whatever befalls the nodes.
type crowd struct {
	w     *world
	stops []func()

	mu          sync.Mutex
	sent, acked likes
}

func (w *world) startCrowd() *crowd {
	c := &crowd{w: w, sent: likes{}, acked: likes{}}
	for i := range 4 {
		c.stops = append(c.stops, w.meanwhile(5*time.Millisecond, func(ctx context.Context) { c.step(ctx, i) }))
	}
	c.progress()
	return c
}

func (c *crowd) step(ctx context.Context, worker int) {
	c.mu.Lock()
	p := pair{fmt.Sprint("busy", len(c.sent)%5), fmt.Sprint("crowd", len(c.sent))}
	c.sent[p] = "like"
	c.mu.Unlock()
	if _, err := c.w.either(worker).Like(ctx, c.w.space, p.item, p.user); err != nil {
		return // stop sends it again
	}
	c.mu.Lock()
	c.acked[p] = "like"
	c.mu.Unlock()
	if got, err := c.w.either(worker+1).Item(ctx, c.w.space, p.item, p.user); err == nil && !got.Stale && (!got.Liked || got.Count < 1) {
		c.w.Errorf("%s liked an item, and then saw %+v", p.user, got)
	}
}

// acknowledged returns the likes that have been acknowledged so far.
func (c *crowd) acknowledged() likes {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.acked)
}

// progress waits until more likes have been acknowledged.
func (c *crowd) progress() {
	c.w.Helper()
	before := len(c.acknowledged())
	c.w.eventually("the crowd's likes", func() bool { return len(c.acknowledged()) >= before+40 })
}

// stop ends the load, sends again what was not acknowledged, and returns all of the crowd's likes.
func (c *crowd) stop() likes {
	c.w.Helper()
	for _, stop := range c.stops {
		stop()
	}
	for p := range c.sent {
		if c.acked[p] == none {
			c.w.like(p.item, p.user)
		}
	}
	return c.sent
}
