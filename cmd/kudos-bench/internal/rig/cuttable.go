package rig

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/pkg/stack"
)

// hiddenHost is a second loopback address. Clients learn a region server's name and port from HBase
// itself, so the link takes that port on 127.0.0.1, and the server listens on the same one here.
const hiddenHost = "127.0.0.2"

func (r *Rig) startCuttableBackends(ctx context.Context, dir string) error {
	regionPort, err := stack.FreePort()
	if err != nil {
		return err
	}
	closedPort, err := stack.FreePort()
	if err != nil {
		return err
	}
	if r.ToHBase, err = r.link(regionPort, net.JoinHostPort(hiddenHost, fmt.Sprint(regionPort))); err != nil {
		return err
	}
	b := &stack.Backends{Table: "kudos"}
	r.Backends = b
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		b.HBase, err = stack.StartHBase(ctx, filepath.Join(dir, "hbase"), stack.HBaseOptions{Quick: true, Site: map[string]string{
			"hbase.regionserver.ipc.address": hiddenHost, "hbase.regionserver.port": fmt.Sprint(regionPort),
		}})
		return err
	})
	group.Go(func() (err error) {
		b.Redis, err = stack.StartRedis(ctx, filepath.Join(dir, "redis"))
		return err
	})
	group.Go(func() (err error) {
		// Servers that told clients their own addresses would lead them around the links.
		b.NATS, err = stack.StartNATS(ctx, filepath.Join(dir, "nats"), stack.NATSOptions{
			Nodes: stack.ClusterSize, Config: fmt.Sprintf(`client_advertise: "127.0.0.1:%d"`, closedPort),
		})
		return err
	})
	return group.Wait()
}

// throughLinks gives a node links of its own, and returns the backends as the node should see them.
func (r *Rig) throughLinks(node *Node) (_ *stack.Backends, err error) {
	if node.ToRedis, err = r.LinkTo(r.Backends.Redis.Addr); err != nil {
		return nil, err
	}
	var urls []string
	for _, server := range r.Backends.NATS.Nodes {
		link, err := r.LinkTo(server.Addr)
		if err != nil {
			return nil, err
		}
		node.ToNATS, urls = append(node.ToNATS, link), append(urls, "nats://"+link.Addr)
	}
	seen := *r.Backends
	seen.Redis, seen.NATS = &stack.Redis{URL: "redis://" + node.ToRedis.Addr}, &stack.NATS{URL: strings.Join(urls, ",")}
	return &seen, nil
}

// LinkTo returns a link to an address, which lasts until Stop.
func (r *Rig) LinkTo(address string) (*Link, error) { return r.link(0, address) }

func (r *Rig) link(port int, address string) (*Link, error) {
	link, err := newLink(port, address)
	if err == nil {
		r.links = append(r.links, link)
	}
	return link, err
}
