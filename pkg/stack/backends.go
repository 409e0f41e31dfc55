package stack

import (
	"context"
	"path/filepath"

	"golang.org/x/sync/errgroup"
)

// ClusterSize is the number of NATS nodes in Backends.
const ClusterSize = 3

// Backends are what Kudos runs on in production: HBase, Redis and a NATS cluster.
type Backends struct {
	HBase *HBase
	Redis *Redis
	NATS  *NATS
	Table string // for --hbase-table
}

// StartBackends starts them all, side by side, on the data under dir.
func StartBackends(ctx context.Context, dir string) (*Backends, error) {
	b := &Backends{Table: "kudos"}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		b.HBase, err = StartHBase(ctx, filepath.Join(dir, "hbase"), HBaseOptions{})
		return err
	})
	group.Go(func() (err error) {
		b.Redis, err = StartRedis(ctx, filepath.Join(dir, "redis"))
		return err
	})
	group.Go(func() (err error) {
		b.NATS, err = StartNATS(ctx, filepath.Join(dir, "nats"), NATSOptions{Nodes: ClusterSize})
		return err
	})
	if err := group.Wait(); err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

// Flags returns the flags that make kudos serve use these backends.
func (b *Backends) Flags(more ...string) []string {
	return append([]string{
		"--hbase", b.HBase.Addr, "--hbase-table", b.Table, "--redis", b.Redis.URL, "--nats", b.NATS.URL,
	}, more...)
}

// Stop stops them all. Each survives a crash, so how they exit does not matter.
func (b *Backends) Stop() {
	if b.NATS != nil {
		_ = b.NATS.Stop()
	}
	if b.Redis != nil {
		_ = b.Redis.Stop()
	}
	if b.HBase != nil {
		_ = b.HBase.Stop()
	}
}
