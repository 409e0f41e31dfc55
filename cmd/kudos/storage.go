package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"

	"github.com/kudos-kv/kudos/hbase"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store"
	"github.com/kudos-kv/kudos/pkg/store/pebble"
)

// diskReserve is the free space below which the embedded log takes no more. The store goes on to
// half of it, and the rest is for compactions, so that neither ever meets a failed write.
const diskReserve = 256 << 20

// storageFlags say where the data lives. Each backend that is left out is embedded.
type storageFlags struct {
	Data        string   `default:"./kudos-data" placeholder:"DIR" help:"Folder of the embedded log and store."`
	HBase       string   `name:"hbase" placeholder:"ZK:PORT,…" help:"Keep rows in HBase, found through these ZooKeeper servers."`
	HBaseTable  string   `name:"hbase-table" default:"kudos" help:"The HBase table, which is created if need be."`
	Redis       string   `placeholder:"URL" help:"Cache in Redis: a single server, Sentinel or Cluster."`
	RedisCA     string   `name:"redis-ca" placeholder:"FILE" help:"Certificates to trust for Redis."`
	NATS        string   `name:"nats" placeholder:"URL,…" help:"Keep the log in NATS JetStream. Needs --hbase and --redis."`
	NATSCreds   string   `name:"nats-creds" placeholder:"FILE" help:"Credentials for NATS."`
	NATSCA      string   `name:"nats-ca" placeholder:"FILE" help:"Certificates to trust for NATS."`
	NATSCert    string   `name:"nats-cert" placeholder:"FILE" help:"Client certificate for NATS."`
	NATSKey     string   `name:"nats-key" placeholder:"FILE" help:"Key of the client certificate."`
	NATSMonitor []string `name:"nats-monitor" placeholder:"URL" help:"The NATS servers' monitoring addresses, to check that they fsync."`
}

func (f *storageFlags) check() error {
	if f.NATS != "" && (f.HBase == "" || f.Redis == "") {
		return usagef("--nats needs --hbase and --redis, since nodes that share a log must share the store and the cache")
	}
	if (f.NATSCert == "") != (f.NATSKey == "") {
		return usagef("--nats-cert and --nats-key go together")
	}
	return nil
}

// A teardown undoes, in reverse, what has been set up.
type teardown []func() error

func (t *teardown) add(undo func() error) { *t = append(*t, undo) }

func (t *teardown) addFunc(undo func()) {
	t.add(func() error {
		undo()
		return nil
	})
}

func (t *teardown) run() (err error) {
	for _, undo := range slices.Backward(*t) {
		err = errors.Join(err, undo())
	}
	*t = nil
	return err
}

// open opens the store and connects to JetStream.
func (f *storageFlags) open(ctx context.Context, undo *teardown) (backend store.Store, conn *journal.Conn, err error) {
	if f.NATS == "" {
		if err := f.lock(undo); err != nil {
			return nil, nil, err
		}
		conn, err = journal.StartEmbedded(filepath.Join(f.Data, "log"))
	} else {
		conn, err = journal.Dial(ctx, journal.Remote{
			URL: f.NATS, Credentials: f.NATSCreds, CA: f.NATSCA, Cert: f.NATSCert, CertKey: f.NATSKey, Monitors: f.NATSMonitor,
		})
	}
	if err != nil {
		return nil, nil, err
	}
	undo.addFunc(conn.Close)
	if f.HBase == "" {
		backend, err = pebble.Open(pebble.Config{Dir: filepath.Join(f.Data, "store"), Room: f.room(0.5), Ranged: rows.TimeFamily})
	} else {
		backend, err = hbase.Open(ctx, hbase.Config{Quorum: f.HBase, Table: f.HBaseTable, Logger: slog.Default()})
	}
	if err != nil {
		return nil, nil, err
	}
	undo.add(backend.Close)
	return backend, conn, nil
}

func (f *storageFlags) lock(undo *teardown) error {
	if err := os.MkdirAll(f.Data, 0o700); err != nil {
		return fmt.Errorf("%w; choose another --data", err)
	}
	lock := flock.New(filepath.Join(f.Data, "lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return fmt.Errorf("%w; choose another --data", err)
	}
	if !locked {
		return fmt.Errorf("%s is in use by another process; stop it or choose another --data", f.Data)
	}
	undo.add(lock.Unlock)
	return nil
}

// room returns a check that the data folder's disk has a share of its reserve left. A small disk's
// reserve is a quarter of it.
func (f *storageFlags) room(share float64) func() error {
	if f.NATS != "" {
		return nil
	}
	return func() error {
		usage, err := vfs.Default.GetDiskUsage(f.Data)
		if err == nil && float64(usage.AvailBytes) < share*float64(min(usage.TotalBytes/4, diskReserve)) {
			err = errors.New("the disk of --data is full; free some space")
		}
		return err
	}
}
