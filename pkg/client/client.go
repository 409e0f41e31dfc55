// Package client calls a Kudos server over HTTP. It links no server code into a program.
//
// Make one [Client] and share it: concurrent calls of [Client.Like], [Client.React] and
// [Client.Unlike] travel in shared requests, and a lone call goes at once.
//
// Reads are retried. A write is retried only while it is certain that the server logged nothing,
// since a repeat could otherwise overtake a later write. When that is not certain, the error is
// [ErrUnknownOutcome]. Test errors with [errors.Is], or get the server's [*Error] with [errors.As].
package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// DefaultServer is where `kudos serve` listens unless told otherwise.
	DefaultServer = "http://127.0.0.1:8080"

	defaultTimeout  = 30 * time.Second // outlasts a NATS election and a waiting write
	defaultAttempts = 4
	dialTimeout     = 5 * time.Second
	idleTimeout     = 30 * time.Second // below a server's, so that no write meets a closing connection
	maxIdle         = 256              // net/http's 2 would redial for almost every concurrent read
)

// A Client calls one server, or one load balancer. It is safe for concurrent use.
type Client struct {
	base     string
	key      string
	http     *http.Client
	timeout  time.Duration
	attempts int
	writes   sharedWrites
}

// An Option changes a default of [New].
type Option func(*Client)

// WithKey sends an API key with every request. An empty key sends none.
func WithKey(key string) Option { return func(c *Client) { c.key = strings.TrimSpace(key) } }

// WithTimeout bounds one call with all its retries. The default is 30 seconds. A long poll adds
// its wait, and a stream is bounded only by how long it may stall.
func WithTimeout(d time.Duration) Option { return func(c *Client) { c.timeout = d } }

// WithAttempts sets how often a call that is safe to repeat is tried. The default is 4.
func WithAttempts(n int) Option { return func(c *Client) { c.attempts = n } }

// WithTransport sends requests through t, for a private CA or for tracing. It must not retry.
func WithTransport(t http.RoundTripper) Option { return func(c *Client) { c.http.Transport = t } }

// New returns a client of the server at a URL such as [DefaultServer]. It does not connect yet.
func New(server string, options ...Option) (*Client, error) {
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		u.User != nil || strings.ContainsAny(server, "?#") {
		return nil, fmt.Errorf("the server must be a URL such as %s, with no password or query", DefaultServer)
	}
	c := &Client{
		base: strings.TrimRight(u.String(), "/"), timeout: defaultTimeout, attempts: defaultAttempts,
		http: &http.Client{
			Transport: newTransport(),
			// A redirect would turn a write into a GET, or carry it somewhere else.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
	c.writes.client = c
	for _, set := range options {
		set(c)
	}
	if c.timeout <= 0 || c.attempts < 1 {
		return nil, fmt.Errorf("the timeout (%s) and the attempts (%d) must be above zero", c.timeout, c.attempts)
	}
	if strings.ContainsFunc(c.key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the key has a character that no key has; copy it as `kudos keys add` printed it")
	}
	return c, nil
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout: dialTimeout,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxIdle,
		IdleConnTimeout:     idleTimeout,
		WriteBufferSize:     32 << 10, // a shared write leaves in one system call
	}
}

// Server returns the URL that the client calls.
func (c *Client) Server() string { return c.base }

// Close drops idle connections. Calls that are running go on.
func (c *Client) Close() { c.http.CloseIdleConnections() }
