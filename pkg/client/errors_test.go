package client_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/access"
	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
)

func refusalIn(t *testing.T, err error) *client.Error {
	t.Helper()
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok {
		t.Fatalf("%v is not a *client.Error", err)
	}
	return refusal
}

func TestRefusalsAreTyped(t *testing.T) {
	t.Parallel()
	node := apitest.Start(t, []access.Key{{Name: "reader", Scope: access.Read}})
	ctx, admin := t.Context(), connect(t, node.URL, client.WithKey(node.As("admin").Key+"\n"))
	reader := connect(t, node.URL, client.WithKey(node.As("reader").Key))

	expectError(t, errorOf(connect(t, node.URL).User(ctx, "ada")), client.ErrUnauthorized)
	expectError(t, errorOf(reader.Like(ctx, "posts", "p", "ada")), client.ErrForbidden)
	expectError(t, admin.DropFailure(ctx, "7"), client.ErrNotFound)
	for _, err := range []error{errorOf(admin.React(ctx, "posts", "p", "ada", "meh")), errorOf(admin.ReactAndWait(ctx, "posts", "p", "ada", "meh"))} {
		expectError(t, err, client.ErrInvalid)
		expect(t, refusalIn(t, err).Code, "invalid_kind")
	}

	t.Run("Send names each bad event and writes none", func(t *testing.T) {
		good := client.Event{Space: "posts", Item: "p", User: "ada"}
		for _, bad := range []client.Event{{Space: "posts", Item: "p", User: "bob", Kind: "meh"}, {Space: "posts", Item: "p"}} {
			err := errorOf(admin.Send(ctx, []client.Event{good, bad, good, bad}, client.Live, true))
			expectError(t, err, client.ErrInvalid)
			var indexes []int
			for _, e := range refusalIn(t, err).Events {
				indexes = append(indexes, e.Index)
			}
			expect(t, indexes, "[1 3]")
		}
		expect(t, must(admin.Item(ctx, "posts", "p", "ada")).Count, "0")
	})

	t.Run("an id that would name another route never leaves", func(t *testing.T) {
		p := newProxy(t, node.URL)
		kudos := connect(t, p.URL)
		for _, id := range []string{"", ".", "..", "a\nb", "\xff", strings.Repeat("x", 257)} {
			for _, err := range []error{
				errorOf(kudos.Like(ctx, "posts", id, "ada")), errorOf(kudos.UnlikeAndWait(ctx, "posts", "p", id)),
				errorOf(kudos.Item(ctx, id, "p", "")), errorOf(kudos.Items(ctx, "posts", []string{"p", id}, "")),
				errorOf(kudos.LikersAmong(ctx, "posts", "p", []string{id})), errorOf(kudos.LikesPage(ctx, "posts", id, client.ListQuery{})),
				errorOf(kudos.EraseUser(ctx, id)), errorOf(kudos.EraseItem(ctx, "posts", id)), kudos.Pin(ctx, "posts", id), kudos.DropFailure(ctx, id),
			} {
				expectError(t, err, client.ErrInvalid)
			}
		}
		expect(t, p.requests(""), "0")
	})
}

func TestNewRefusesWhatCannotWorkAndShowsNoSecret(t *testing.T) {
	for _, err := range []error{
		errorOf(client.New("")), errorOf(client.New("kudos.example:8080")), errorOf(client.New("http://me:secret@kudos.example")),
		errorOf(client.New("http://kudos.example?key=secret")), errorOf(client.New(client.DefaultServer, client.WithKey("a secret"))),
		errorOf(client.New(client.DefaultServer, client.WithAttempts(0))), errorOf(client.New(client.DefaultServer, client.WithTimeout(0))),
	} {
		if err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got the error %v", err)
		}
	}
}
