package journal

import (
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// recoveryTimeout is how long the embedded server may take to read its streams after a crash.
const recoveryTimeout = 2 * time.Minute

// StartEmbedded runs a JetStream server inside this process, on no port. It syncs each message
// before it acknowledges it. The caller makes sure that no other process uses dir.
func StartEmbedded(dir string) (*Conn, error) {
	srv, err := server.NewServer(&server.Options{
		ServerName: "kudos", DontListen: true, NoSigs: true,
		JetStream: true, StoreDir: dir, SyncAlways: true,
		// By default the limit follows the free space, and a fuller disk would refuse to start.
		JetStreamMaxStore: 1 << 50, JetStreamMaxMemory: 1 << 20,
	})
	if err != nil {
		return nil, fmt.Errorf("embedded log: %w", err)
	}
	logger := serverLogger{fatal: make(chan string, 1)}
	srv.SetLogger(logger, false, false)
	stop := func() {
		srv.Shutdown()
		srv.WaitForShutdown()
	}
	srv.Start()
	var conn *Conn
	select {
	case cause := <-logger.fatal:
		err = errors.New(cause)
	default:
		if srv.ReadyForConnections(recoveryTimeout) {
			conn, err = connect("", nats.InProcessServer(srv))
		} else {
			err = errors.New("it did not start")
		}
	}
	if err != nil {
		stop()
		return nil, fmt.Errorf("embedded log in %s: %w", dir, err)
	}
	// Nothing can delay a message between two parts of one process beyond its commit's deadline.
	conn.duplicates, conn.stop = 2*commitTimeout, stop
	return conn, nil
}

// serverLogger passes on what the server has to complain of. Start reports failure only this way.
type serverLogger struct{ fatal chan string }

func (serverLogger) Noticef(string, ...any) {}
func (serverLogger) Debugf(string, ...any)  {}
func (serverLogger) Tracef(string, ...any)  {}

func (serverLogger) Warnf(format string, args ...any) {
	slog.Warn("embedded log", "message", fmt.Sprintf(format, args...))
}

func (serverLogger) Errorf(format string, args ...any) {
	slog.Error("embedded log", "message", fmt.Sprintf(format, args...))
}

func (l serverLogger) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Sprintf(format, args...):
	default:
	}
	l.Errorf(format, args...)
}
