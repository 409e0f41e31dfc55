package main

import (
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const progressLineEvery = 10 * time.Second

// progress reports on stderr: with a bar on a terminal, and otherwise with a line now and then.
type progress struct {
	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	done  int
	shown time.Time
	note  string
	noted time.Time
}

// start begins to show progress towards a number of rows, which is 0 if it is not known.
func (p *progress) start(rows int64) {
	p.shown = time.Now()
	if !term.IsTerminal(int(os.Stderr.Fd())) {
		return
	}
	if rows == 0 {
		rows = -1
	}
	p.bar = progressbar.NewOptions64(rows, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionShowCount(),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"), progressbar.OptionClearOnFinish(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
}

// stop takes the bar away.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
	}
	p.bar, p.shown = nil, time.Time{}
}

func (p *progress) Notef(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	note := fmt.Sprintf(format, args...)
	if note == p.note && time.Since(p.noted) < progressLineEvery/2 {
		return // every call in flight tells of the same outage
	}
	if p.note, p.noted = note, time.Now(); p.bar != nil {
		_ = p.bar.Clear()
	}
	notef("%s", note)
}

func (p *progress) Advance(n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done += n
	if p.bar != nil {
		_ = p.bar.Add(n) // fails only past its end, for a file that grew
	} else if !p.shown.IsZero() && time.Since(p.shown) > progressLineEvery {
		p.shown = time.Now()
		notef("%d rows so far", p.done)
	}
}
