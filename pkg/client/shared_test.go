package client_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
)

// A jam is a client whose lanes are all taken, so the writes that are queued now will leave together.
type jam struct {
	*client.Client
	*proxy
	t       *testing.T
	release func()
}

// newJam gives the faults to the requests that follow the jam.
func newJam(t *testing.T, as apitest.Caller, faults ...fault) jam {
	held, release := hold(t)
	p := newProxy(t, as.URL, append(slices.Repeat([]fault{held}, client.Lanes), faults...)...)
	j := jam{connect(t, p.URL, client.WithKey(as.Key)), p, t, release}
	for lane := range client.Lanes {
		j.start(t.Context(), "posts", "jam", "blocker", "")
		apitest.Eventually(t, "a lane to be taken", func() bool { return p.requests("blocker") > lane })
	}
	return j
}

func (j jam) start(ctx context.Context, space, item, user, kind string) <-chan error {
	result := make(chan error, 1)
	go func() { result <- errorOf(j.React(ctx, space, item, user, kind)) }()
	return result
}

// crowd starts likes of an item by n users.
func (j jam) crowd(item string, n int) (results []<-chan error) {
	for user := range n {
		results = append(results, j.start(j.t.Context(), "posts", item, fmt.Sprint("u", user), ""))
	}
	return results
}

func (j jam) awaitQueue(n int) {
	apitest.Eventually(j.t, "the writes to queue", func() bool { return j.Waiting() == n })
}

// expectCounted demands that all these calls succeed, and that the item has just their likes.
func (j jam) expectCounted(item string, results []<-chan error) {
	j.t.Helper()
	for _, result := range results {
		expectError(j.t, <-result)
	}
	apitest.Eventually(j.t, "the likes to be applied", func() bool { return must(j.Item(j.t.Context(), "posts", item, "")).Count >= int64(len(results)) })
	expect(j.t, must(j.Item(j.t.Context(), "posts", item, "")).Count, fmt.Sprint(len(results)))
}

func TestConcurrentWrites(t *testing.T) {
	t.Parallel()
	web := apitest.Start(t, []access.Key{{Name: "web", Scope: access.Write, Spaces: []string{"posts", "closed"}}}, "--spaces", "posts,private").As("web")

	t.Run("share requests of at most MaxEvents", func(t *testing.T) {
		j := newJam(t, web)
		crowd := j.crowd("shared", client.MaxEvents+200)
		j.awaitQueue(len(crowd))
		j.release()
		j.expectCounted("shared", crowd)
		expect(t, j.requests("shared"), "2")
	})

	t.Run("are not failed by another caller's bad event", func(t *testing.T) {
		j := newJam(t, web)
		crowd := j.crowd("mixed", 20)
		badID := j.start(t.Context(), "posts", "mixed", "\xff", "")
		badKind := j.start(t.Context(), "posts", "mixed", "eve", `"meh\`)
		badSpace := j.start(t.Context(), "closed", "mixed", "eve", "")
		forbidden := j.start(t.Context(), "private", "mixed", "eve", "")
		j.awaitQueue(len(crowd) + 3) // the bad id is refused without a request
		j.release()
		expectError(t, <-badID, client.ErrInvalid)
		expect(t, refusalIn(t, <-badKind).Code, "invalid_kind")
		expectError(t, <-badSpace, client.ErrInvalid)
		expectError(t, <-forbidden, client.ErrForbidden)
		j.expectCounted("mixed", crowd)
	})

	t.Run("are not failed by another caller's giving up", func(t *testing.T) {
		j := newJam(t, web)
		ctx, cancel := context.WithCancel(t.Context())
		quitter := j.start(ctx, "posts", "patient", "quitter", "")
		j.awaitQueue(1)
		crowd := j.crowd("patient", 5)
		j.awaitQueue(1 + len(crowd))
		cancel()
		expectError(t, <-quitter, context.Canceled)
		j.release()
		j.expectCounted("patient", crowd)
		expect(t, j.requests("quitter"), "0")
	})

	t.Run("are split for a proxy that takes only small bodies", func(t *testing.T) {
		j := newJam(t, web, refusal(http.StatusRequestEntityTooLarge, ""))
		crowd := j.crowd("large", 10)
		j.awaitQueue(len(crowd))
		j.release()
		j.expectCounted("large", crowd)
		expect(t, j.requests("large"), "3")
	})

	t.Run("all learn of a lost reply", func(t *testing.T) {
		j := newJam(t, web, loseReply)
		crowd := j.crowd("lost", 10)
		j.awaitQueue(len(crowd))
		j.release()
		for _, result := range crowd {
			expectError(t, <-result, client.ErrUnknownOutcome, client.ErrUnavailable)
		}
		expect(t, j.requests("lost"), "1")
	})
}
