package migrate

import (
	"sync"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// A Tally counts rows. Once a job has ended well, Read is Accepted plus Refused.
type Tally struct {
	Read     int64 `json:"read"`
	Accepted int64 `json:"accepted"`
	Refused  int64 `json:"refused"`
	Deleted  int64 `json:"soft_deleted,omitempty"` // accepted, and left out
}

// A counter keeps a Tally for several goroutines, and names each refused row.
type counter struct {
	report Reporter
	mu     sync.Mutex
	tally  Tally
}

// admit counts a row that was read, and reports whether it is one to send.
func (c *counter) admit(row layout.Row) bool {
	c.mu.Lock()
	c.tally.Read++
	if row.Deleted {
		c.tally.Deleted++
	}
	c.mu.Unlock()
	switch {
	case row.Refused != nil:
		c.refuse(row.Place, row.Refused)
	case row.Deleted:
		c.accept(1)
	default:
		return true
	}
	return false
}

// pass counts n rows that were read and accepted elsewhere.
func (c *counter) pass(n int) {
	c.mu.Lock()
	c.tally.Read += int64(n)
	c.mu.Unlock()
	c.accept(n)
}

func (c *counter) accept(n int) {
	c.mu.Lock()
	c.tally.Accepted += int64(n)
	c.mu.Unlock()
	c.report.Advance(n)
}

func (c *counter) refuse(place layout.Place, cause error) {
	c.mu.Lock()
	c.tally.Refused++
	c.mu.Unlock()
	c.report.Notef("%s: %v", place, cause)
	c.report.Advance(1)
}

func (c *counter) total() Tally {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tally
}
