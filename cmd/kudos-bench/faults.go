package main

import (
	"context"
	"errors"
	"os"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/faults"
)

type faultsCommand struct{ faults.Options }

func (faultsCommand) Help() string {
	return `Examples:

	kudos-bench faults
	kudos-bench faults --stack full --duration 30m
	kudos-bench faults --stack full --faults freeze-hbase --freeze 60s`
}

func (c faultsCommand) Run(ctx context.Context) error {
	found, err := faults.Run(ctx, c.Options, os.Stdout)
	if err == nil && len(found) > 0 {
		return errors.New("a promise was broken")
	}
	return err
}
