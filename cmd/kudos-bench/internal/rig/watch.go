package rig

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	drainLimit = 30 * time.Minute // ten million likes on a slow disk
	drainPoll  = 20 * time.Millisecond
)

// Until repeats try until it succeeds. If the limit passes first, it returns the last failure.
func Until(ctx context.Context, limit, pause time.Duration, try func() error) error {
	for deadline := time.Now().Add(limit); ; {
		err := try()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
	}
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Drain waits until every acknowledged write is in the store.
func Drain(ctx context.Context, c *client.Client) error {
	var fatal error
	err := Until(ctx, drainLimit, drainPoll, func() error {
		var status client.Status
		if status, fatal = c.Status(ctx); fatal != nil || status.Settled() {
			return nil
		}
		return fmt.Errorf("the backlog does not clear: %+v", status)
	})
	if fatal != nil {
		return fmt.Errorf("wait for the backlog: %w", fatal)
	}
	return err
}

// Audit runs a dry audit to its end.
func Audit(ctx context.Context, c *client.Client) (client.Audit, error) {
	started, err := c.StartAudit(ctx, true)
	if err != nil {
		return started, err
	}
	return c.AwaitAudit(ctx, started.ID)
}

// Metric adds up the samples whose name and labels start with one of the prefixes.
func Metric(ctx context.Context, c *client.Client, prefixes ...string) (sum float64, err error) {
	text, err := c.Metrics(ctx)
	for line := range strings.Lines(string(text)) {
		for _, prefix := range prefixes {
			if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
				value, _ := strconv.ParseFloat(fields[len(fields)-1], 64)
				sum += value
			}
		}
	}
	return sum, err
}

// Redis sends one command to the rig's Redis, and returns the reply as text.
func (r *Rig) Redis(ctx context.Context, command ...any) (string, error) {
	c := redis.NewClient(&redis.Options{Addr: r.Backends.Redis.Addr, ReadTimeout: time.Minute})
	defer c.Close()
	return c.Do(ctx, command...).Text()
}

// ForgetSnapshot makes Redis start empty from now on, whatever SAVE has written.
func (r *Rig) ForgetSnapshot() { _ = os.Remove(filepath.Join(r.Backends.Redis.Dir, "dump.rdb")) }
