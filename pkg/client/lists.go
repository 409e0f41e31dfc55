package client

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/url"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

// A Like is one user's standing reaction to one item.
type Like struct {
	Space string    `json:"space"`
	Item  string    `json:"item"`
	User  string    `json:"user"`
	Kind  string    `json:"kind"`
	At    time.Time `json:"at,omitzero"`     // zero for history that came without a time
	Stale bool      `json:"stale,omitempty"` // its page may lack recent writes
}

// MarshalJSON writes the time as the server does.
func (l Like) MarshalJSON() ([]byte, error) {
	type fields Like
	return json.Marshal(struct {
		fields
		At string `json:"at,omitempty"`
	}{fields(l), formatTime(l.At, like.TimeLayout)})
}

// A ListQuery selects part of a newest-first list. Its zero value starts at the newest like.
type ListQuery struct {
	Cursor string    // a page's Next
	Limit  int       // per page: 50 by default, at most 1,000
	Since  time.Time // inclusive
	Until  time.Time // exclusive
}

// A Page is part of a list.
type Page struct {
	Likes []Like `json:"likes"`
	Next  string `json:"next,omitempty"` // empty on the last page
	Stale bool   `json:"stale,omitempty"`
}

// LikersPage returns one page of an item's likes.
func (c *Client) LikersPage(ctx context.Context, space, item string, q ListQuery) (Page, error) {
	if err := checkIn(space, "item", item); err != nil {
		return Page{}, err
	}
	return c.page(ctx, itemPath(space, item), q.values(), Like{Space: space, Item: item})
}

// LikersAmong returns the likes of an item by up to 200 given users: "friends who liked".
func (c *Client) LikersAmong(ctx context.Context, space, item string, users []string) (Page, error) {
	if err := cmp.Or(checkIn(space, "item", item), checkIn(space, "user", users...)); err != nil {
		return Page{}, err
	}
	if len(users) == 0 { // with no user, the route would list everyone
		return Page{Likes: []Like{}}, nil
	}
	return c.page(ctx, itemPath(space, item), url.Values{"user": users}, Like{Space: space, Item: item})
}

// LikesPage returns one page of a user's likes in a space.
func (c *Client) LikesPage(ctx context.Context, space, user string, q ListQuery) (Page, error) {
	if err := checkIn(space, "user", user); err != nil {
		return Page{}, err
	}
	return c.page(ctx, spacePath(space)+"/users/"+url.PathEscape(user), q.values(), Like{Space: space, User: user})
}

// Likers walks an item's likes, newest first, fetching pages as the loop needs them. Every like
// that stands unchanged throughout comes exactly once. An error ends the walk.
func (c *Client) Likers(ctx context.Context, space, item string, q ListQuery) iter.Seq2[Like, error] {
	return q.walk(func(q ListQuery) (Page, error) { return c.LikersPage(ctx, space, item, q) })
}

// Likes walks a user's likes in a space, as [Client.Likers] does an item's.
func (c *Client) Likes(ctx context.Context, space, user string, q ListQuery) iter.Seq2[Like, error] {
	return q.walk(func(q ListQuery) (Page, error) { return c.LikesPage(ctx, space, user, q) })
}

// page fills in the parts of each like that the reply leaves to the path.
func (c *Client) page(ctx context.Context, owner string, query url.Values, known Like) (Page, error) {
	page, err := fetch[Page](ctx, c, get(owner+"/likes", query))
	for i := range page.Likes {
		l := &page.Likes[i]
		l.Space, l.Item, l.User, l.Stale = known.Space, cmp.Or(known.Item, l.Item), cmp.Or(known.User, l.User), page.Stale
	}
	return page, err
}

func (q ListQuery) values() url.Values {
	return params("cursor", q.Cursor, "limit", formatLimit(q.Limit),
		"since", formatTime(q.Since, time.RFC3339Nano), "until", formatTime(q.Until, time.RFC3339Nano))
}

func (q ListQuery) walk(read func(ListQuery) (Page, error)) iter.Seq2[Like, error] {
	return walk(q.Cursor, func(cursor string) ([]Like, string, error) {
		page, err := read(ListQuery{Cursor: cursor, Limit: q.Limit, Since: q.Since, Until: q.Until})
		return page.Likes, page.Next, err
	})
}

func walk[T any](start string, read func(cursor string) (page []T, next string, err error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for cursor := start; ; {
			page, next, err := read(cursor)
			if err != nil {
				var none T
				yield(none, err)
				return
			}
			for _, entry := range page {
				if !yield(entry, nil) {
					return
				}
			}
			if cursor = next; cursor == "" {
				return
			}
		}
	}
}

func formatLimit(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func formatTime(t time.Time, layout string) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(layout)
}
