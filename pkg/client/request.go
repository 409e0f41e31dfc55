package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxReplyBytes = 256 << 20 // a page of failures is the largest reply that is not a stream
	firstPause    = 50 * time.Millisecond
	longestPause  = 2 * time.Second
)

// A request is one call of a route.
//
// net/http by itself replays a request that may have arrived only if it is a GET or has an
// Idempotency-Key header. No write here is either, so every repeat of a write is ours.
type request struct {
	method, path string
	query        url.Values
	body         []byte
	write        bool          // not safe to repeat once it may have arrived
	hold         time.Duration // how long the server was asked to wait
}

func get(path string, query url.Values) request {
	return request{method: http.MethodGet, path: path, query: query}
}

// post takes a body of checked strings, since encoding/json would mangle invalid UTF-8.
func post(path string, body any) request {
	encoded, _ := json.Marshal(body) // structs of strings and booleans always encode
	return request{method: http.MethodPost, path: path, body: encoded}
}

// params pairs names with values, and leaves out the empty ones.
func params(pairs ...string) url.Values {
	query := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return query
}

// call makes a request, with retries, decodes the reply into out unless that is nil, and returns the status.
func (c *Client) call(ctx context.Context, r request, out any) (status int, err error) {
	ctx, cancel := c.bound(ctx, r.hold)
	defer cancel()
	err = c.retry(ctx, func() error {
		status, err = c.exchange(ctx, r, out)
		return err
	})
	return status, err
}

// fetch is call for a reply of type T.
func fetch[T any](ctx context.Context, c *Client, r request) (T, error) {
	var out, zero T
	if _, err := c.call(ctx, r, &out); err != nil {
		return zero, err
	}
	return out, nil
}

var errNoAnswer = fmt.Errorf("%w: no answer in time (%w)", ErrUnavailable, context.DeadlineExceeded)

func (c *Client) bound(ctx context.Context, hold time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.timeout+hold, errNoAnswer)
}

// retry runs attempt until it succeeds, must not be repeated, or is out of tries or time.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	pauses := newPauses()
	for tries := 1; ; tries++ {
		err := attempt()
		if tries == c.attempts || !Temporary(err) || errors.Is(err, ErrUnknownOutcome) {
			return err
		}
		pause := pauses.NextBackOff()
		if refusal, ok := errors.AsType[*Error](err); ok {
			pause += refusal.RetryAfter
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
			return err
		}
		if cause := sleep(ctx, pause); cause != nil {
			return fmt.Errorf("%w, after: %w", cause, err)
		}
	}
}

func newPauses() backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{InitialInterval: firstPause, RandomizationFactor: 0.5, Multiplier: 2, MaxInterval: longestPause}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// exchange is one attempt of call.
func (c *Client) exchange(ctx context.Context, r request, out any) (status int, err error) {
	reply, err := c.open(ctx, r)
	if err != nil {
		return 0, err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
	if err != nil {
		return 0, r.arrived(c.broken(ctx, err))
	}
	if raw, ok := out.(*[]byte); ok {
		*raw = body
	} else if out != nil {
		if err := json.Unmarshal(body, out); err != nil {
			return 0, r.arrived(fmt.Errorf("%s does not answer as Kudos does; check the address: %w", c.base, err))
		}
	}
	return reply.StatusCode, nil
}

// open sends a request once, and returns a reply with a 2xx status.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	if ctx.Err() != nil {
		return nil, c.broken(ctx, ctx.Err())
	}
	// A request that asked for a connection and never got one was not sent, whether the name,
	// the dial or the handshake failed. A transport that reports neither is given no such credit.
	var asked, connected atomic.Bool
	if r.write {
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			GetConn: func(string) { asked.Store(true) },
			GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
		})
	}
	message, err := c.message(ctx, r)
	if err != nil {
		return nil, err
	}
	reply, err := c.http.Do(message)
	switch {
	case err != nil && asked.Load() && !connected.Load():
		return nil, c.broken(ctx, err)
	case err != nil:
		return nil, r.arrived(c.broken(ctx, err))
	case reply.StatusCode/100 == 2:
		return reply, nil
	}
	defer func() { _ = reply.Body.Close() }()
	refusal := refusalOf(reply)
	if refusal.mayHaveLogged() {
		return nil, r.arrived(refusal)
	}
	return nil, refusal
}

func (c *Client) message(ctx context.Context, r request) (*http.Request, error) {
	target := c.base + r.path
	if len(r.query) > 0 {
		target += "?" + r.query.Encode()
	}
	message, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if r.body != nil {
		message.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		message.Header.Set("Authorization", "Bearer "+c.key)
	}
	return message, nil
}

// arrived marks the failure of a request that the server may have acted on.
func (r request) arrived(err error) error {
	if r.write {
		return unknownOutcome(err)
	}
	return err
}

// broken explains a failed connection: either the caller gave up, or the server is unavailable.
func (c *Client) broken(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); errors.Is(cause, errNoAnswer) {
		return cause
	} else if cause != nil {
		return ctx.Err()
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its URL can hold hundreds of ids
	}
	return fmt.Errorf("%w at %s: %w", ErrUnavailable, c.base, err)
}
