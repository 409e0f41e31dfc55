package client_test

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

var noon = time.Date(2024, 3, 4, 12, 0, 0, 0, time.UTC)

// users walks to the end, and returns the last error.
func users(likes iter.Seq2[client.Like, error]) (users []string, err error) {
	for l, failure := range likes {
		if err = failure; err == nil {
			users = append(users, l.User)
		}
	}
	return users, err
}

// store sends events, and waits until they are in the store.
func store(t *testing.T, kudos *client.Client, mode client.Mode, events ...client.Event) {
	must(kudos.Send(t.Context(), events, mode, true))
	apitest.Eventually(t, "the store to catch up", func() bool { return must(kudos.Status(t.Context())).Settled() })
}

func TestIterators(t *testing.T) {
	t.Parallel()
	server := stacktest.Kudos(t)
	ctx, kudos, byTwo := t.Context(), connect(t, server.URL), client.ListQuery{Limit: 2}
	for i, user := range []string{"a", "b", "c", "d", "e"} {
		store(t, kudos, client.Live, client.Event{Space: "posts", Item: "p", User: user, At: noon.Add(time.Duration(i) * time.Hour)})
	}

	t.Run("walk every page, newest first, through an outage", func(t *testing.T) {
		flaky := connect(t, newProxy(t, server.URL, pass, badGateway).URL)
		expect(t, must(users(flaky.Likers(ctx, "posts", "p", byTwo))), "[e d c b a]")
	})
	t.Run("keep their window on later pages, and can be walked again", func(t *testing.T) {
		window := kudos.Likers(ctx, "posts", "p", client.ListQuery{Limit: 1, Since: noon.Add(time.Hour), Until: noon.Add(4 * time.Hour)})
		expect(t, must(users(window)), "[d c b]")
		expect(t, must(users(window)), "[d c b]")
	})
	t.Run("fetch no page that the loop does not reach", func(t *testing.T) {
		p := newProxy(t, server.URL)
		for l := range connect(t, p.URL).Likers(ctx, "posts", "p", byTwo) {
			if l.User == "c" {
				break
			}
		}
		expect(t, p.requests(""), "2")
	})
	t.Run("end with the error", func(t *testing.T) {
		got, err := users(connect(t, newProxy(t, server.URL, pass, badGateway).URL, client.WithAttempts(1)).Likers(ctx, "posts", "p", byTwo))
		expect(t, got, "[e d]")
		expectError(t, err, client.ErrUnavailable)
	})
	t.Run("among no friends, nobody likes", func(t *testing.T) {
		expect(t, must(kudos.LikersAmong(ctx, "posts", "p", nil)).Likes, "[]")
	})
	t.Run("an export that is cut says so, even between lines", func(t *testing.T) {
		withoutEndMark := func(body []byte) int { return bytes.LastIndexByte(bytes.TrimSpace(body), '\n') + 1 }
		flaky := connect(t, newProxy(t, server.URL, cutReply(half), cutReply(withoutEndMark)).URL)
		export := func() ([]string, error) { return users(must(flaky.Export(ctx, client.ExportQuery{})).Likes()) }
		expectError(t, errorOf(export()), client.ErrTruncated)
		expectError(t, errorOf(export()), client.ErrTruncated)
		expect(t, slices.Sorted(slices.Values(must(export()))), "[a b c d e]")
	})
	t.Run("the feed resumes from any change's cursor and misses nothing", func(t *testing.T) {
		feed := func(cursor string) (users, cursors []string) {
			for change, err := range kudos.Changes(ctx, client.ChangesQuery{Cursor: cursor, Limit: 2}) {
				apitest.Must(t, err)
				users, cursors = append(users, change.User), append(cursors, change.Cursor)
			}
			return users, cursors
		}
		all, cursors := feed("")
		expect(t, slices.Compact(slices.Clone(all)), "[a b c d e]")
		for i, cursor := range cursors {
			if rest, _ := feed(cursor); len(rest) < len(all)-i-1 || !slices.Equal(rest, all[len(all)-len(rest):]) {
				t.Errorf("after %s comes %s", all[i], rest)
			}
		}
	})
	t.Run("a follower misses nothing that happened during an outage", func(t *testing.T) {
		flaky := connect(t, newProxy(t, server.URL, pass, badGateway).URL, client.WithAttempts(1))
		var seen []string
		for change, err := range flaky.Changes(ctx, client.ChangesQuery{Cursor: client.Now, Follow: true}) {
			if err == nil {
				seen = append(seen, change.User)
				break
			}
			expectError(t, err, client.ErrUnavailable)
			must(kudos.Like(ctx, "posts", "p", "late"))
		}
		expect(t, seen, "[late]")
	})
}

func TestIDsComeBackAsTheyWentIn(t *testing.T) {
	t.Parallel()
	ctx, kudos := t.Context(), connect(t, stacktest.Kudos(t, "--kinds", "like,👍").URL)
	ids := []string{"007", "a/b", "a+b c", "?x=1&y#z", "%2F", `"\`, "a,b", "...", "👍🏽", "<b>\u2028"}
	for _, id := range ids {
		want := client.Like{Space: "posts", Item: id, User: id, Kind: "👍", At: noon}
		store(t, kudos, client.History, client.Event{Space: "posts", Item: id, User: id, Kind: "👍", At: noon})
		var got []client.Like
		for _, likes := range []iter.Seq2[client.Like, error]{
			kudos.Likers(ctx, "posts", id, client.ListQuery{}), kudos.Likes(ctx, "posts", id, client.ListQuery{}),
			must(kudos.Export(ctx, client.ExportQuery{User: id})).Likes(),
		} {
			for l, err := range likes {
				got = append(got, must(l, err))
			}
		}
		got = append(got, must(kudos.LikersAmong(ctx, "posts", id, []string{"nobody", id})).Likes...)
		expect(t, got, fmt.Sprint(slices.Repeat([]client.Like{want}, 4)))
		expect(t, must(kudos.Item(ctx, "posts", id, id)).Kind, "👍")
		expect(t, must(kudos.User(ctx, id)).Spaces, "map[posts:1]")
		must(kudos.Unlike(ctx, "posts", id, id))
		expect(t, must(kudos.Item(ctx, "posts", id, id)).Liked, "false")
	}

	many := slices.Repeat(ids, 110) // more than one request takes
	var answered []string
	for _, summary := range must(kudos.Items(ctx, "posts", many, "")) {
		answered = append(answered, summary.Item)
	}
	if !slices.Equal(answered, many) {
		t.Errorf("Items answered for %q", answered)
	}
}
