package main

import (
	"context"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/migrate"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/textfile"
)

type importCommand struct {
	Source string `arg:"" help:"A file, or - for standard input."`
	layoutFlags
	fileFlags
	DryRun bool `help:"Check every row and show the first few, but write nothing."`
	patienceFlag
	connection
	output
}

func (c *importCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	info, err := kudos.Info(ctx)
	if err != nil && !c.DryRun {
		return err
	}
	columns, err := c.layoutFlags.options(info)
	if err != nil {
		return err
	}
	columns.DateOrder = c.DateOrder
	options, err := c.fileFlags.options(columns)
	if err != nil {
		return err
	}
	file, err := textfile.Open(ctx, c.Source, options)
	if err != nil {
		return settled(err)
	}
	defer file.Close()
	notef("%s", file)
	bar := &progress{}
	job := migrate.Job{Kudos: kudos, Patience: c.Patience, Reporter: bar}
	bar.start(file.Rows())
	var tally migrate.Tally
	if c.DryRun {
		tally, err = job.DryRun(ctx, file, func(l layout.Like) { bar.Notef("%v", l) })
	} else {
		tally, err = job.Import(ctx, file)
	}
	bar.stop()
	if err != nil {
		return settled(err)
	}
	if err := c.printf(tally, "%d read, %d accepted, %d refused", tally.Read, tally.Accepted, tally.Refused); err != nil || tally.Refused == 0 {
		return err
	}
	return fmt.Errorf("%d of %d rows were refused", tally.Refused, tally.Read)
}
