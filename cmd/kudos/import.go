package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

type importCommand struct {
	sourceFlags
	DryRun bool `help:"Check every row and show the first few, but write nothing."`
	followFlags
	jobFlags
	output
}

func (*importCommand) Help() string {
	return `Rows go in as history: they keep their times, never undo a live write, and can be imported again.
It returns once they can be read. Refused rows are named, the rest go in, and the exit status is 1.

Examples:

	kudos import likes.csv --space posts --dry-run
	kudos import ratings.dat --space movies --delimiter :: --columns user,item,-,at
	kudos import mysql://kudos@db/app --table like_record --space posts --timezone UTC --follow`
}

func (c *importCommand) Run(ctx context.Context) error {
	if !isDatabase(c.Source) && (c.followFlags != followFlags{} || c.Table != nil) {
		return usagef("--table, --follow, --catch-up and --state are for a source such as mysql://user@host:port/db")
	}
	report := &progress{}
	job, info, err := c.job(ctx, report)
	if c.DryRun && errors.Is(err, client.ErrUnavailable) {
		notef("The server did not answer, so kinds and spaces are not checked against it")
	} else if err != nil {
		return err
	}
	source, err := c.open(ctx, job, info)
	if err != nil {
		return settled(err)
	}
	defer source.Close()
	report.start(source.rows)
	tally, err := c.load(ctx, job, source)
	report.stop()
	return c.conclude(tally, err, c.DryRun)
}

func (c *importCommand) load(ctx context.Context, job migrate.Job, source openSource) (migrate.Tally, error) {
	switch {
	case c.DryRun:
		return job.DryRun(ctx, source, func(l layout.Like) { job.Notef("For example: %s", describeLike(l)) })
	case source.tables == nil:
		return job.Import(ctx, source)
	}
	state, err := c.openState("the import of "+source.tables.Name(), c.Source, c.Server)
	if err != nil {
		return migrate.Tally{}, err
	}
	defer state.Close()
	return job.ImportTables(ctx, source.tables, state, c.until())
}

func describeLike(l layout.Like) string {
	text := fmt.Sprintf("user %q, item %q in %s, ", l.User, l.Item, l.Space)
	if l.Liked() {
		text += l.Kind
	} else {
		text += "unlike"
	}
	if l.At != 0 {
		text += " at " + l.At.Time().Format(like.TimeLayout)
	}
	return text
}

// conclude prints the tally of a job that ended well, and makes a finding of refused rows.
func (o output) conclude(tally migrate.Tally, err error, dryRun bool) error {
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("interrupted after %d rows; it is safe to run again", tally.Accepted)
	}
	if err != nil {
		return settled(err)
	}
	text := fmt.Sprintf("%d read, %d accepted, %d refused", tally.Read, tally.Accepted, tally.Refused)
	if tally.Deleted > 0 {
		text += fmt.Sprintf("; %d of the accepted are soft-deleted, and left out", tally.Deleted)
	}
	if dryRun {
		text += "; nothing was written"
	}
	if err := o.printf(tally, "%s", text); err != nil || tally.Refused == 0 {
		return err
	}
	return fmt.Errorf("%d of %d rows were refused", tally.Refused, tally.Read)
}
