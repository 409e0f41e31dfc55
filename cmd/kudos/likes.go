package main

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/client"
)

type likesCommand struct {
	Space string `arg:"" help:"The type of item, such as posts."`
	User  string `arg:"" help:"The user's id."`
	listing
}

func (*likesCommand) Help() string {
	return `Newest first. With --json, prints one page a line.

Examples:

	kudos likes posts alice --limit 10
	kudos likes posts alice --all --json`
}

func (c *likesCommand) Run(ctx context.Context) error {
	return c.list("ITEM", func(l client.Like) string { return l.Item }, func(kudos *client.Client, q client.ListQuery) (client.Page, error) {
		return kudos.LikesPage(ctx, c.Space, c.User, q)
	})
}
