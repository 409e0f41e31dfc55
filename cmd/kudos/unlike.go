package main

import "context"

type unlikeCommand struct{ pairWrite }

func (*unlikeCommand) Help() string {
	return `Removes the user's reaction, whatever its kind. If there is none, no count changes.

Examples:

	kudos unlike posts 42 alice --wait`
}

func (c *unlikeCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	if c.Wait {
		return c.printOutcome(kudos.UnlikeAndWait(ctx, c.Space, c.Item, c.User))
	}
	return c.printVersion(kudos.Unlike(ctx, c.Space, c.Item, c.User))
}
