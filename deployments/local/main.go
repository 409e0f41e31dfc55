// Command local runs the production stack on loopback: HBase, Redis, a NATS cluster of three and
// two Kudos nodes. Ctrl-C stops them all, and the next run finds their data again.
//
//	go run ./deployments/local [flags] [-- flags of kudos serve]
//
// It needs Java 17, redis-server and, the first time, Maven.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"text/tabwriter"

	"github.com/gofrs/flock"

	"github.com/kudos-kv/kudos/pkg/stack"
)

const nodeCount = 2

type options struct {
	data    string
	port    int
	serve   []string
	prepare bool
}

func main() {
	var o options
	flag.StringVar(&o.data, "data", filepath.Join("kudos-data", "local"), "`folder` for every server's data and log")
	flag.IntVar(&o.port, "port", 8080, "`port` of the first Kudos node; the second takes the next; 0 picks free ones")
	flag.BoolVar(&o.prepare, "prepare", false, "only download HBase and build NATS, which tests also use")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: go run ./deployments/local [flags] [-- flags of kudos serve]")
		flag.PrintDefaults()
	}
	flag.Parse()
	o.serve = flag.Args()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // so that a second Ctrl-C does not wait
	if err := run(ctx, o, os.Stdout); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "local:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options, out io.Writer) (err error) {
	if o.prepare {
		return prepare(ctx)
	}
	unlock, err := lockFolder(o.data)
	if err != nil {
		return err
	}
	defer unlock()

	fmt.Fprintln(os.Stderr, "Building Kudos and starting HBase, Redis and NATS. The first run also downloads HBase.")
	binary, err := stack.BuildKudos(ctx)
	if err != nil {
		return err
	}
	backends, err := stack.StartBackends(ctx, o.data)
	if err != nil {
		return err
	}
	var nodes []*stack.Kudos
	defer func() {
		fmt.Fprintln(os.Stderr, "Stopping.")
		for _, node := range nodes {
			err = errors.Join(err, node.Stop())
		}
		backends.Stop()
	}()
	for i := range nodeCount {
		flags := backends.Flags(o.serve...)
		if o.port != 0 {
			flags = append(flags, "--listen", fmt.Sprint("127.0.0.1:", o.port+i))
		}
		node, err := stack.StartKudos(ctx, binary, filepath.Join(o.data, fmt.Sprint("kudos", i+1)), flags...)
		if err != nil {
			return err
		}
		nodes = append(nodes, node)
	}
	if err := describe(out, backends, nodes); err != nil {
		return err
	}
	<-ctx.Done()
	return nil
}

func prepare(ctx context.Context) error {
	if _, err := stack.FetchHBase(ctx); err != nil {
		return err
	}
	_, err := stack.BuildNATS(ctx)
	return err
}

// lockFolder keeps a second HBase off the same files, which HBase itself would not notice.
func lockFolder(dir string) (unlock func(), err error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "local.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process; stop it or choose another -data", dir)
	}
	return func() { _ = lock.Unlock() }, nil
}

func describe(out io.Writer, backends *stack.Backends, nodes []*stack.Kudos) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(name, address string, p *stack.Process) {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", name, address, p.PID(), p.LogPath())
	}
	fmt.Fprintln(table, "SERVER\tADDRESS\tPID\tLOG")
	for _, node := range nodes {
		row("Kudos", node.URL, node.Process)
	}
	row("HBase", backends.HBase.Addr, backends.HBase.Process)
	row("Redis", backends.Redis.URL, backends.Redis.Process)
	for _, node := range backends.NATS.Nodes {
		row("NATS", node.URL, node.Process)
	}
	const item = "/v1/spaces/posts/items/42"
	fmt.Fprintf(table, "\nLike on one node, and read on the other:\n  curl -X PUT %s%s/likes/ann\n  curl '%s%s?viewer=ann'\n",
		nodes[0].URL, item, nodes[1].URL, item)
	fmt.Fprintln(table, "Ctrl-C stops them all.")
	return table.Flush()
}
