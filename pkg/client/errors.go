package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// What went wrong, for [errors.Is]. An error may match several.
var (
	// ErrInvalid is a value or a call that breaks a rule. Nothing was written.
	ErrInvalid = errors.New("invalid call")
	// ErrUnauthorized is a missing or unknown key.
	ErrUnauthorized = errors.New("key missing or unknown")
	// ErrForbidden is a key that lacks the scope or the space.
	ErrForbidden = errors.New("not allowed for this key")
	// ErrNotFound is an unknown route or failure. An item or user that nobody has touched is not an error.
	ErrNotFound = errors.New("not found")
	// ErrCursorExpired is a cursor of the change feed whose changes are no longer kept.
	ErrCursorExpired = errors.New("cursor expired")
	// ErrRateLimited is a key that is over its rate. Nothing was written.
	ErrRateLimited = errors.New("rate limited")
	// ErrBusy is a write that was turned away. Nothing was written.
	ErrBusy = errors.New("busy")
	// ErrUnavailable is a server that cannot be reached, or cannot answer now.
	ErrUnavailable = errors.New("server unavailable")
	// ErrUnknownOutcome is a write that may or may not take effect. Sending it again never counts
	// twice, but the repeat is a new write, which outranks any that was made in between.
	ErrUnknownOutcome = errors.New("the write may or may not take effect")
	// ErrTruncated is a stream that ended before its end mark.
	ErrTruncated = errors.New("the stream was cut short")
)

const maxProblemBytes = 4 << 20 // room to name each of a thousand events

// An Error is a refusal, by the server or by the client's own check of a value.
type Error struct {
	Status     int           `json:"status"`
	Code       string        `json:"code"`   // stable, such as "invalid_kind"; empty if the reply was not from Kudos
	Detail     string        `json:"detail"` // the cause and the fix
	Events     []EventError  `json:"errors,omitempty"`
	RetryAfter time.Duration `json:"-"`
}

// An EventError says why [Client.Send] refused the event at Index.
type EventError struct {
	Index  int    `json:"index"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (e *Error) Error() string { return e.Detail }

// Is matches e with this package's Err values.
func (e *Error) Is(target error) bool {
	switch e.Status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		return target == ErrInvalid
	case http.StatusUnauthorized:
		return target == ErrUnauthorized
	case http.StatusForbidden:
		return target == ErrForbidden
	case http.StatusNotFound:
		return target == ErrNotFound
	case http.StatusGone:
		return target == ErrCursorExpired
	case http.StatusTooManyRequests:
		return target == ErrRateLimited
	case http.StatusRequestTimeout:
		return target == ErrUnavailable
	}
	return e.Status >= http.StatusInternalServerError && (target == ErrUnavailable || target == ErrBusy && e.Code == codeBusy)
}

const codeBusy = "busy"

// Temporary reports whether the same call may succeed later. Before repeating a write, test for
// [ErrUnknownOutcome] too.
func Temporary(err error) bool {
	return errors.Is(err, ErrUnavailable) || errors.Is(err, ErrRateLimited)
}

// mayHaveLogged is true of every 5xx but busy, since a proxy's 502 or 504 proves nothing.
func (e *Error) mayHaveLogged() bool {
	return e.Status >= http.StatusInternalServerError && e.Code != codeBusy
}

func refusalOf(reply *http.Response) *Error {
	e := &Error{}
	if json.NewDecoder(io.LimitReader(reply.Body, maxProblemBytes)).Decode(e) != nil || e.Detail == "" {
		e = &Error{Detail: fmt.Sprintf("%s answered %d %s, not in the words of Kudos; check the address and any proxy",
			reply.Request.URL.Host, reply.StatusCode, http.StatusText(reply.StatusCode))}
	}
	e.Status = reply.StatusCode
	if seconds, err := strconv.ParseUint(reply.Header.Get("Retry-After"), 10, 16); err == nil {
		e.RetryAfter = time.Duration(seconds) * time.Second
	}
	return e
}

// refuse gives a failed check of pkg/like the form that the server would have given it.
func refuse(err error) error {
	if invalid, ok := errors.AsType[*like.Invalid](err); ok {
		return &Error{Status: http.StatusBadRequest, Code: invalid.Code, Detail: invalid.Detail}
	}
	return err
}

func unknownOutcome(cause error) error { return fmt.Errorf("%w: %w", ErrUnknownOutcome, cause) }
