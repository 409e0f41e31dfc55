package main

import (
	"context"

	"github.com/kudos-kv/kudos/pkg/client"
)

// itemArgs are the arguments that name an item.
type itemArgs struct {
	Space string `arg:"" help:"The type of item, such as posts."`
	Item  string `arg:"" help:"The item's id."`
}

// pairWrite is what like and unlike have in common.
type pairWrite struct {
	itemArgs
	User string `arg:"" help:"The user's id."`
	Wait bool   `help:"Wait until the write is in the store, and show the item."`
	connection
	output
}

type likeCommand struct {
	Kind string `placeholder:"KIND" help:"The kind of reaction, if not the server's first."`
	pairWrite
}

func (*likeCommand) Help() string {
	return `Returns once the like is on disk. It replaces the user's earlier reaction to the item.

Examples:

	kudos like posts 42 alice
	kudos like posts 42 alice --kind love --wait
	kudos like -- videos -x7Kq alice`
}

func (c *likeCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	if c.Wait {
		return c.printOutcome(kudos.ReactAndWait(ctx, c.Space, c.Item, c.User, c.Kind))
	}
	return c.printVersion(kudos.React(ctx, c.Space, c.Item, c.User, c.Kind))
}

func (o output) printVersion(version uint64, err error) error {
	if err != nil {
		return err
	}
	return o.printf(map[string]uint64{"version": version}, "accepted, version %d", version)
}

func (o output) printOutcome(outcome client.Outcome, err error) error {
	if err != nil {
		return err
	}
	if !outcome.Applied {
		notef("The write is on disk, but the store is behind; see kudos status.")
		return o.printVersion(outcome.Version, nil)
	}
	shown := struct {
		shownSummary
		Version uint64 `json:"version"`
		Changed bool   `json:"changed"`
	}{show(outcome.Summary, true), outcome.Version, outcome.Changed}
	effect := "unchanged"
	if outcome.Changed {
		effect = "changed"
	}
	return o.printf(shown, "%s, count %d, version %d", effect, outcome.Count, outcome.Version)
}
