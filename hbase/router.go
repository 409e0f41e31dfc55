package hbase

import (
	"context"
	"log/slog"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kudos-kv/kudos/hbase/rpc"
)

// refreshGap spares ZooKeeper and hbase:meta during an outage, when every call asks for a new map.
const refreshGap = 200 * time.Millisecond

// A router keeps a map of the table's regions, and a connection to each of their servers.
// The map may be out of date: a server refuses any row that it does not hold.
type router struct {
	cluster *rpc.Cluster
	table   string
	logger  *slog.Logger

	routes  atomic.Pointer[routes]
	stale   chan struct{}
	servers map[string]*server // only the refreshing goroutine's

	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// A route is a region and its server.
type route struct {
	rpc.Region
	server *server
}

// routes are in key order, and never change.
type routes []route

// find returns the route of a key, or nil.
func (rs routes) find(key string) *route {
	i := sort.Search(len(rs), func(i int) bool { return rs[i].Start > key }) - 1
	if i < 0 || rs[i].Stop != "" && key >= rs[i].Stop {
		return nil
	}
	return &rs[i]
}

func startRouter(cluster *rpc.Cluster, config Config) *router {
	r := &router{
		cluster: cluster, table: config.Table, logger: config.Logger,
		stale: make(chan struct{}, 1), servers: map[string]*server{},
	}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.routes.Store(&routes{})
	r.doubt()
	r.running.Go(r.run)
	return r
}

func (r *router) stop() {
	r.cancel()
	r.running.Wait()
}

// doubt asks for a new map, and does not wait for it.
func (r *router) doubt() {
	select {
	case r.stale <- struct{}{}:
	default:
	}
}

func (r *router) run() {
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-r.stale:
		}
		if !r.refresh() {
			r.doubt()
		}
		sleep(r.ctx, refreshGap)
	}
}

// refresh reports whether it found a whole map. If it finds none, the old one is the best guess.
func (r *router) refresh() bool {
	regions, err := r.cluster.Regions(r.ctx, r.table)
	if err != nil {
		r.logger.Debug("cannot list HBase regions", "cause", err)
		return false
	}
	fresh, inUse := make(routes, len(regions)), map[string]bool{}
	for i, region := range regions {
		if r.servers[region.Server] == nil {
			s := newServer(r, region.Server)
			r.servers[region.Server] = s
			r.running.Go(s.run)
		}
		fresh[i], inUse[region.Server] = route{region, r.servers[region.Server]}, true
	}
	r.routes.Store(&fresh)
	if !rpc.Complete(regions) {
		return false
	}
	for addr, s := range r.servers {
		if !inUse[addr] {
			s.retire()
			delete(r.servers, addr)
		}
	}
	return true
}
