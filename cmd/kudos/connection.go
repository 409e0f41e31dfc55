package main

import "github.com/kudos-kv/kudos/pkg/client"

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
