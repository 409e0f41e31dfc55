package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/cache/hot"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/retryqueue"
)

// A problem is an error in the form of RFC 9457.
type problem struct {
	Type   string       `json:"type"`
	Title  string       `json:"title"`
	Status int          `json:"status"`
	Code   string       `json:"code"`
	Detail string       `json:"detail"`
	Errors []eventError `json:"errors,omitempty"`

	retryAfter time.Duration
}

type eventError struct {
	Index  int    `json:"index"`
	Code   string `json:"code"`
	Detail string `json:"detail"`
}

func (p *problem) Error() string { return p.Detail }

func problemf(status int, code, format string, args ...any) *problem {
	return &problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Code: code, Detail: fmt.Sprintf(format, args...)}
}

// problemOf chooses the status for every error.
func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if invalid, ok := errors.AsType[*like.Invalid](err); ok {
		return problemf(http.StatusBadRequest, invalid.Code, "%s", invalid.Detail)
	}
	switch {
	case errors.Is(err, hot.ErrTooManyPins):
		return problemf(http.StatusBadRequest, "too_many", "%v", err)
	case errors.Is(err, retryqueue.ErrNotFound):
		return problemf(http.StatusNotFound, "not_found", "%v; `kudos failures list` shows the ids", err)
	case errors.Is(err, journal.ErrExpired):
		return problemf(http.StatusGone, "cursor_expired", "%v; take a new copy with `kudos export` and go on from its cursor", err)
	case errors.Is(err, journal.ErrBusy):
		return problemf(http.StatusServiceUnavailable, "busy", "%v", err)
	case errors.Is(err, journal.ErrUnknown):
		return problemf(http.StatusServiceUnavailable, "outcome_unknown", "%v", err)
	}
	return problemf(http.StatusServiceUnavailable, "unavailable", "%.300v; try again", err)
}

func (c *call) fail(err error) {
	p := problemOf(err)
	if p.Status == http.StatusServiceUnavailable || p.Status == http.StatusTooManyRequests {
		c.Header("Retry-After", strconv.Itoa(max(1, int(math.Ceil(p.retryAfter.Seconds())))))
	}
	body, _ := json.Marshal(p) // strings and numbers only
	c.Data(p.Status, "application/problem+json", append(body, '\n'))
}
