package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/kudos-kv/kudos/pkg/client"
)

type failuresCommand struct {
	Space string `placeholder:"SPACE" help:"Only failures with an event in this space."`
	Item  string `placeholder:"ITEM" help:"Only failures with an event of this item."`
	User  string `placeholder:"USER" help:"Only failures with an event of this user."`
	connection
	output

	List   failuresListCommand   `cmd:"" default:"withargs" help:"List failures with their causes. This is the default."`
	Replay failuresReplayCommand `cmd:"" help:"Apply failures again: those selected, or else all."`
	Drop   failuresDropCommand   `cmd:"" help:"Discard failures for good, each with all of its events."`
}

func (*failuresCommand) Help() string {
	return `A failure holds acknowledged writes that the store still rejected after every retry.
Replay is always safe: events keep their versions, so none counts twice or undoes a later write.

Examples:

	kudos failures list --space posts
	kudos failures replay --user alice --dry-run
	kudos failures drop 17 18`
}

func (c *failuresCommand) filter() client.FailureFilter {
	return client.FailureFilter{Space: c.Space, Item: c.Item, User: c.User}
}

// failureSelection narrows the filter of failuresCommand.
type failureSelection struct {
	IDs    []string `arg:"" optional:"" name:"id" help:"Only these failures."`
	DryRun bool     `help:"Only say how many there are."`
}

func (s failureSelection) report(out output, verb string, n int) error {
	return out.printf(map[string]any{verb: n, "dry_run": s.DryRun}, "%s%s %d", when(s.DryRun, "would have "), verb, n)
}

type failuresListCommand struct {
	Limit  int    `placeholder:"N" help:"Failures in a page."`
	Cursor string `placeholder:"CURSOR" help:"Go on from an earlier page."`
	Events bool   `help:"Show each failure's events too. JSON always has them."`
}

func (c *failuresListCommand) Run(ctx context.Context, parent *failuresCommand) error {
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	page, err := kudos.FailuresPage(ctx, parent.filter(), c.Cursor, c.Limit)
	for err == nil && len(page.Failures) == 0 && page.Next != "" { // a filter can leave a page empty
		page, err = kudos.FailuresPage(ctx, parent.filter(), page.Next, c.Limit)
	}
	if err != nil {
		return err
	}
	err = parent.print(page, func(w io.Writer) { c.table(w, page.Failures) })
	if !parent.JSON && page.Next != "" {
		notef("There is more: pass --cursor=%s", page.Next)
	}
	return err
}

func (c *failuresListCommand) table(w io.Writer, failures []client.Failure) {
	row(w, "ID", "FAILED AT", "ATTEMPTS", "EVENTS", "CAUSE")
	for _, f := range failures {
		row(w, f.ID, shownTime(f.FailedAt), f.Attempts, len(f.Events), f.Cause)
		if !c.Events {
			continue
		}
		for _, e := range f.Events {
			row(w, "", "", "", e.Op, fmt.Sprintf("space=%q item=%q user=%q kind=%q version=%d", e.Space, e.Item, e.User, e.Kind, e.Version))
		}
	}
}

type failuresReplayCommand struct{ failureSelection }

func (c *failuresReplayCommand) Run(ctx context.Context, parent *failuresCommand) error {
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	n, err := kudos.ReplayFailures(ctx, client.Replay{IDs: c.IDs, FailureFilter: parent.filter(), DryRun: c.DryRun})
	if err != nil {
		return err
	}
	if err := c.report(parent.output, "replayed", n); err != nil {
		return err
	}
	if named := len(slices.Compact(slices.Sorted(slices.Values(c.IDs)))); n < named {
		return fmt.Errorf("only %d of the %d ids matched a failure; see kudos failures list", n, named)
	}
	return nil
}

type failuresDropCommand struct {
	failureSelection
	All bool `env:"-" help:"Drop every failure that --space, --item and --user leave."`
}

func (c *failuresDropCommand) Run(ctx context.Context, parent *failuresCommand) error {
	if named := len(c.IDs) > 0; named == c.All { // a filter alone is not enough, since it may come from a variable
		return usagef("dropping loses acknowledged writes, so either give ids, or pass --all, which --space, --item and --user narrow")
	}
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	ids, err := c.resolve(ctx, kudos, parent.filter())
	if err != nil {
		return err
	}
	if !c.DryRun {
		for n, id := range ids {
			if err := kudos.DropFailure(ctx, id); err != nil {
				return fmt.Errorf("dropped %d of %d, then failure %s: %w", n, len(ids), id, err)
			}
		}
	}
	return c.report(parent.output, "dropped", len(ids))
}

// resolve returns the selected ids, so that a mistyped one stops the command before it drops any.
func (c *failuresDropCommand) resolve(ctx context.Context, kudos *client.Client, filter client.FailureFilter) (ids []string, err error) {
	for failure, err := range kudos.Failures(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if len(c.IDs) == 0 || slices.Contains(c.IDs, failure.ID) {
			ids = append(ids, failure.ID)
		}
	}
	for _, id := range c.IDs {
		if !slices.Contains(ids, id) {
			return nil, fmt.Errorf("there is no failure %s to select, so none was dropped; see kudos failures list", id)
		}
	}
	return ids, nil
}
