package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate"
	"github.com/kudos-kv/kudos/pkg/migrate/textfile"
)

type exportCommand struct {
	Space  string `placeholder:"SPACE" help:"Only this space."`
	User   string `placeholder:"USER" help:"Only this user's likes."`
	Format string `enum:"jsonl,csv" default:"jsonl" help:"What to write to standard output: jsonl or csv."`

	To     string `placeholder:"URL" help:"Copy to a table at mysql://user@host:port/db, or to another Kudos at http://host:port."`
	ToKey  string `placeholder:"KEY" help:"API key of the other Kudos."`
	Cursor string `placeholder:"CURSOR" group:"Following" help:"Skip the copy and follow from this cursor, which kudos backup prints."`
	followFlags

	tableFlag
	Counts      string `group:"MySQL" placeholder:"TABLE" help:"A table of counts to keep too: like_summary, or 'like_summary(post_id,like_count)'."`
	Force       bool   `group:"MySQL" help:"Copy even if that removes most of the table's likes."`
	layoutFlags `group:"MySQL"`
	jobFlags
	output
}

func (*exportCommand) Help() string {
	return `Writes every like that was acknowledged before it began, and needs an admin key.
JSON Lines and CSV both import back unchanged. A MySQL table is made equal to Kudos: rows are added, changed and removed.

Examples:

	kudos export --space posts > likes.jsonl
	kudos export --user alice --format csv
	kudos export --space posts --to mysql://kudos@db/app --table like_record --counts like_summary --timezone UTC --follow
	kudos export --to https://kudos.example.com --cursor CURSOR --follow`
}

func (c *exportCommand) Run(ctx context.Context) error {
	if err := c.check(); err != nil {
		return err
	}
	report := &progress{}
	job, info, err := c.job(ctx, report)
	if err != nil {
		return err
	}
	if c.To == "" {
		out := textfile.NewWriter(os.Stdout, c.Format)
		_, err := job.Export(ctx, client.ExportQuery{Space: c.Space, User: c.User}, out.Write)
		return cmp.Or(out.Flush(), err)
	}
	var tally migrate.Tally
	if c.toKudos() {
		tally, err = c.mirrorToKudos(ctx, job, report)
	} else {
		tally, err = c.mirrorToTable(ctx, job, info, report)
	}
	report.stop()
	return c.conclude(tally, err, false)
}

func (c *exportCommand) toKudos() bool {
	return strings.HasPrefix(c.To, "http://") || strings.HasPrefix(c.To, "https://")
}

func (c *exportCommand) check() error {
	switch {
	case c.To == "" && (c.followFlags != followFlags{} || c.Cursor != ""):
		return usagef("--follow, --catch-up, --cursor and --state need --to; for the feed itself, use kudos changes")
	case c.To != "" && c.User != "":
		return usagef("--user is for an export to standard output; leave out --to")
	case (c.To == "" || c.toKudos()) && (c.Table != nil || c.Counts != "" || c.layoutFlags != layoutFlags{}):
		return usagef("--table, --counts and the flags for columns need --to mysql://user@host:port/db")
	case (c.Cursor != "" || c.State != "") && c.until() == migrate.NoFollow:
		return usagef("--cursor and --state need --follow or --catch-up")
	case c.To != "" && strings.TrimRight(c.To, "/") == strings.TrimRight(c.Server, "/"):
		return usagef("--to is the server that is being exported; give that one with --server")
	}
	return nil
}

func (c *exportCommand) mirrorToKudos(ctx context.Context, job migrate.Job, report *progress) (migrate.Tally, error) {
	to, _, err := jobFlags{c.Patience, connection{Server: c.To, Key: c.ToKey}}.job(ctx, report)
	if err != nil {
		return migrate.Tally{}, fmt.Errorf("--to (its key is --to-key): %w", err)
	}
	state, err := c.openState(fmt.Sprintf("the export of space %q to Kudos", c.Space), c.Server, c.To)
	if err != nil {
		return migrate.Tally{}, err
	}
	return c.mirror(ctx, job, migrate.KudosTarget(to), state, report)
}

// mirrorToTable keeps no state unless asked to, since a new copy makes the table exact again.
func (c *exportCommand) mirrorToTable(ctx context.Context, job migrate.Job, info client.Info, report *progress) (migrate.Tally, error) {
	options, err := c.options(c.Space, info)
	if err != nil {
		return migrate.Tally{}, err
	}
	tables, err := c.openTables(ctx, c.To, options)
	if err != nil {
		return migrate.Tally{}, err
	}
	defer tables.Close()
	target, err := job.TableTarget(ctx, tables, c.Counts, c.Force)
	if err != nil {
		return migrate.Tally{}, err
	}
	state, err := migrate.OpenState(c.State, fmt.Sprintf("the export to %s with counts %q", tables.Name(), c.Counts))
	if err != nil {
		return migrate.Tally{}, err
	}
	return c.mirror(ctx, job, target, state, report)
}

func (c *exportCommand) mirror(ctx context.Context, job migrate.Job, target migrate.Target, state *migrate.State, report *progress) (migrate.Tally, error) {
	defer state.Close()
	state.Cursor = cmp.Or(state.Cursor, c.Cursor)
	report.start(0)
	return job.Mirror(ctx, target, c.Space, state, c.until())
}
