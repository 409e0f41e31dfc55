package main

import (
	"context"
	"os"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/speed"
)

type speedCommand struct {
	speed.Options
	Chart string `type:"path" placeholder:"FILE.svg" help:"Also draw the rates."`
}

func (speedCommand) Help() string {
	return `Examples:

	kudos-bench speed --chart speed.svg
	kudos-bench speed --stack full --designs redis,kudos --loads count,feed --warm
	kudos-bench speed --designs kudos --loads like --seconds 600
	kudos-bench speed --server http://127.0.0.1:8080 --rate 5000`
}

func (c speedCommand) Run(ctx context.Context) error {
	report, err := speed.Run(ctx, c.Options, os.Stderr)
	report.WriteTables(os.Stdout) // what was measured before a failure is still worth having
	if err != nil || c.Chart == "" {
		return err
	}
	return os.WriteFile(c.Chart, report.Chart(), 0o644)
}
