// Package rpc makes single calls to HBase's servers, on gohbase's connections and protobufs.
//
// It leaves out gohbase's top layer, the client that routes and resends. That client hides the
// region map, which batches need; it can tie a region to a dead connection; its back-off has no
// ceiling; and after Close it leaves goroutines that retry for ever or end the process.
package rpc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/sirupsen/logrus"
	"github.com/tsuna/gohbase/hrpc"
	"github.com/tsuna/gohbase/region"
	"google.golang.org/protobuf/proto"
)

func init() {
	// gohbase logs to the global logrus, row keys included. What matters comes back as an error.
	logrus.SetLevel(logrus.FatalLevel)
}

// noReadTimeout turns off gohbase's own, which every new call pushes back. Call has a real one.
const noReadTimeout = 365 * 24 * time.Hour

// ErrSilent means that a server did not answer in time.
var ErrSilent = errors.New("no answer")

// A Conn carries concurrent calls to one server, until its first failure.
type Conn struct {
	client  hrpc.RegionClient
	timeout time.Duration

	once   sync.Once
	closed chan struct{}
	err    error // set before closed is
}

// Dial connects to a region server.
func (c *Cluster) Dial(ctx context.Context, addr string) (*Conn, error) {
	return c.dial(ctx, addr, region.RegionClient)
}

func (c *Cluster) dial(ctx context.Context, addr string, service region.ClientType) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	client := region.NewClient(addr, service, 1, 0, c.user, noReadTimeout, nil)
	if client.Dial(ctx) != nil { // the error says only "client is closed"
		return nil, fmt.Errorf("cannot connect to %s", addr)
	}
	return &Conn{client: client, timeout: c.timeout, closed: make(chan struct{})}, nil
}

// Call sends a request, fills in the response, and returns the cells that came with it.
//
// It is also the watchdog: if the answer is late, or ctx ends, it closes the connection. Nothing
// else frees a write to a frozen server, or shows that a connection has died without a word.
func (c *Conn) Call(ctx context.Context, method string, request, response proto.Message) ([]Cell, error) {
	watchdog := time.AfterFunc(c.timeout, func() {
		c.fail(fmt.Errorf("%w from %s in %s", ErrSilent, c.client.Addr(), c.timeout))
	})
	defer watchdog.Stop()
	defer context.AfterFunc(ctx, func() { c.fail(ctx.Err()) })()

	call := &call{method: method, request: request, response: response, result: make(chan hrpc.RPCResult, 1)}
	c.client.QueueRPC(call)
	switch err := (<-call.result).Error; {
	case err == nil:
		return decodeCells(call.cells)
	case errors.As(err, &region.ServerError{}):
		c.fail(fmt.Errorf("lost the connection to %s", c.client.Addr()))
		return nil, c.err
	default:
		return nil, parseCallError(err)
	}
}

// Broken is closed once the connection is.
func (c *Conn) Broken() <-chan struct{} { return c.closed }

// Err says why the connection broke. Call it only then.
func (c *Conn) Err() error { return c.err }

// Close fails the calls in flight.
func (c *Conn) Close() { c.fail(errors.New("connection closed")) }

func (c *Conn) fail(err error) {
	c.once.Do(func() {
		c.err = err
		close(c.closed)
		c.client.Close()
	})
}

// call is any request, in the shape that gohbase's connection wants.
type call struct {
	hrpc.Call // nil: the methods that only routing uses

	method            string
	request, response proto.Message
	cells             []byte
	result            chan hrpc.RPCResult
}

func (c *call) Name() string                    { return c.method }
func (c *call) ToProto() proto.Message          { return c.request }
func (c *call) NewResponse() proto.Message      { return c.response }
func (c *call) ResultChan() chan hrpc.RPCResult { return c.result }

// Context never ends, so that gohbase always sends a result.
func (c *call) Context() context.Context { return context.Background() }

// DeserializeCellBlocks leaves the work to the caller: it runs on the connection's only reader.
func (c *call) DeserializeCellBlocks(_ proto.Message, block []byte) (uint32, error) {
	c.cells = block
	return uint32(len(block)), nil
}
