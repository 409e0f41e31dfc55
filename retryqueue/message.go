package retryqueue

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	historyHeader = "Retry-History"
	maxCauseBytes = 2 << 10 // a joined error can name thousands of rows
)

// A history travels in a header beside its payload.
type history struct {
	Cause    string        `json:"cause,omitempty"`
	Attempts int           `json:"attempts,omitempty"` // in all rounds
	Round    int           `json:"round,omitempty"`    // attempts since it was parked or replayed
	Redrives int           `json:"redrives,omitempty"`
	Delay    time.Duration `json:"delay_ns,omitempty"` // from being stored until it is due
}

// A message is a payload as one of the streams holds it.
type message struct {
	history
	sequence uint64
	stored   time.Time
	payload  []byte
}

func newMessage(sequence uint64, stored time.Time, header nats.Header, payload []byte) message {
	m := message{sequence: sequence, stored: stored, payload: payload}
	if json.Unmarshal([]byte(header.Get(historyHeader)), &m.history) != nil {
		m.history = history{} // the payload matters more than its history: it starts afresh
	}
	return m
}

// moveID makes two nodes that move the same message store it once.
func (m message) moveID() string { return fmt.Sprintf("%d@%d", m.sequence, m.stored.UnixNano()) }

func describe(cause error) string {
	if cause == nil {
		return ""
	}
	text := cause.Error()
	if len(text) > maxCauseBytes {
		text = strings.ToValidUTF8(text[:maxCauseBytes], "") + "…"
	}
	return text
}

// delay is the wait after so many failed attempts. It is spread over its last third, so that what
// failed together is not tried together.
func (c Config) delay(attempts int) time.Duration {
	d := c.FirstDelay
	for ; attempts > 0 && d < c.MaxDelay; attempts-- {
		d *= 2
	}
	d = min(d, c.MaxDelay)
	return d - rand.N(d/3+1)
}
