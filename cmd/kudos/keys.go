package main

import (
	"context"
	"io"
	"strings"

	"github.com/kudos-kv/kudos/pkg/access"
)

type keysCommand struct {
	File string `name:"keys" required:"" placeholder:"FILE" help:"The key file, as given to kudos serve."`
	output

	Add    keysAddCommand    `cmd:"" help:"Make a key and print it, once. The file holds only its hash."`
	List   keysListCommand   `cmd:"" default:"withargs" help:"List the names and rights of the keys. This is the default."`
	Remove keysRemoveCommand `cmd:"" help:"Revoke a key."`
}

func (*keysCommand) Help() string {
	return `These commands edit the file. A running server picks up the change within a second.

Examples:

	kudos keys add ops --keys keys.json --scope admin
	kudos keys add web --keys keys.json --scope write --spaces posts,comments
	kudos keys remove web --keys keys.json`
}

type keysAddCommand struct {
	Name   string       `arg:"" help:"What the key is called in lists and logs."`
	Scope  access.Scope `required:"" placeholder:"SCOPE" help:"read, write or admin; each includes the one before."`
	Spaces *string      `placeholder:"A,B" help:"Limit the key to these spaces."`
}

func (c *keysAddCommand) Run(ctx context.Context, parent *keysCommand) error {
	key := access.Key{Name: c.Name, Scope: c.Scope}
	if c.Spaces != nil { // an empty value is refused below: an unset shell variable must not open every space
		key.Spaces = strings.Split(*c.Spaces, ",")
	}
	if err := key.Check(); err != nil {
		return usageError{err}
	}
	secret, err := access.Add(ctx, parent.File, key)
	if err != nil {
		return err
	}
	if key.Scope == access.Admin && !key.Unlimited() {
		notef("Key %s is limited to spaces, so it can read and write there but cannot use /v1/admin.", key.Name)
	}
	return parent.printf(struct {
		access.Key
		Secret string `json:"key"`
	}{key, secret}, "%s", secret)
}

type keysListCommand struct{}

func (*keysListCommand) Run(parent *keysCommand) error {
	keys, err := access.List(parent.File)
	if err != nil {
		return err
	}
	return parent.print(map[string]any{"keys": keys}, func(w io.Writer) {
		row(w, "NAME", "SCOPE", "SPACES", "CREATED")
		for _, key := range keys {
			row(w, key.Name, key.Scope, strings.Join(key.Spaces, ",")+when(key.Unlimited(), "*"), shownTime(key.Created))
		}
	})
}

type keysRemoveCommand struct {
	Name string `arg:"" help:"The key's name."`
}

func (c *keysRemoveCommand) Run(ctx context.Context, parent *keysCommand) error {
	if err := access.Remove(ctx, parent.File, c.Name); err != nil {
		return err
	}
	return parent.printf(map[string]any{"name": c.Name, "removed": true}, "removed %s", c.Name)
}
