package main

import (
	"context"
	"fmt"
	"io"
)

type statusCommand struct {
	connection
	output
}

func (*statusCommand) Help() string {
	return `When backlog, retrying, failed and erasing are all 0, every acknowledged write is in the store.
Exits 1 if the log, the store or the cache is not ok.

Examples:

	kudos status
	kudos status --server https://kudos.example.com --json`
}

func (c *statusCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	s, err := kudos.Status(ctx)
	if err != nil {
		return err
	}
	err = c.print(s, func(w io.Writer) {
		row(w, "backlog", s.Backlog)
		row(w, "retrying", s.Retrying)
		row(w, "failed", s.Failed)
		row(w, "erasing", s.Erasing)
		row(w, "lag", fmt.Sprintf("%.0f ms", s.LagMS))
		row(w, "log", fmt.Sprintf("%s, %.0f%% used", s.Log, s.LogUsedPercent))
		row(w, "store", s.Store)
		row(w, "cache", s.Cache)
	})
	if err == nil && (s.Log != "ok" || s.Store != "ok" || s.Cache != "ok") {
		return fmt.Errorf("the log is %s, the store is %s and the cache is %s; see the server's log", s.Log, s.Store, s.Cache)
	}
	return err
}
