package stack

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const natsRequestTimeout = time.Second // a request sent during an election gets no answer at all

// NATS is one JetStream server or a cluster of them, which fsync before they acknowledge.
type NATS struct {
	Nodes []*NATSNode
	URL   string // of every node, for --nats

	connect []nats.Option
}

// A NATSNode is one server of a NATS.
type NATSNode struct {
	*Process
	Name, Addr, URL string
}

// NATSOptions tune a NATS. The zero value is one open server.
type NATSOptions struct {
	Nodes   int
	Config  string        // more of each node's configuration file, such as a tls block
	Connect []nats.Option // what a client then needs to get in
}

// BuildNATS returns the path of nats-server, built at the version in go.mod.
func BuildNATS(ctx context.Context) (string, error) {
	return Build(ctx, "nats-server", "github.com/nats-io/nats-server/v2")
}

// StartNATS starts the servers, and waits until they can hold a stream with a replica on each.
func StartNATS(ctx context.Context, dir string, options NATSOptions) (*NATS, error) {
	binary, err := BuildNATS(ctx)
	if err != nil {
		return nil, err
	}
	size := max(1, options.Nodes)
	ports, err := freePorts(2 * size)
	if err != nil {
		return nil, err
	}
	n := &NATS{connect: options.Connect}
	var urls []string
	for i, port := range ports[:size] {
		node := &NATSNode{Name: fmt.Sprint("n", i+1), Addr: address(port), URL: "nats://" + address(port)}
		home := filepath.Join(dir, node.Name)
		file := filepath.Join(home, "nats.conf")
		config := fmt.Sprintf("server_name: %s\nlisten: %q\njetstream { store_dir: %q, sync_interval: always }\n%s%s\n",
			node.Name, node.Addr, home, natsCluster(ports[size:], i), options.Config)
		node.Process = &Process{
			Dir: home, name: "nats", argv: []string{binary, "-c", file}, ready: "Server is ready",
			prepare: func() error { return writeFile(file, config) },
		}
		n.Nodes, urls = append(n.Nodes, node), append(urls, node.URL)
	}
	n.URL = strings.Join(urls, ",")
	if err := n.Restart(ctx); err != nil {
		n.Kill()
		return nil, err
	}
	return n, nil
}

func natsCluster(routePorts []int, self int) string {
	if len(routePorts) == 1 {
		return ""
	}
	var routes []string
	for _, port := range routePorts {
		routes = append(routes, fmt.Sprintf("%q", "nats://"+address(port)))
	}
	return fmt.Sprintf("cluster { name: kudos, listen: %q, routes: [%s] }\n",
		address(routePorts[self]), strings.Join(routes, ", "))
}

// Restart restarts every node, and waits as StartNATS does.
func (n *NATS) Restart(ctx context.Context) error {
	for _, node := range n.Nodes {
		if err := node.Restart(ctx); err != nil {
			return err
		}
	}
	return n.ask(ctx, "wait for JetStream", func(ctx context.Context, js jetstream.JetStream) error {
		probe := jetstream.StreamConfig{Name: "STACK_PROBE", Replicas: len(n.Nodes), Storage: jetstream.MemoryStorage}
		if _, err := js.CreateStream(ctx, probe); err != nil {
			return err
		}
		return js.DeleteStream(ctx, probe.Name)
	})
}

// Leader waits until a stream has a leader, and returns that node.
func (n *NATS) Leader(ctx context.Context, stream string) (leader *NATSNode, err error) {
	err = n.ask(ctx, "find the leader of "+stream, func(ctx context.Context, js jetstream.JetStream) error {
		s, err := js.Stream(ctx, stream)
		if err != nil {
			return err
		}
		cluster := s.CachedInfo().Cluster
		for _, leader = range n.Nodes {
			if leader.Running() && (len(n.Nodes) == 1 || cluster != nil && cluster.Leader == leader.Name) {
				return nil
			}
		}
		return errors.New("it has none")
	})
	if err != nil {
		return nil, err
	}
	return leader, nil
}

// ask repeats a question until JetStream answers it.
func (n *NATS) ask(ctx context.Context, what string, question func(context.Context, jetstream.JetStream) error) error {
	conn, err := nats.Connect(n.URL, n.connect...)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	defer conn.Close()
	js, err := jetstream.New(conn)
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	err = poll(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, natsRequestTimeout)
		defer cancel()
		return question(ctx, js)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", what, err)
	}
	return nil
}

// Stop stops every node.
func (n *NATS) Stop() (err error) {
	n.each(func(p *Process) { err = errors.Join(err, p.Stop()) })
	return err
}

// Kill kills every node.
func (n *NATS) Kill() { n.each((*Process).Kill) }

// Freeze freezes every node.
func (n *NATS) Freeze() { n.each((*Process).Freeze) }

// Thaw thaws every node.
func (n *NATS) Thaw() { n.each((*Process).Thaw) }

func (n *NATS) each(do func(*Process)) {
	for _, node := range n.Nodes {
		do(node.Process)
	}
}
