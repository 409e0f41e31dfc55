// Package load sends HTTP requests about as cheaply as wrk does: one thread, raw sockets, and no
// allocation per request. On a small machine a costlier generator would starve what it measures.
package load

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/url"
	"runtime"
	"strconv"
	"time"
)

const (
	patience = 30 * time.Second       // without any reply, after which the open requests count as failed
	idleWait = 100 * time.Millisecond // between looks at the context
)

// A Target is a server, and the key that it wants, if any.
type Target struct{ URL, Key string }

// A Request is filled in by a Script. Path and Body come empty, with room to append to.
type Request struct {
	N      int // counts the requests of a run from 0
	Rand   *rand.Rand
	Method string
	Path   []byte
	Body   []byte
}

// A Script makes up the next request.
type Script func(*Request)

// A Plan is one run. It ends after Duration or Requests, whichever is set and comes first.
type Plan struct {
	Target
	Script      Script
	Connections int
	Duration    time.Duration
	Requests    int
	Seed        uint64
	// Cycle makes the random choices repeat after that many requests.
	Cycle int
	// Rate is the arrivals per second; with 0, each reply releases the next request. At a fixed rate
	// latency runs from when a request was due, so a stall is charged to all that it held up.
	Rate float64
	// Served is told the N of each request that succeeded.
	Served func(n int)
}

// A Result is what the replies showed. A reply fails unless it is a 2xx with no unknown item.
type Result struct {
	Served, Failed int
	Elapsed        time.Duration
	Latency        Histogram
	PerSecond      []int  // served in each second of the run
	Failure        string // the first
}

// Rate is the requests served per second.
func (r *Result) Rate() float64 { return float64(r.Served) / r.Elapsed.Seconds() }

func (r *Result) fail(why string) {
	if r.Failed++; r.Failed == 1 {
		r.Failure = why
	}
}

// Run carries out the plan. With an error, the result holds what was served until then.
func Run(ctx context.Context, plan Plan) (*Result, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	g := &generator{Plan: plan, open: map[int]*conn{}, source: rand.NewPCG(plan.Seed, 0)}
	g.request.Rand = rand.New(g.source)
	var err error
	if g.address, err = url.Parse(plan.URL); err != nil {
		return &g.result, err
	}
	if g.poller, err = newPoller(); err != nil {
		return &g.result, err
	}
	defer g.close()
	for range plan.Connections {
		if err := g.connect(ctx); err != nil {
			return &g.result, err
		}
	}
	g.start = time.Now()
	err = g.run(ctx)
	g.result.Elapsed = time.Since(g.start)
	return &g.result, err
}

type generator struct {
	Plan
	address *url.URL
	poller  *poller
	open    map[int]*conn // by descriptor
	idle    []*conn
	source  *rand.PCG
	request Request
	wire    []byte
	sent    int
	start   time.Time
	result  Result
}

func (g *generator) run(ctx context.Context) error {
	wait, heard := idleWait, time.Now()
	if g.Rate > 0 {
		wait = time.Millisecond
	}
	for ctx.Err() == nil {
		more := g.sendDue()
		if len(g.idle) == len(g.open) {
			if heard = time.Now(); !more {
				return nil
			}
		}
		ready, err := g.poller.wait(wait)
		if err != nil {
			return err
		}
		for _, fd := range ready {
			if err := g.receive(ctx, g.open[fd]); err != nil {
				return err
			}
			g.sendDue()
		}
		if len(ready) > 0 {
			heard = time.Now()
		} else if time.Since(heard) > patience {
			return errors.New(g.URL + " has not answered for " + patience.String())
		}
	}
	return ctx.Err()
}

// sendDue sends the requests whose time has come, and reports whether the plan has more.
func (g *generator) sendDue() (more bool) {
	for {
		now := time.Since(g.start)
		due := now
		if g.Rate > 0 {
			due = time.Duration(float64(g.sent) / g.Rate * float64(time.Second))
		}
		if g.Duration > 0 && due >= g.Duration || g.Requests > 0 && g.sent >= g.Requests {
			return false
		}
		if due > now || len(g.idle) == 0 {
			return true
		}
		c := g.idle[len(g.idle)-1]
		g.idle = g.idle[:len(g.idle)-1]
		c.n, c.due, c.busy = g.sent, due, true
		c.send(g.next())
		g.sent++
	}
}

func (g *generator) next() []byte {
	if g.Cycle > 0 && g.sent%g.Cycle == 0 {
		g.source.Seed(g.Seed, 0)
	}
	r := &g.request
	r.N, r.Method, r.Path, r.Body = g.sent, "GET", r.Path[:0], r.Body[:0]
	g.Script(r)
	w := append(append(g.wire[:0], r.Method...), ' ')
	w = append(append(w, g.address.Path...), r.Path...)
	w = append(append(w, " HTTP/1.1\r\nHost: "...), g.address.Host...)
	if g.Key != "" {
		w = append(append(w, "\r\nAuthorization: Bearer "...), g.Key...)
	}
	if len(r.Body) > 0 {
		w = strconv.AppendInt(append(w, "\r\nContent-Length: "...), int64(len(r.Body)), 10)
	}
	g.wire = append(append(w, "\r\n\r\n"...), r.Body...)
	return g.wire
}

func (g *generator) receive(ctx context.Context, c *conn) error {
	got, whole, err := c.receive()
	if whole && c.busy {
		g.count(c, got)
		c.busy = false
		g.idle = append(g.idle, c)
	}
	if err == nil && !got.last {
		return nil
	}
	if c.busy {
		g.result.fail("the connection broke before the reply")
	}
	g.drop(c)
	return g.connect(ctx)
}

func (g *generator) count(c *conn, got reply) {
	if !got.served() {
		g.result.fail(got.String())
		return
	}
	now := time.Since(g.start)
	g.result.Served++
	g.result.Latency.Add(now - c.due)
	for len(g.result.PerSecond) <= int(now/time.Second) {
		g.result.PerSecond = append(g.result.PerSecond, 0)
	}
	g.result.PerSecond[now/time.Second]++
	if g.Served != nil {
		g.Served(c.n)
	}
}
