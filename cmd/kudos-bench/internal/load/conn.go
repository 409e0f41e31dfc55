package load

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	dialLimit = 10 * time.Second
	readRoom  = 8 << 10 // holds a feed's reply
)

// A conn is a blocking socket that Go's own poller does not know. It is read only when ready.
type conn struct {
	fd   int
	got  []byte
	busy bool
	n    int           // of the open request
	due  time.Duration // of the open request
}

func (g *generator) connect(ctx context.Context) error {
	fd, err := dial(ctx, g.address)
	if err != nil {
		return fmt.Errorf("connect to %s: %w", g.URL, err)
	}
	c := &conn{fd: fd}
	g.open[fd], g.idle = c, append(g.idle, c)
	limit := unix.NsecToTimeval(int64(patience))
	return errors.Join(unix.SetNonblock(fd, false),
		unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &limit), g.poller.add(fd))
}

func (g *generator) drop(c *conn) {
	g.poller.remove(c.fd)
	delete(g.open, c.fd)
	g.idle = slices.DeleteFunc(g.idle, func(other *conn) bool { return other == c })
	_ = unix.Close(c.fd)
}

func (g *generator) close() {
	for _, c := range g.open {
		g.drop(c)
	}
	g.poller.close()
}

func dial(ctx context.Context, address *url.URL) (fd int, err error) {
	ctx, cancel := context.WithTimeout(ctx, dialLimit)
	defer cancel()
	hostPort := net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), address.Scheme))
	if address.Scheme == "https" {
		secure, err := new(tls.Dialer).DialContext(ctx, "tcp", hostPort)
		if err != nil {
			return 0, err
		}
		return relay(secure)
	}
	plain, err := new(net.Dialer).DialContext(ctx, "tcp", hostPort)
	if err != nil {
		return 0, err
	}
	defer plain.Close()
	raw, err := plain.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(own uintptr) { fd, dupErr = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(err, dupErr)
}

// relay returns a plain socket that stands for a TLS connection, until either is closed.
func relay(secure net.Conn) (fd int, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
		err = unix.SetNonblock(pair[1], true)
	}
	if err != nil {
		return 0, errors.Join(err, secure.Close())
	}
	far := os.NewFile(uintptr(pair[1]), "relay")
	pump := func(to io.WriteCloser, from io.Reader) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go pump(far, secure)
	go pump(secure, far)
	return pair[0], nil
}

// send reports no error: it shuts the socket, and so the next receive fails.
func (c *conn) send(request []byte) {
	for len(request) > 0 {
		n, err := unix.Write(c.fd, request)
		if err != nil && !errors.Is(err, unix.EINTR) {
			_ = unix.Shutdown(c.fd, unix.SHUT_RDWR)
			return
		}
		request = request[max(n, 0):]
	}
}

// receive reads once. The reply is good until the next call.
func (c *conn) receive() (got reply, whole bool, err error) {
	c.got = slices.Grow(c.got, readRoom)
	n, err := unix.Read(c.fd, c.got[len(c.got):cap(c.got)])
	if errors.Is(err, unix.EINTR) {
		return reply{}, false, nil
	}
	if n <= 0 {
		return reply{}, false, cmp.Or(err, io.EOF)
	}
	c.got = c.got[:len(c.got)+n]
	if got, whole = parseReply(c.got); whole {
		c.got = c.got[:0]
	}
	return got, whole, nil
}
