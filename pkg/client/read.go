package client

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"github.com/kudos-kv/kudos/pkg/like"
)

const maxLookup = 1000 // ids that the server takes in one call

// A Summary is an item's counts, and the viewer's reaction if a viewer was named.
type Summary struct {
	Item    string           `json:"item"`
	Count   int64            `json:"count"`
	Kinds   map[string]int64 `json:"kinds"`
	Liked   bool             `json:"liked,omitempty"`
	Kind    string           `json:"kind,omitempty"`
	Stale   bool             `json:"stale,omitempty"`   // it may lack recent writes, even the viewer's
	Erasing bool             `json:"erasing,omitempty"` // an erasure is still removing its likes
	Unknown bool             `json:"unknown,omitempty"` // it cannot be read now: Count means nothing
}

// Totals counts a user's likes.
type Totals struct {
	User    string           `json:"user"`
	Count   int64            `json:"count"`
	Spaces  map[string]int64 `json:"spaces"`
	Stale   bool             `json:"stale,omitempty"`
	Erasing bool             `json:"erasing,omitempty"`
}

// Item returns an item's summary. The viewer may be empty.
func (c *Client) Item(ctx context.Context, space, item, viewer string) (Summary, error) {
	if err := cmp.Or(checkIn(space, "item", item), checkOptional("user", viewer)); err != nil {
		return Summary{}, err
	}
	return fetch[Summary](ctx, c, get(itemPath(space, item), params("viewer", viewer)))
}

// Items returns the summaries of any number of items, in the order asked, with one request for
// each thousand. An item that cannot be read now is marked [Summary.Unknown].
func (c *Client) Items(ctx context.Context, space string, items []string, viewer string) ([]Summary, error) {
	if err := cmp.Or(checkIn(space, "item", items...), checkOptional("user", viewer)); err != nil {
		return nil, err
	}
	type lookup struct {
		IDs    []string `json:"ids"`
		Viewer string   `json:"viewer,omitempty"`
	}
	type found struct {
		Items []Summary `json:"items"`
		Stale bool      `json:"stale"`
	}
	summaries := make([]Summary, 0, len(items))
	for ids := range slices.Chunk(items, maxLookup) {
		reply, err := fetch[found](ctx, c, post(spacePath(space)+"/lookup", lookup{ids, viewer}))
		if err != nil {
			return nil, err
		}
		if len(reply.Items) != len(ids) {
			return nil, fmt.Errorf("%s answered for %d of %d items; check the address", c.base, len(reply.Items), len(ids))
		}
		for _, s := range reply.Items {
			s.Stale = s.Stale || reply.Stale
			summaries = append(summaries, s)
		}
	}
	return summaries, nil
}

// User returns a user's totals.
func (c *Client) User(ctx context.Context, user string) (Totals, error) {
	if err := like.CheckID("user", user); err != nil {
		return Totals{}, refuse(err)
	}
	return fetch[Totals](ctx, c, get(userPath(user), nil))
}

// checkIn checks a space and ids. In a path, an empty id or ".." would name another route.
func checkIn(space, role string, ids ...string) error {
	err := like.CheckSpace(space)
	for _, id := range ids {
		err = cmp.Or(err, like.CheckID(role, id))
	}
	return refuse(err)
}

func checkOptional(role, id string) error {
	if id == "" {
		return nil
	}
	return refuse(like.CheckID(role, id))
}

func spacePath(space string) string      { return "/v1/spaces/" + space }
func itemPath(space, item string) string { return spacePath(space) + "/items/" + url.PathEscape(item) }
func userPath(user string) string        { return "/v1/users/" + url.PathEscape(user) }
