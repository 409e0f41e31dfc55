package pebble

import (
	"context"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/kudos-kv/kudos/pkg/store"
)

// crashing is a store whose machine loses power, and all unsynced data, after swaps: after each
// of its first ones, and then ever more rarely.
type crashing struct {
	t     *testing.T
	mu    sync.RWMutex
	disk  *vfs.MemFS
	store *Store
	swaps int
	next  int
}

func (c *crashing) Swap(ctx context.Context, changes []store.Change) []store.Outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	outcomes := c.store.Swap(ctx, changes)
	if c.swaps++; c.swaps > c.next {
		c.next = c.swaps + c.swaps/8
		c.disk = c.disk.CrashClone(vfs.CrashCloneCfg{})
		if err := c.store.Close(); err != nil {
			c.t.Error(err)
		}
		c.store = open(c.t, Config{FS: c.disk})
	}
	return outcomes
}

func (c *crashing) Read(ctx context.Context, queries []store.Query) []store.Row {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.store.Read(ctx, queries)
}

func (c *crashing) Range(ctx context.Context, spans []store.Span) []store.Run {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.store.Range(ctx, spans)
}

func (c *crashing) Keys(ctx context.Context, after string, limit int) ([]string, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.store.Keys(ctx, after, limit)
}

func (c *crashing) Close() error { return c.store.Close() }
