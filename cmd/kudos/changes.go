package main

import (
	"bufio"
	"context"
	"os"

	"github.com/kudos-kv/kudos/pkg/client"
)

type changesCommand struct {
	Cursor string `placeholder:"CURSOR" help:"Where to start: a saved cursor, or now. The default is the oldest change kept."`
	Follow bool   `help:"Wait for more at the end, also through outages, until interrupted."`
	Space  string `placeholder:"SPACE" help:"Only changes in this space."`
	connection
	output // accepted as everywhere; the feed is always JSON
}

func (*changesCommand) Help() string {
	return `Prints JSON Lines. Changes may repeat or come out of order: for each pair, keep the highest version.
To resume, pass the last cursor among the lines that you handled; it may repeat some, and misses none.

Examples:

	kudos changes --space posts
	kudos changes --cursor now --follow`
}

func (c *changesCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	reached, away := "", false
	for page, err := range kudos.ChangePages(ctx, client.ChangesQuery{Cursor: c.Cursor, Space: c.Space, Follow: c.Follow}) {
		if c.Follow && ctx.Err() != nil {
			break
		}
		if err != nil {
			// A server that never answered is more likely a wrong address than an outage.
			if !c.Follow || reached == "" || !client.Temporary(err) {
				return err
			}
			if !away {
				notef("%v; waiting for it", err)
			}
			away = true
			continue
		}
		if err := printChanges(out, page.Changes); err != nil {
			return err
		}
		reached, away = page.Next, false
	}
	if reached != "" {
		notef("Resume with --cursor=%s", reached)
	}
	return nil
}

func printChanges(out *bufio.Writer, changes []client.Change) error {
	for _, change := range changes {
		if err := printJSON(out, change); err != nil {
			return err
		}
	}
	return out.Flush()
}
