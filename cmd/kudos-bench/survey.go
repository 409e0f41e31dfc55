package main

import (
	"context"
	"os"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/survey"
)

type surveyCommand struct{ survey.Options }

func (surveyCommand) Help() string {
	return `Examples:

	kudos-bench survey
	kudos-bench survey --likes 10000000 --only routes,bulk
	kudos-bench survey --stack full --id-bytes 200`
}

func (c surveyCommand) Run(ctx context.Context) error { return survey.Run(ctx, c.Options, os.Stdout) }
