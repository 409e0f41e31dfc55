package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/client"
)

type getCommand struct {
	Space  string   `arg:"" help:"The type of item, such as posts."`
	Items  []string `arg:"" name:"item" sep:"none" help:"The items' ids."`
	Viewer string   `placeholder:"USER" help:"Also show this user's reaction."`
	connection
	output
}

func (*getCommand) Help() string {
	return `With --json, prints one summary a line. Exits 1 if an item cannot be read now.

Examples:

	kudos get posts 42
	kudos get posts 42 43 44 --viewer alice --json`
}

func (c *getCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	summaries, err := kudos.Items(ctx, c.Space, c.Items, c.Viewer)
	if err != nil {
		return err
	}
	if err := c.printSummaries(summaries); err != nil {
		return err
	}
	if slices.ContainsFunc(summaries, func(s client.Summary) bool { return s.Unknown }) {
		return errors.New("some items cannot be read now; see kudos status")
	}
	return nil
}

func (c *getCommand) printSummaries(summaries []client.Summary) error {
	if !c.JSON {
		return c.print(nil, func(w io.Writer) { c.table(w, summaries) })
	}
	for _, s := range summaries {
		if err := printJSON(os.Stdout, show(s, c.Viewer != "")); err != nil {
			return err
		}
	}
	return nil
}

func (c *getCommand) table(w io.Writer, summaries []client.Summary) {
	withViewer := c.Viewer != ""
	row(w, "ITEM", "COUNT", "KINDS", when(withViewer, "VIEWER"))
	for _, s := range summaries {
		if s.Unknown {
			row(w, s.Item, "unknown")
			continue
		}
		var kinds []string
		for _, kind := range slices.Sorted(maps.Keys(s.Kinds)) {
			kinds = append(kinds, fmt.Sprintf("%s=%d", kind, s.Kinds[kind]))
		}
		row(w, s.Item, s.Count, cmp.Or(strings.Join(kinds, " "), "-"), when(withViewer, cmp.Or(s.Kind, "-")),
			when(s.Stale, "(stale)")+when(s.Erasing, "(erasing)"))
	}
}

// shownSummary is a summary as the server words it: no count when that is unknown, and "liked" exactly when there is a viewer.
type shownSummary struct {
	client.Summary
	Count *int64           `json:"count,omitempty"`
	Kinds map[string]int64 `json:"kinds,omitzero"`
	Liked *bool            `json:"liked,omitempty"`
}

func show(s client.Summary, withViewer bool) shownSummary {
	shown := shownSummary{Summary: s}
	if !s.Unknown {
		shown.Count, shown.Kinds = &s.Count, s.Kinds
		if withViewer {
			shown.Liked = &s.Liked
		}
	}
	return shown
}
