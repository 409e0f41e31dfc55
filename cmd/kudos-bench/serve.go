package main

import (
	"context"
	"fmt"
	"net"
	"net/http"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/designs"
)

// serveCommand serves one of the usual designs, in a process of its own as Kudos has. It takes the
// flags and prints the line of kudos serve, so that the same code can start, kill and restart both.
type serveCommand struct {
	Design, Backend, Data string
	Listen                string `default:"127.0.0.1:0"`
}

func (c serveCommand) Run(ctx context.Context) error {
	handler, err := designs.Handler(ctx, c.Design, c.Backend)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
	fmt.Printf("Kudos is listening on http://%s\n", listener.Addr())
	if err := http.Serve(listener, handler); ctx.Err() == nil {
		return err
	}
	return nil
}
