package rig

import (
	"context"
	"fmt"
	"net"
	"sync"
)

// A Link is a TCP proxy on loopback that can be cut. A cut is silent, as a real one is: connections
// stay open, and what they carry is held back.
type Link struct {
	Addr string

	target   string
	listener net.Listener
	running  sync.WaitGroup

	mu     sync.Mutex
	cuts   int
	mended chan struct{}      // closed while there are no cuts
	era    context.Context    // of the connections that are open
	reset  context.CancelFunc // ends the era
}

func newLink(port int, target string) (*Link, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return nil, err
	}
	l := &Link{Addr: listener.Addr().String(), target: target, listener: listener, mended: make(chan struct{})}
	l.era, l.reset = context.WithCancel(context.Background())
	close(l.mended)
	l.running.Go(l.accept)
	return l, nil
}

// Cut stops the traffic both ways, until each cut has had its Mend.
func (l *Link) Cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cuts++; l.cuts == 1 {
		l.mended = make(chan struct{})
	}
}

// Mend ends a cut. What was held back arrives late or, with drop, is lost with its connection.
func (l *Link) Mend(drop bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if drop {
		l.reset()
		l.era, l.reset = context.WithCancel(context.Background())
	}
	if l.cuts--; l.cuts == 0 {
		close(l.mended)
	}
}

// Close ends the link and its connections.
func (l *Link) Close() {
	_ = l.listener.Close()
	l.mu.Lock()
	l.reset()
	l.mu.Unlock()
	l.running.Wait()
}

func (l *Link) state() (era context.Context, mended <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.era, l.mended
}

func (l *Link) accept() {
	for {
		near, err := l.listener.Accept()
		if err != nil {
			return
		}
		l.running.Go(func() { l.carry(near) })
	}
}

func (l *Link) carry(near net.Conn) {
	defer near.Close()
	far, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	defer far.Close()
	era, _ := l.state()
	ctx, hangUp := context.WithCancel(era)
	defer hangUp()
	l.running.Go(func() { l.pump(ctx, near, far); hangUp() })
	l.running.Go(func() { l.pump(ctx, far, near); hangUp() })
	<-ctx.Done()
}

func (l *Link) pump(ctx context.Context, to, from net.Conn) {
	buffer := make([]byte, 16<<10)
	for {
		n, readErr := from.Read(buffer)
		_, mended := l.state()
		select {
		case <-mended:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}
