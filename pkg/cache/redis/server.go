package redis

import (
	"context"
	"crypto/tls"
	_ "embed" // for write.lua
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"
	"github.com/redis/go-redis/v9/maintnotifications"
	"golang.org/x/mod/semver"
)

const (
	// oldestRedis is the first version whose SET takes GET.
	oldestRedis = "v6.2"
	// writePatience multiplies the timeout for writes, since a false alarm costs the whole cache.
	writePatience = 3
	// poolSize is far above the lanes and appliers of one node, so no call waits for a connection.
	poolSize = 64
)

//go:embed write.lua
var writeSource string

var (
	writeScript = goredis.NewScript(writeSource)

	errDataLost = errors.New("the server lost its data")
	errUnfit    = errors.New("this Redis cannot be used")
)

// server is Redis in any topology. Each round trip has a deadline of its own.
type server struct {
	client   goredis.UniversalClient
	topology topology
	timeout  time.Duration
}

// connect dials lazily. Before a connection to a master is first used, met is told its run id.
func connect(t *target, met func(runID string)) *server {
	logging.Disable() // go-redis would print to stderr what it also returns
	o := t.options
	o.Protocol = 2 // RESP3 looks for pushed messages around every reply
	o.ContextTimeoutEnabled = true
	o.DialTimeout, o.ReadTimeout, o.WriteTimeout = t.timeout, writePatience*t.timeout, writePatience*t.timeout
	o.DialerRetries, o.MaxRetries = 1, 1 // enough to replace a connection that died while idle
	o.PoolSize = poolSize
	o.DisableIdentity = true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.OnConnect = func(ctx context.Context, conn *goredis.Conn) error {
		info := conn.InfoMap(ctx)
		if info.Item("Replication", "role") == "master" {
			met(info.Item("Server", "run_id"))
		}
		if goredis.IsPermissionError(info.Err()) {
			return nil // a sentinel's user need not have INFO, and a master's is refused by inspect
		}
		return info.Err()
	}
	s := &server{topology: t.topology, timeout: t.timeout}
	if t.topology != cluster {
		s.client = goredis.NewUniversalClient(&o)
		return s
	}
	c := o.Cluster()
	c.MaxRetries = -1 // a cluster client retries by MaxRedirects
	c.DisableRoutingPolicies = true
	s.client = goredis.NewClusterClient(c)
	return s
}

