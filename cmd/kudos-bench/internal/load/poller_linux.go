package load

import (
	"errors"
	"time"

	"golang.org/x/sys/unix"
)

// A poller tells which sockets can be read.
type poller struct {
	fd     int
	events [256]unix.EpollEvent
	ready  []int
}

func newPoller() (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	return &poller{fd: fd}, err
}

func (p *poller) add(fd int) error {
	return unix.EpollCtl(p.fd, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)})
}

func (p *poller) remove(fd int) { _ = unix.EpollCtl(p.fd, unix.EPOLL_CTL_DEL, fd, nil) }

func (p *poller) close() { _ = unix.Close(p.fd) }

func (p *poller) wait(limit time.Duration) ([]int, error) {
	n, err := unix.EpollWait(p.fd, p.events[:], int(limit.Milliseconds()))
	if errors.Is(err, unix.EINTR) {
		return nil, nil
	}
	p.ready = p.ready[:0]
	for _, event := range p.events[:max(n, 0)] {
		p.ready = append(p.ready, int(event.Fd))
	}
	return p.ready, err
}
