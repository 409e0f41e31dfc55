package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/kudos-kv/kudos/pkg/like"
)

// Like sets the user's reaction to the default kind, and returns the write's version once it is
// on disk. From then on, reads that name the user show it.
func (c *Client) Like(ctx context.Context, space, item, user string) (version uint64, err error) {
	return c.React(ctx, space, item, user, "")
}

// React is [Client.Like] with a kind. It replaces the user's earlier reaction to the item.
func (c *Client) React(ctx context.Context, space, item, user, kind string) (version uint64, err error) {
	return c.writes.do(ctx, Event{Space: space, Item: item, User: user, Kind: kind})
}

// Unlike removes the user's reaction, if there is one.
func (c *Client) Unlike(ctx context.Context, space, item, user string) (version uint64, err error) {
	return c.writes.do(ctx, Event{Space: space, Item: item, User: user, Op: OpUnlike})
}

// An Outcome is the result of a write that waited for the store.
type Outcome struct {
	Summary        // the item as the writer sees it
	Version uint64 `json:"version"`
	Changed bool   `json:"changed"` // this call made the difference, so notify the author now
	// Applied is false if the server stopped waiting, after five seconds. The write is on disk all
	// the same, but only Version is known.
	Applied bool `json:"applied"`
}

// ReactAndWait is [Client.React] that returns once the write is in the store. It is never shared
// with other calls. An empty kind is the default kind.
func (c *Client) ReactAndWait(ctx context.Context, space, item, user, kind string) (Outcome, error) {
	return c.writeAndWait(ctx, http.MethodPut, Event{Space: space, Item: item, User: user, Kind: kind})
}

// UnlikeAndWait is [Client.Unlike] that returns once the write is in the store.
func (c *Client) UnlikeAndWait(ctx context.Context, space, item, user string) (Outcome, error) {
	return c.writeAndWait(ctx, http.MethodDelete, Event{Space: space, Item: item, User: user})
}

func (c *Client) writeAndWait(ctx context.Context, method string, e Event) (Outcome, error) {
	if err := e.check(); err != nil {
		return Outcome{}, refuse(err)
	}
	r := request{method: method, path: itemPath(e.Space, e.Item) + "/likes/" + url.PathEscape(e.User),
		query: params("wait", "true"), write: true}
	if e.Kind != "" {
		r.body = append(appendField(nil, `{"kind":`, e.Kind), '}')
	}
	var outcome Outcome
	status, err := c.call(ctx, r, &outcome)
	outcome.Applied = status == http.StatusOK
	return outcome, err
}

// EraseUser removes every like of a user, in all spaces. It returns once the order is on disk,
// and the likes go in the background.
func (c *Client) EraseUser(ctx context.Context, user string) (version uint64, err error) {
	if err := like.CheckID("user", user); err != nil {
		return 0, refuse(err)
	}
	return c.erase(ctx, userPath(user))
}

// EraseItem removes every like of an item, as [Client.EraseUser] does for a user.
func (c *Client) EraseItem(ctx context.Context, space, item string) (version uint64, err error) {
	if err := checkIn(space, "item", item); err != nil {
		return 0, err
	}
	return c.erase(ctx, itemPath(space, item))
}

func (c *Client) erase(ctx context.Context, path string) (uint64, error) {
	receipt, err := fetch[Receipt](ctx, c, request{method: http.MethodDelete, path: path, write: true})
	return receipt.Version, err
}
