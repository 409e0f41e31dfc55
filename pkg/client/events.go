package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/kudos-kv/kudos/pkg/like"
)

// MaxEvents is the most that one [Client.Send] takes.
const MaxEvents = like.MaxEvents

// A kind may shrink when the server normalises it, but one caller's must not swell a shared request.
const maxRawKindBytes = 4 * like.MaxKindBytes

// An Op is what an event does.
type Op string

// The operations. The empty Op is OpLike. OpErase appears only in a [Failure].
const (
	OpLike   Op = "like"
	OpUnlike Op = "unlike"
	OpErase  Op = "erase"
)

// A Mode says how events are ordered.
type Mode string

const (
	// Live events are ordinary writes, in the order sent. At is only the time shown.
	Live Mode = "live"
	// History events are ordered by At, below every live write, so repeating them is always safe.
	History Mode = "history"
)

// An Event sets one user's reaction to one item.
type Event struct {
	Space string    `json:"space,omitempty"`
	Item  string    `json:"item,omitempty"`
	User  string    `json:"user,omitempty"`
	Op    Op        `json:"op,omitempty"`
	Kind  string    `json:"kind,omitempty"` // empty for the server's default kind
	At    time.Time `json:"at,omitzero"`    // optional
}

// A Receipt says that events are on disk.
type Receipt struct {
	Accepted int    `json:"accepted"`
	Version  uint64 `json:"version,omitempty"` // of live events
	// Applied is true if the call waited, and the events reached the store within the server's five seconds.
	Applied bool `json:"applied"`
}

// Send writes up to [MaxEvents] events in one request: all of them, or none if any is invalid, in
// which case [Error.Events] lists those. For speed, keep a few full calls running at once.
func (c *Client) Send(ctx context.Context, events []Event, mode Mode, wait bool) (Receipt, error) {
	if err := checkEvents(events, mode); err != nil {
		return Receipt{}, err
	}
	if len(events) == 0 {
		return Receipt{Applied: wait}, nil
	}
	r := eventsRequest(events, mode)
	if wait {
		r.query = params("wait", "true")
	}
	var receipt Receipt
	status, err := c.call(ctx, r, &receipt)
	receipt.Applied = status == http.StatusOK
	return receipt, err
}

func checkEvents(events []Event, mode Mode) error {
	if mode != Live && mode != History {
		return refuse(like.Invalidf("invalid_mode", "mode %q must be live or history", mode))
	}
	if len(events) > MaxEvents {
		return refuse(like.Invalidf("too_many", "%d events in one call; send at most %d", len(events), MaxEvents))
	}
	var refused []EventError
	for i := range events {
		if invalid, ok := errors.AsType[*like.Invalid](events[i].check()); ok {
			refused = append(refused, EventError{Index: i, Code: invalid.Code, Detail: invalid.Detail})
		}
	}
	if refused == nil {
		return nil
	}
	return &Error{Status: http.StatusBadRequest, Code: "invalid_events", Events: refused,
		Detail: fmt.Sprintf("%d of %d events are invalid, so none was written; event %d: %s",
			len(refused), len(events), refused[0].Index, refused[0].Detail)}
}

// check finds what is wrong whatever the server's settings and clock.
func (e *Event) check() error {
	if err := (like.Pair{Space: e.Space, Item: e.Item, User: e.User}).Check(); err != nil {
		return err
	}
	if e.Op != "" && e.Op != OpLike && e.Op != OpUnlike {
		return like.Invalidf("invalid_op", "op %.40q must be like or unlike", e.Op)
	}
	if len(e.Kind) > maxRawKindBytes || !utf8.ValidString(e.Kind) {
		return like.Invalidf("invalid_kind", "kind %.40q must be UTF-8 of at most %d bytes", e.Kind, like.MaxKindBytes)
	}
	return nil
}

// eventsRequest encodes checked events. encoding/json would cost an import as much as parsing does.
func eventsRequest(events []Event, mode Mode) request {
	const usualEventBytes = 96
	b := make([]byte, 0, (len(events)+1)*usualEventBytes)
	b = append(appendField(b, `{"mode":`, string(mode)), `,"events":[`...)
	for i := range events {
		if i > 0 {
			b = append(b, ',')
		}
		b = events[i].appendJSON(b)
	}
	return request{method: http.MethodPost, path: "/v1/events", body: append(b, "]}"...), write: true}
}

func (e *Event) appendJSON(b []byte) []byte {
	b = appendField(b, `{"space":`, e.Space)
	b = appendField(b, `,"item":`, e.Item)
	b = appendField(b, `,"user":`, e.User)
	if e.Op == OpUnlike {
		b = append(b, `,"op":"unlike"`...)
	}
	if e.Kind != "" {
		b = appendField(b, `,"kind":`, e.Kind)
	}
	if !e.At.IsZero() {
		b = append(e.At.UTC().AppendFormat(append(b, `,"at":"`...), time.RFC3339Nano), '"')
	}
	return append(b, '}')
}

func appendField(b []byte, name, value string) []byte {
	b = append(append(b, name...), '"')
	for _, c := range []byte(value) {
		if c < ' ' || c == '"' || c == '\\' {
			b = fmt.Appendf(b, `\u%04x`, c)
		} else {
			b = append(b, c)
		}
	}
	return append(b, '"')
}
