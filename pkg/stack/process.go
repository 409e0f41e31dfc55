// Package stack runs real servers as child processes on loopback: HBase, Redis, NATS, MariaDB and
// Kudos itself. Tests, benchmarks and deployments/local use it; the server never does.
//
// Each server keeps its data and its log in the folder that it is given, and is ready for use when
// its Start function returns. That function's context bounds the start, not the server's life.
package stack

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const (
	startTimeout = 5 * time.Minute  // a JVM on a busy machine can take minutes
	stopGrace    = 30 * time.Second // then Stop kills
	pollInterval = 20 * time.Millisecond
	tailBytes    = 4 << 10 // of a log, in an error

	// PIDFile is in a server's folder, and holds its process id while it runs.
	PIDFile = "process.pid"
)

// A Process is a server that can be stopped, killed, frozen and started again with the same
// address and data. It is safe for concurrent use. On Linux it dies with its parent.
type Process struct {
	Dir string // holds its data and its log

	name    string
	argv    []string
	ready   string       // what the log says once it serves
	prepare func() error // if set, runs before each start

	mu   sync.Mutex
	last *life
}

// A life lasts from one start of a Process to its exit.
type life struct {
	process  *os.Process
	logStart int
	exited   chan struct{}
	err      error // set before exited is closed
}

// Restart stops the server if it runs, starts it again, and waits until it serves.
func (p *Process) Restart(ctx context.Context) error {
	_ = p.Stop() // how the last life ended does not matter to the next
	l, err := p.launch()
	if err != nil {
		return fmt.Errorf("start %s: %w", p.name, err)
	}
	if err := p.awaitReady(ctx, l); err != nil {
		p.Kill()
		return fmt.Errorf("start %s: %w; %s ends with:\n%s", p.name, err, p.LogPath(), p.LogTail())
	}
	return nil
}

func (p *Process) launch() (*life, error) {
	if err := os.MkdirAll(p.Dir, 0o750); err != nil {
		return nil, err
	}
	if p.prepare != nil {
		if err := p.prepare(); err != nil {
			return nil, err
		}
	}
	log, err := os.OpenFile(p.LogPath(), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command(p.argv[0], p.argv[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, childAttributes()
	l := &life{logStart: len(p.Log()), exited: make(chan struct{})}
	started := make(chan error)
	go l.run(cmd, filepath.Join(p.Dir, PIDFile), started)
	if err := <-started; err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.last = l
	return l, nil
}

func (l *life) run(cmd *exec.Cmd, pidFile string, started chan<- error) {
	// Linux kills the child when the thread that started it ends, so keep that thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		started <- err
		return
	}
	l.process = cmd.Process
	_ = os.WriteFile(pidFile, []byte(strconv.Itoa(cmd.Process.Pid)), 0o600) // only a courtesy
	started <- nil
	l.err = cmd.Wait()
	_ = os.Remove(pidFile)
	close(l.exited)
}

func (p *Process) awaitReady(ctx context.Context, l *life) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if log := p.Log(); bytes.Contains(log[min(l.logStart, len(log)):], []byte(p.ready)) {
			return nil
		}
		select {
		case <-l.exited:
			return fmt.Errorf("it exited (%v)", l.err) //nolint:errorlint // may be nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}

// running returns the current life, or nil.
func (p *Process) running() *life {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.last == nil {
		return nil
	}
	select {
	case <-p.last.exited:
		return nil
	default:
		return p.last
	}
}

// signal returns the life that it signalled, or nil.
func (p *Process) signal(signal syscall.Signal) *life {
	l := p.running()
	if l != nil {
		_ = l.process.Signal(signal) // fails only if it has just exited
	}
	return l
}

// Stop asks the server to exit, kills it if it takes too long, and reports an unclean exit.
// It does nothing to a server that is not running.
func (p *Process) Stop() error {
	p.Thaw()
	l := p.signal(syscall.SIGTERM)
	if l == nil {
		return nil
	}
	select {
	case <-l.exited:
	case <-time.After(stopGrace):
		p.Kill()
	}
	if l.err != nil {
		return fmt.Errorf("stop %s: %w", p.name, l.err)
	}
	return nil
}

// Kill is kill -9. It returns once the process is gone.
func (p *Process) Kill() {
	if l := p.signal(syscall.SIGKILL); l != nil {
		<-l.exited
	}
}

// Freeze suspends the server. Its connections stay open and get no answer.
func (p *Process) Freeze() { p.signal(syscall.SIGSTOP) }

// Thaw resumes a frozen server.
func (p *Process) Thaw() { p.signal(syscall.SIGCONT) }

// Running reports whether the process exists, frozen or not.
func (p *Process) Running() bool { return p.running() != nil }

// PID returns the process id, or 0 if the server is not running.
func (p *Process) PID() int {
	if l := p.running(); l != nil {
		return l.process.Pid
	}
	return 0
}

// LogPath names the file that takes the server's stdout and stderr, over all its starts.
func (p *Process) LogPath() string { return filepath.Join(p.Dir, p.name+".log") }

// Log returns all that the server has printed.
func (p *Process) Log() []byte {
	log, _ := os.ReadFile(p.LogPath()) // no file, no output
	return log
}

// LogTail returns the end of the log.
func (p *Process) LogTail() []byte {
	log := p.Log()
	return log[max(0, len(log)-tailBytes):]
}

// poll calls try until it succeeds. If time runs out, it returns the last failure.
func poll(ctx context.Context, try func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(5 * pollInterval):
		}
	}
}
