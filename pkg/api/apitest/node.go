// Package apitest sets up a real node for tests of the REST API and the console: keys, plain HTTP
// calls, failures to replay, and an example of every operation.
package apitest

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/journal"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
	"github.com/kudos-kv/kudos/retryqueue"
)

// Patience is how long a test waits for what should take a moment, on a machine that may be busy.
const Patience = 2 * time.Minute

// A Node is an embedded Kudos that needs keys.
type Node struct {
	*stack.Kudos
	KeyFile string

	t       testing.TB
	secrets map[string]string // by name
}

// Start starts a node with these flags and keys, and one more key named admin.
func Start(t testing.TB, keys []access.Key, flags ...string) *Node {
	t.Helper()
	n := &Node{KeyFile: filepath.Join(t.TempDir(), "keys.json"), t: t, secrets: map[string]string{}}
	for _, key := range append(keys, access.Key{Name: "admin", Scope: access.Admin}) {
		secret, err := access.Add(t.Context(), n.KeyFile, key)
		Must(t, err)
		n.secrets[key.Name] = secret
	}
	n.Kudos = stacktest.Kudos(t, append(flags, "--keys", n.KeyFile)...)
	return n
}

// As returns a caller with the key of that name, or with none if there is no such key.
func (n *Node) As(name string) Caller { return Caller{T: n.t, URL: n.URL, Key: n.secrets[name]} }

// Fail restarts the node with one failure for each event, as if the store had refused it once too often.
func (n *Node) Fail(cause string, events ...like.Event) {
	t := n.t
	t.Helper()
	Must(t, n.Stop())
	conn, err := journal.StartEmbedded(filepath.Join(n.Data, "log"))
	Must(t, err)
	queue, err := retryqueue.Open(t.Context(), conn.JS, retryqueue.Config{
		Name: "KUDOS", MustExist: true, MaxAttempts: 1, FirstDelay: time.Millisecond, Workers: 1,
	})
	Must(t, err)
	for _, event := range events {
		Must(t, queue.Park(t.Context(), like.Envelope{Events: []like.Event{event}}.Encode(), errors.New(cause)))
	}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		queue.Run(ctx, func(context.Context, []byte) ([]byte, error) { return nil, errors.New(cause) }, nil)
	}()
	Eventually(t, "the events to fail", func() bool {
		retrying, _, err := queue.Counts(ctx)
		return err == nil && retrying == 0
	})
	stop()
	<-stopped
	conn.Close()
	Must(t, n.Restart(t.Context()))
}

// Must ends the test if there is an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually polls until done, and ends the test if that takes longer than Patience.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}
