//go:build !linux

package load

import (
	"errors"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A poller tells which sockets can be read. This one costs more than Linux's with many of them.
type poller struct {
	fds   []unix.PollFd
	ready []int
}

func newPoller() (*poller, error) { return &poller{}, nil }

func (p *poller) add(fd int) error {
	p.fds = append(p.fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	return nil
}

func (p *poller) remove(fd int) {
	p.fds = slices.DeleteFunc(p.fds, func(f unix.PollFd) bool { return int(f.Fd) == fd })
}

func (p *poller) close() {}

func (p *poller) wait(limit time.Duration) ([]int, error) {
	_, err := unix.Poll(p.fds, int(limit.Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return nil, nil
	}
	p.ready = p.ready[:0]
	for _, f := range p.fds {
		if f.Revents != 0 {
			p.ready = append(p.ready, int(f.Fd))
		}
	}
	return p.ready, err
}
