package speed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/designs"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/load"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack"
)

// The contenders that are Kudos.
const (
	kudos = "kudos"
	keyed = "keyed" // with API keys
	named = "named" // by the user, with --server
)

func title(design string, o Options) string {
	own := "Kudos, embedded"
	if o.Full() {
		own = "Kudos, full stack"
	}
	return map[string]string{
		designs.Gin: "Empty Gin handler", designs.Check: "SQL, check then insert", designs.Lock: "SQL, the same under a lock",
		designs.Unique: "SQL, unique key", designs.Redis: "Redis script", kudos: own, keyed: own + ", with keys", named: "Your deployment",
	}[design]
}

// A contender is a running design.
type contender struct {
	Options
	design  string
	target  load.Target
	traffic load.Traffic
	client  *client.Client
	pid     int                         // of its HTTP server
	crash   func(context.Context) error // kills all its processes and restarts them; nil if they are not ours
	undo    []func()
}

func start(ctx context.Context, o Options, design string) (_ *contender, err error) {
	if o.Dir, err = os.MkdirTemp(o.Dir, design); err != nil {
		return nil, err
	}
	c := &contender{Options: o, design: design, traffic: load.Traffic{Space: "posts"}}
	c.undo = append(c.undo, func() { _ = os.RemoveAll(o.Dir) })
	switch design {
	case named:
		// Users span spaces, so ours must not be the deployment's own.
		c.target, c.traffic = load.Target{URL: strings.TrimRight(o.Server, "/"), Key: o.Key}, load.Traffic{Space: o.Space, Prefix: o.Space + "-"}
	case kudos, keyed:
		err = c.startKudos(ctx)
	default:
		err = c.startDesign(ctx)
	}
	if err == nil {
		c.client, err = client.New(c.target.URL, client.WithKey(c.target.Key))
	}
	if err != nil {
		c.stop()
		return nil, err
	}
	return c, nil
}

func (c *contender) stop() {
	for _, undo := range slices.Backward(c.undo) {
		undo()
	}
}

func (c *contender) startKudos(ctx context.Context) error {
	var shape rig.Shape
	if c.design == keyed {
		shape.Flags = []string{"--keys", filepath.Join(c.Dir, "keys")}
		var key strings.Builder
		add := c.Command(ctx, "", "", append([]string{"keys", "add", "bench", "--scope", "admin"}, shape.Flags...)...)
		add.Stdout = &key
		if err := rig.Finish(add); err != nil {
			return err
		}
		c.target.Key = strings.TrimSpace(key.String())
	}
	r, err := rig.Start(ctx, c.Options.Options, shape)
	if err != nil {
		return err
	}
	c.target.URL, c.pid, c.crash, c.undo = r.Nodes[0].URL, r.Nodes[0].PID(), r.Crash, append(c.undo, r.Stop)
	return nil
}

func (c *contender) startDesign(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	database, address, err := c.startDatabase(ctx)
	if err != nil {
		return err
	}
	if database != nil {
		c.undo = append(c.undo, database.Kill)
	}
	server, err := stack.StartKudos(ctx, self, c.Dir, "--design", c.design, "--backend", address)
	if err != nil {
		return err
	}
	c.target.URL, c.pid, c.undo = server.URL, server.PID(), append(c.undo, server.Kill)
	c.crash = func(ctx context.Context) error {
		database.Kill()
		server.Kill()
		return errors.Join(database.Restart(ctx), server.Restart(ctx))
	}
	return nil
}

// startDatabase sets each database to sync a write before it answers, and to do nothing else.
func (c *contender) startDatabase(ctx context.Context) (database *stack.Process, address string, err error) {
	dir := filepath.Join(c.Dir, "database")
	switch c.design {
	case designs.Gin:
		return nil, "", nil
	case designs.Redis:
		redis, err := stack.StartRedis(ctx, dir, "--appendonly", "yes", "--appendfsync", "always")
		if err != nil {
			return nil, "", err
		}
		return redis.Process, redis.Addr, nil
	}
	// A Unix socket is faster than TCP, and its path must be short.
	short, err := os.MkdirTemp("", "sql")
	if err != nil {
		return nil, "", err
	}
	c.undo = append(c.undo, func() { _ = os.RemoveAll(short) })
	socket := filepath.Join(short, "socket")
	maria, err := stack.StartMariaDB(ctx, dir, "--skip-log-bin", "--innodb-buffer-pool-size=2G", "--socket="+socket)
	if err != nil {
		return nil, "", err
	}
	return maria.Process, "root@unix(" + socket + ")/" + stack.MariaDatabase, nil
}

// drain waits until what was acknowledged is applied.
func (c *contender) drain(ctx context.Context) error {
	if c.design != named {
		return rig.Drain(ctx, c.client)
	}
	// A deployment in use may never have an empty backlog. Wait for a write behind ours instead.
	for {
		last := c.traffic.Name("last", 0)
		if outcome, err := c.client.ReactAndWait(ctx, c.traffic.Space, last, last, ""); err != nil || outcome.Applied {
			return err
		}
	}
}
