package stack

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// PortArg stands for the server's port in an argument of StartRedis. For TLS only, pass
// "--port", "0", "--tls-port", PortArg.
const PortArg = "{port}"

// Redis is a Redis server or a Sentinel.
type Redis struct {
	*Process
	Port int
	Addr string
	URL  string // redis://Addr, for --redis
}

// StartRedis starts redis-server, with more arguments if given, such as "--requirepass", "x" or
// "--cluster-enabled", "yes". It takes no snapshots unasked, but loads one that SAVE left in dir.
func StartRedis(ctx context.Context, dir string, args ...string) (*Redis, error) {
	busPort, err := FreePort()
	if err != nil {
		return nil, err
	}
	own := []string{"--save", "", "--cluster-port", strconv.Itoa(busPort)}
	return startRedis(ctx, dir, "Ready to accept connections", own, args)
}

// StartSentinel starts a Sentinel with these lines of configuration, such as
// "sentinel monitor main 127.0.0.1 6379 1".
func StartSentinel(ctx context.Context, dir string, lines ...string) (*Redis, error) {
	config := filepath.Join(dir, "sentinel.conf")
	if err := writeFile(config, strings.Join(lines, "\n")+"\n"); err != nil {
		return nil, err
	}
	return startRedis(ctx, dir, "Sentinel ID is", []string{config, "--sentinel"}, nil)
}

func startRedis(ctx context.Context, dir, ready string, first, last []string) (*Redis, error) {
	server, err := Find("redis-server", "apt-get install redis-server")
	if err != nil {
		return nil, err
	}
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	argv := slices.Concat([]string{server}, first, []string{"--bind", loopback, "--port", PortArg, "--dir", dir}, last)
	for i, arg := range argv {
		argv[i] = strings.ReplaceAll(arg, PortArg, strconv.Itoa(port))
	}
	r := &Redis{
		Process: &Process{Dir: dir, name: "redis", argv: argv, ready: ready},
		Port:    port, Addr: address(port), URL: "redis://" + address(port),
	}
	if err := r.Restart(ctx); err != nil {
		return nil, err
	}
	return r, nil
}
