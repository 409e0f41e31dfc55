package faults

import (
	"math"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	hangLimit    = 20 * time.Second // twice the longest that Kudos means to take
	maxNodeCalls = 128              // open at once; so a silent node does not take all the clients
)

// A node is a Kudos node as its clients see it.
type node struct {
	*rig.Node
	index     int
	transport *http.Transport
	calls     chan struct{} // one for each open call

	// Clients use front only when it is to be cut. It accepts connections even for a dead node,
	// which would turn every refused write into an unknown one, and those excuse too much.
	front    *rig.Link
	viaFront atomic.Bool

	silentUntil atomic.Int64 // in Unix nanoseconds; calls begun before then may hang
}

func newNode(index int, started *rig.Node, front *rig.Link) *node {
	return &node{
		Node: started, index: index, front: front, calls: make(chan struct{}, maxNodeCalls),
		transport: &http.Transport{MaxIdleConnsPerHost: maxNodeCalls, IdleConnTimeout: 10 * time.Second},
	}
}

// client returns a client that never retries and, being new, shares its request with no other call.
func (n *node) client() *client.Client {
	url := n.URL
	if n.viaFront.Load() {
		url = "http://" + n.front.Addr
	}
	c, err := client.New(url, client.WithTransport(n.transport), client.WithAttempts(1), client.WithTimeout(hangLimit))
	if err != nil {
		panic(err) // the URL is a listener's own
	}
	return c
}

// silence excuses the node from answering, until the function that it returns is called.
func (n *node) silence() (end func()) {
	n.silentUntil.Store(math.MaxInt64)
	return func() { n.silentUntil.Store(time.Now().UnixNano()) }
}
