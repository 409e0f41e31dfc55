package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	watchEvery  = time.Second
	clearScreen = "\x1b[H\x1b[2J"
)

type hotkeysCommand struct {
	connection
	output

	List  hotkeysListCommand  `cmd:"" default:"withargs" help:"List the hot items of all nodes, hottest first. This is the default."`
	Pin   hotkeysPinCommand   `cmd:"" help:"Keep an item in every node's memory, also after restarts."`
	Evict hotkeysEvictCommand `cmd:"" help:"Unpin an item, and drop it from every node's memory."`
}

func (*hotkeysCommand) Help() string {
	return `Nodes find much-read items by themselves and serve them from memory. Pin one ahead of a known rush.

Examples:

	kudos hotkeys --watch
	kudos hotkeys pin posts 42
	kudos hotkeys evict posts 42`
}

type hotkeysListCommand struct {
	Watch bool `help:"List them again every second, until interrupted."`
}

func (c *hotkeysListCommand) Run(ctx context.Context, parent *hotkeysCommand) error {
	kudos, err := parent.client()
	if err != nil {
		return err
	}
	if err := c.list(ctx, kudos, parent.output); err != nil || !c.Watch {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(watchEvery):
		}
		switch err := c.list(ctx, kudos, parent.output); {
		case err == nil, ctx.Err() != nil:
		case client.Temporary(err):
			notef("%v", err)
		default:
			return err
		}
	}
}

func (c *hotkeysListCommand) list(ctx context.Context, kudos *client.Client, out output) error {
	keys, err := kudos.HotKeys(ctx)
	if err != nil {
		return err
	}
	if c.Watch && !out.JSON && term.IsTerminal(int(os.Stdout.Fd())) {
		fmt.Print(clearScreen)
	}
	return out.print(map[string]any{"keys": keys}, func(w io.Writer) {
		row(w, "SPACE", "ITEM", "READS/S", "PINNED")
		for _, key := range keys {
			row(w, key.Space, key.Item, fmt.Sprintf("%.0f", key.ReadsPerSecond), when(key.Pinned, "yes"))
		}
	})
}

type hotkeysPinCommand struct{ itemArgs }

func (c *hotkeysPinCommand) Run(ctx context.Context, parent *hotkeysCommand) error {
	return parent.set(ctx, c.itemArgs, (*client.Client).Pin, "pinned")
}

type hotkeysEvictCommand struct{ itemArgs }

func (c *hotkeysEvictCommand) Run(ctx context.Context, parent *hotkeysCommand) error {
	return parent.set(ctx, c.itemArgs, (*client.Client).Evict, "evicted")
}

func (c *hotkeysCommand) set(ctx context.Context, key itemArgs, call func(*client.Client, context.Context, string, string) error, done string) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	if err := call(kudos, ctx, key.Space, key.Item); err != nil {
		return err
	}
	return c.printf(map[string]any{"space": key.Space, "item": key.Item, done: true}, "%s %s %s", done, key.Space, key.Item)
}