// write runs a batch. After an error any part of it may have landed.
func (s *server) write(b *batch) error {
	for _, r := range b.rounds {
		err := s.run(r, writeScript.EvalSha)
		if goredis.HasErrorPrefix(err, "NOSCRIPT") {
			err = s.run(r, writeScript.Eval)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *server) run(r round, eval func(context.Context, goredis.Scripter, []string, ...any) *goredis.Cmd) error {
	ctx, cancel := context.WithTimeout(context.Background(), writePatience*s.timeout)
	defer cancel()
	pipe := s.client.Pipeline()
	replies := make([]*goredis.Cmd, 0, len(r))
	for _, call := range r {
		replies = append(replies, eval(ctx, pipe, call.keys, call.args...))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return err
	}
	if slices.ContainsFunc(replies, func(reply *goredis.Cmd) bool { return reply.Val() != int64(1) }) {
		return errDataLost
	}
	return nil
}

// plantCanaries readies a keyspace that no node uses yet.
func (s *server) plantCanaries(ctx context.Context, keys keyspace) error {
	_, err := s.eachCanary(ctx, keys, func(pipe goredis.Pipeliner, key string) { pipe.Set(ctx, key, "1", minTTL) })
	return err
}

// feedCanaries renews their TTL, and fails with errDataLost if one is gone.
func (s *server) feedCanaries(ctx context.Context, keys keyspace) error {
	replies, err := s.eachCanary(ctx, keys, func(pipe goredis.Pipeliner, key string) { pipe.Expire(ctx, key, minTTL) })
	if err != nil {
		return err
	}
	for _, reply := range replies {
		if alive, ok := reply.(*goredis.BoolCmd); !ok || !alive.Val() {
			return errDataLost
		}
	}
	return nil
}

func (s *server) eachCanary(ctx context.Context, keys keyspace, add func(goredis.Pipeliner, string)) ([]goredis.Cmder, error) {
	ctx, cancel := context.WithTimeout(ctx, writePatience*s.timeout)
	defer cancel()
	pipe := s.client.Pipeline()
	for shard := range keys.prefixes {
		add(pipe, keys.canary(shard))
	}
	return pipe.Exec(ctx)
}

// A census is what the masters say of themselves.
type census struct {
	runIDs  []string // sorted; a restart or a failover changes them
	evicted uint64
}

func (s *server) inspect(ctx context.Context, keys keyspace) (c census, err error) {
	ctx, cancel := context.WithTimeout(ctx, writePatience*s.timeout)
	defer cancel()
	if spread, ok := s.client.(*goredis.ClusterClient); ok {
		if c, err = s.inspectCluster(ctx, spread, keys); err != nil {
			spread.ReloadState(ctx) // while the tier is down, no redirect would bring news of a failover
		}
		return c, err
	}
	err = s.count(&c, s.client.InfoMap(ctx))
	return c, err
}

// inspectCluster asks only the masters that hold a shard. ForEachMaster would ask a random node for
// the slots each time, and so take the tier down with any frozen replica.
func (s *server) inspectCluster(ctx context.Context, client *goredis.ClusterClient, keys keyspace) (c census, err error) {
	asked := map[*goredis.Client]bool{}
	for shard := range keys.prefixes {
		master, err := client.MasterForKey(ctx, keys.canary(shard))
		if err != nil {
			return c, err
		}
		if asked[master] {
			continue
		}
		asked[master] = true
		if err := s.count(&c, master.InfoMap(ctx)); err != nil {
			return c, err
		}
	}
	slices.Sort(c.runIDs)
	return c, nil
}

// count adds one master to a census.
func (s *server) count(c *census, info *goredis.InfoCmd) error {
	runID, version := info.Item("Server", "run_id"), info.Item("Server", "redis_version")
	switch mode := topology(info.Item("Server", "redis_mode")); {
	case info.Err() != nil:
		return info.Err()
	case (mode == cluster || mode == sentinel) && s.topology == standalone:
		return fmt.Errorf("%w: it runs in %s mode; start the URL with redis+%[2]s://", errUnfit, mode)
	case runID == "":
		return fmt.Errorf("%w: INFO shows no run_id, so a restart would go unnoticed; connect without a proxy", errUnfit)
	case semver.Compare("v"+version, oldestRedis) < 0:
		return fmt.Errorf("%w: it is version %q; upgrade to %s or later", errUnfit, version, oldestRedis)
	case info.Item("Replication", "role") != "master":
		return errors.New("the server is a replica")
	}
	evicted, _ := strconv.ParseUint(info.Item("Stats", "evicted_keys"), 10, 64) // a server that shows none evicts none
	c.runIDs, c.evicted = append(c.runIDs, runID), c.evicted+evicted
	return nil
}

// misconfigured tells an error that needs an operator from one that may pass. It returns the fix.
func misconfigured(err error) error {
	var certificate *tls.CertificateVerificationError
	var notTLS tls.RecordHeaderError
	switch {
	case errors.Is(err, errUnfit):
		return err
	case errors.As(err, &certificate):
		return fmt.Errorf("%w; give the CA that signed it, and a host name that it holds", err)
	case errors.As(err, &notTLS):
		return fmt.Errorf("%w; the server does not speak TLS on this port", err)
	case goredis.IsAuthError(err):
		return fmt.Errorf("%w; check the user and password in the URL", err)
	case goredis.IsPermissionError(err):
		return fmt.Errorf("%w; grant it in the user's ACL", err)
	case errors.Is(err, goredis.Nil):
		return errors.New("the sentinels know no master of that name; check the path of the URL")
	case goredis.HasErrorPrefix(err, "This instance has cluster support disabled"),
		goredis.HasErrorPrefix(err, "unknown command"), goredis.HasErrorPrefix(err, "DB index"):
		return fmt.Errorf("%w; check the scheme and path of the URL", err)
	}
	return nil
}
