package main

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/kudos-kv/kudos/pkg/client"
)

const fullListPage = 1000

// listing is what likers and likes have in common.
type listing struct {
	Limit  int       `placeholder:"N" help:"Likes in a page, at most 1000. The default is 50."`
	All    bool      `help:"Print every page, not only the first."`
	Cursor string    `placeholder:"CURSOR" help:"Go on from an earlier page."`
	Since  time.Time `placeholder:"TIME" help:"Only likes at or after this RFC 3339 time, or date in UTC."`
	Until  time.Time `placeholder:"TIME" help:"Only likes before this RFC 3339 time, or date in UTC."`
	connection
	output
}

type likersCommand struct {
	itemArgs
	Among []string `placeholder:"USER" sep:"none" help:"Only this user's like. Repeat it for up to 200 users."`
	listing
}

func (*likersCommand) Help() string {
	return `Newest first. With --json, prints one page a line.

Examples:

	kudos likers posts 42
	kudos likers posts 42 --all --since 2026-01-01
	kudos likers posts 42 --among alice --among bob`
}

func (c *likersCommand) Run(ctx context.Context) error {
	if len(c.Among) > 0 && c.query() != (client.ListQuery{}) {
		return usagef("--among gives one page, so it takes no --limit, --cursor, --since or --until")
	}
	return c.list("USER", func(l client.Like) string { return l.User }, func(kudos *client.Client, q client.ListQuery) (client.Page, error) {
		if len(c.Among) > 0 {
			return kudos.LikersAmong(ctx, c.Space, c.Item, c.Among)
		}
		return kudos.LikersPage(ctx, c.Space, c.Item, q)
	})
}

func (c *listing) query() client.ListQuery {
	return client.ListQuery{Cursor: c.Cursor, Limit: c.Limit, Since: c.Since, Until: c.Until}
}

func (c *listing) list(heading string, peer func(client.Like) string, read func(*client.Client, client.ListQuery) (client.Page, error)) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	q := c.query()
	if c.All {
		q.Limit = cmp.Or(q.Limit, fullListPage)
	}
	for ; ; heading = "" {
		page, err := read(kudos, q)
		if err != nil {
			return err
		}
		if err := c.printPage(page, heading, peer); err != nil {
			return err
		}
		if q.Cursor = page.Next; q.Cursor == "" || !c.All {
			return nil
		}
	}
}

func (c *listing) printPage(page client.Page, heading string, peer func(client.Like) string) error {
	err := c.print(page, func(w io.Writer) {
		if heading != "" {
			row(w, heading, "KIND", "AT")
		}
		for _, l := range page.Likes {
			row(w, peer(l), l.Kind, shownTime(l.At))
		}
	})
	if !c.JSON && page.Stale {
		notef("This page is stale: it may lack recent writes.")
	}
	if !c.JSON && !c.All && page.Next != "" {
		notef("There is more: pass --all, or --cursor=%s", page.Next)
	}
	return err
}
