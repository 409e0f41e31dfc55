package main

import (
	"errors"
	"syscall"

	"github.com/kudos-kv/kudos/pkg/client"
)

// connection holds the flags of every command that calls a server. Embed it.
type connection struct {
	Server string `default:"http://127.0.0.1:8080" placeholder:"URL" help:"The server to call."`
	Key    string `placeholder:"KEY" help:"API key. Prefer the variable, which other users cannot see."`
}

func (c connection) client(options ...client.Option) (*client.Client, error) {
	kudos, err := client.New(c.Server, append(options, client.WithKey(c.Key))...)
	if err != nil {
		return nil, usageError{err}
	}
	return kudos, nil
}

// advice adds the command line's part to an error of the client.
func advice(err error) string {
	switch {
	case errors.Is(err, client.ErrUnavailable) && errors.Is(err, syscall.ECONNREFUSED):
		return "; start the server with kudos serve, or give its address with --server"
	case errors.Is(err, client.ErrUnauthorized):
		return "; give a key with --key or KUDOS_KEY"
	}
	return ""
}
