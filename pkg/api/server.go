package api

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const (
	headerTimeout  = 10 * time.Second
	readTimeout    = 30 * time.Second
	writeTimeout   = maxPoll + 15*time.Second
	idleTimeout    = 2 * time.Minute
	stopTimeout    = 10 * time.Second
	maxHeaderBytes = 192 << 10 // 200 ids of 256 bytes, each byte escaped
)

// A Server serves a handler within fixed limits of time, size and connections.
type Server struct {
	Handler        http.Handler
	TLS            *tls.Config // nil for plain HTTP
	MaxConnections int64
	Refused        prometheus.Counter
}

// Serve serves until ctx ends, and then lets the requests in progress finish. Those that wait or
// stream end early.
func (s Server) Serve(ctx context.Context, listener net.Listener) error {
	var open atomic.Int64
	server := &http.Server{
		Handler: s.Handler, MaxHeaderBytes: maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, WriteTimeout: writeTimeout, IdleTimeout: idleTimeout,
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(conn net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				open.Add(-1)
			} else if state == http.StateNew && open.Add(1) > s.MaxConnections {
				s.Refused.Inc()
				_ = conn.Close() // before anything is read, so nothing was written
			}
		},
	}
	if s.TLS != nil {
		// HTTP/1.1 only: with HTTP/2, the limit on connections would not bound the requests.
		listener = tls.NewListener(listener, s.TLS)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	err := server.Shutdown(stopping)
	if errors.Is(err, context.DeadlineExceeded) {
		err = server.Close()
	}
	<-failed
	return err
}
