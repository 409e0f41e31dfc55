package client_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

var busy = refusal(http.StatusServiceUnavailable, "busy")

// writes are all the ways to change whether a user likes posts/p.
var writes = map[string]func(ctx context.Context, c *client.Client, user string) error{
	"Like": func(ctx context.Context, c *client.Client, user string) error {
		return errorOf(c.Like(ctx, "posts", "p", user))
	},
	"ReactAndWait": func(ctx context.Context, c *client.Client, user string) error {
		return errorOf(c.ReactAndWait(ctx, "posts", "p", user, ""))
	},
	"UnlikeAndWait": func(ctx context.Context, c *client.Client, user string) error {
		return errorOf(c.UnlikeAndWait(ctx, "posts", "p", user))
	},
	"Send": func(ctx context.Context, c *client.Client, user string) error {
		return errorOf(c.Send(ctx, []client.Event{{Space: "posts", Item: "p", User: user}}, client.Live, false))
	},
	"EraseUser": func(ctx context.Context, c *client.Client, user string) error {
		return errorOf(c.EraseUser(ctx, user))
	},
}

func TestAWriteIsRepeatedOnlyIfNothingWasLogged(t *testing.T) {
	t.Parallel()
	server := stacktest.Kudos(t)
	unknown := []error{client.ErrUnknownOutcome, client.ErrUnavailable}
	for name, c := range map[string]struct {
		faults   []fault
		requests int
		want     []error
	}{
		"busy":           {[]fault{busy}, 2, nil},
		"rate limited":   {[]fault{refusal(http.StatusTooManyRequests, "rate_limited")}, 2, nil},
		"busy for good":  {[]fault{busy, busy}, 2, []error{client.ErrBusy, client.ErrUnavailable}},
		"server unsure":  {[]fault{refusal(http.StatusServiceUnavailable, "outcome_unknown")}, 1, unknown},
		"bad gateway":    {[]fault{badGateway}, 1, unknown},
		"reply lost":     {[]fault{loseReply}, 1, unknown},
		"busy then lost": {[]fault{busy, loseReply}, 2, unknown}, // net/http would replay a GET on this used connection
		"reply cut":      {[]fault{cutReply(half)}, 1, []error{client.ErrUnknownOutcome}},
	} {
		for call, write := range writes {
			t.Run(call+"/"+name, func(t *testing.T) {
				p := newProxy(t, server.URL, c.faults...)
				expectError(t, write(t.Context(), connect(t, p.URL, client.WithAttempts(2)), t.Name()), c.want...)
				expect(t, p.requests(""), fmt.Sprint(c.requests))
			})
		}
	}

	t.Run("an unknown write may count, and its repeat does not count twice", func(t *testing.T) {
		kudos := connect(t, newProxy(t, server.URL, loseReply).URL)
		expectError(t, errorOf(kudos.Like(t.Context(), "posts", "once", "ada")), unknown...)
		expect(t, must(kudos.Item(t.Context(), "posts", "once", "ada")).Liked, "true")
		expectError(t, errorOf(kudos.Like(t.Context(), "posts", "once", "ada")))
		expect(t, must(kudos.Item(t.Context(), "posts", "once", "ada")).Count, "1")
	})

	for call, write := range writes {
		t.Run(call+"/no connection", func(t *testing.T) {
			expectError(t, write(t.Context(), connect(t, server.URL, failingDials(1)), "ada"))
			expectError(t, write(t.Context(), connect(t, server.URL, failingDials(2), client.WithAttempts(2)), "ada"), client.ErrUnavailable)
		})
		t.Run(call+"/given up", func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			silent, _ := hold(t)
			p := newProxy(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) { cancel(); silent(w, r, next) })
			kudos := connect(t, p.URL)
			expectError(t, write(ctx, kudos, "ada"), client.ErrUnknownOutcome, context.Canceled)
			expectError(t, write(ctx, kudos, "ada"), context.Canceled) // this one never left
		})
	}
}

func failingDials(n int64) client.Option {
	var dials atomic.Int64
	return client.WithTransport(&http.Transport{DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
		if dials.Add(1) <= n {
			return nil, errors.New("no route to host")
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}})
}

func TestReadsAreRetried(t *testing.T) {
	t.Parallel()
	server := stacktest.Kudos(t)
	must(connect(t, server.URL).Like(t.Context(), "posts", "p", "ada"))

	t.Run("through any outage, even when they are a POST", func(t *testing.T) {
		p := newProxy(t, server.URL, loseReply, badGateway, refusal(http.StatusServiceUnavailable, "unavailable"))
		expect(t, must(connect(t, p.URL).Items(t.Context(), "posts", []string{"p"}, "ada"))[0].Count, "1")
		expect(t, p.requests(""), "4")
	})
	t.Run("only so often", func(t *testing.T) {
		p := newProxy(t, server.URL, slices.Repeat([]fault{badGateway}, 3)...)
		expectError(t, errorOf(connect(t, p.URL, client.WithAttempts(2)).User(t.Context(), "ada")), client.ErrUnavailable)
		expect(t, p.requests(""), "2")
	})
	t.Run("not after a refusal", func(t *testing.T) {
		p := newProxy(t, server.URL)
		expectError(t, errorOf(connect(t, p.URL).LikersPage(t.Context(), "posts", "p", client.ListQuery{Cursor: "junk"})), client.ErrInvalid)
		expect(t, p.requests(""), "1")
	})
	t.Run("not before the server asks for it", func(t *testing.T) {
		p := newProxy(t, server.URL, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			w.Header().Set("Retry-After", "3600") // past the call's timeout
			refusal(http.StatusTooManyRequests, "rate_limited")(w, r, next)
		})
		err := errorOf(connect(t, p.URL).User(t.Context(), "ada"))
		expectError(t, err, client.ErrRateLimited)
		expect(t, refusalIn(t, err).RetryAfter, "1h0m0s")
	})
	t.Run("not past the timeout", func(t *testing.T) {
		silent, _ := hold(t)
		kudos := connect(t, newProxy(t, server.URL, silent).URL, client.WithTimeout(50*time.Millisecond))
		expectError(t, errorOf(kudos.User(t.Context(), "ada")), client.ErrUnavailable, context.DeadlineExceeded)
	})
	t.Run("and a redirect is not followed", func(t *testing.T) {
		p := newProxy(t, server.URL, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			http.Redirect(w, r, "/healthz", http.StatusFound)
		})
		expect(t, refusalIn(t, errorOf(connect(t, p.URL).User(t.Context(), "ada"))).Status, "302")
	})
	t.Run("and a stopped server is unavailable", func(t *testing.T) {
		apitest.Must(t, server.Stop())
		kudos := connect(t, server.URL, client.WithAttempts(1))
		expectError(t, kudos.Ready(t.Context()), client.ErrUnavailable)
		expectError(t, errorOf(kudos.Like(t.Context(), "posts", "p", "ada")), client.ErrUnavailable)
	})
}
