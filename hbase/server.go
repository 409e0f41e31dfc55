package hbase

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/tsuna/gohbase/pb"
	"google.golang.org/protobuf/proto"

	"github.com/kudos-kv/kudos/hbase/rpc"
)

// A lane is a kind of call with its own cap, so that a backlog of swaps cannot shut out reads.
type lane int

const (
	reading lane = iota
	swapping
	lanes
)

// maxCalls caps a lane's calls to one server. A region server has 30 handlers by default.
const maxCalls = 16

var errConnecting = errors.New("connecting to HBase")

// A server is one region server. It replaces its connection whenever that breaks, which includes
// an answer coming late. While it is down, calls fail at once and only its pings wait.
type server struct {
	router *router
	addr   string
	slots  [lanes]chan struct{}
	link   atomic.Pointer[link]

	ctx    context.Context
	retire context.CancelFunc
}

// A link is a connection, or the reason that there is none.
type link struct {
	conn *rpc.Conn
	err  error

	joint atomic.Pointer[bool] // whether the server can swap jointly; nil until it has been asked
}

func newServer(r *router, addr string) *server {
	s := &server{router: r, addr: addr}
	s.ctx, s.retire = context.WithCancel(r.ctx)
	for lane := range s.slots {
		s.slots[lane] = make(chan struct{}, maxCalls)
	}
	s.link.Store(&link{err: errConnecting})
	return s
}

func (s *server) run() {
	defer s.link.Store(&link{err: errNoRegion})
	for pause := newPause(); s.ctx.Err() == nil; sleep(s.ctx, pause.NextBackOff()) {
		conn, err := s.connect()
		if err != nil {
			s.markDown(err)
			continue
		}
		pause.Reset()
		s.use(conn)
	}
}

// connect also pings, since a frozen server still accepts connections.
func (s *server) connect() (*rpc.Conn, error) {
	conn, err := s.router.cluster.Dial(s.ctx, s.addr)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Call(s.ctx, "Multi", &pb.MultiRequest{}, &pb.MultiResponse{}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

// use offers a connection to callers until it breaks.
func (s *server) use(conn *rpc.Conn) {
	if old := s.link.Swap(&link{conn: conn}); errors.Is(old.err, errDown) {
		s.router.logger.Info("HBase server is back", "server", s.addr)
	}
	select {
	case <-s.ctx.Done():
		conn.Close()
	case <-conn.Broken():
	}
	if errors.Is(conn.Err(), rpc.ErrSilent) {
		s.markDown(conn.Err())
	} else {
		s.link.Store(&link{err: errConnecting})
	}
}

func (s *server) markDown(cause error) {
	if s.ctx.Err() != nil {
		return
	}
	if old := s.link.Swap(&link{err: fmt.Errorf("%w: %w", errDown, cause)}); !errors.Is(old.err, errDown) {
		s.router.logger.Warn("HBase server is down", "server", s.addr, "cause", cause)
	}
	s.router.doubt() // its regions may turn up elsewhere
}

// call makes one call. A caller that gives up leaves it running, in its slot: the server is still
// working on it, and the watchdog must see it through even if every caller is impatient.
// After an error, response is not the caller's to read.
func (s *server) call(ctx context.Context, lane lane, method string, request, response proto.Message) ([]rpc.Cell, error) {
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	select {
	case s.slots[lane] <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	link := s.link.Load()
	if link.err != nil {
		<-s.slots[lane]
		return nil, link.err
	}
	var cells []rpc.Cell
	done := make(chan error, 1)
	go func() { // ends with the connection at the latest
		var err error
		cells, err = link.conn.Call(context.Background(), method, request, response)
		<-s.slots[lane]
		done <- err
	}()
	select {
	case err := <-done:
		return cells, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// multi returns one reply for each of the request's region actions.
func (s *server) multi(ctx context.Context, lane lane, request *pb.MultiRequest) ([]*pb.RegionActionResult, []rpc.Cell, error) {
	var response pb.MultiResponse
	cells, err := s.call(ctx, lane, "Multi", request, &response)
	if err != nil {
		return nil, nil, err
	}
	if len(response.RegionActionResult) != len(request.RegionAction) {
		return nil, nil, rpc.ErrMalformed
	}
	return response.RegionActionResult, cells, nil
}
