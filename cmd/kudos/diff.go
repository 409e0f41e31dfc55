package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/kudos-kv/kudos/pkg/migrate"
)

type diffCommand struct {
	sourceFlags
	Repair bool `help:"Make Kudos agree with the source, by live writes that keep the source's times."`
	Force  bool `help:"Repair even if that removes most of the likes."`
	jobFlags
	output
}

func (*diffCommand) Help() string {
	return `Lists the pairs that are missing from Kudos, extra in it, or of another kind, and exits with 1 if there are any.
With --repair it exits with 0 once they are all repaired. It needs an admin key, and room in TMPDIR for both sides.

Examples:

	kudos diff likes.csv --space posts
	kudos diff mysql://kudos@db/app --table like_record --space posts --timezone UTC --repair`
}

func (c *diffCommand) Run(ctx context.Context) error {
	report := &progress{}
	job, info, err := c.job(ctx, report)
	if err != nil {
		return err
	}
	source, err := c.open(ctx, job, info)
	if err != nil {
		return settled(err)
	}
	defer source.Close()
	out := bufio.NewWriter(os.Stdout)
	report.start(source.rows)
	summary, err := job.Diff(ctx, source.Source, migrate.DiffOptions{Space: c.Space, Repair: c.Repair, Force: c.Force},
		func(d migrate.Difference) error {
			report.stop()
			return c.printDifference(out, d)
		})
	report.stop()
	if err := errors.Join(err, out.Flush()); err != nil {
		return settled(err)
	}
	return c.summarize(summary)
}

func (c *diffCommand) printDifference(out io.Writer, d migrate.Difference) error {
	if c.JSON {
		return printJSON(out, struct {
			Difference string `json:"difference"`
			Space      string `json:"space"`
			Item       string `json:"item"`
			User       string `json:"user"`
			Source     string `json:"source_kind,omitempty"`
			Kudos      string `json:"kudos_kind,omitempty"`
		}{d.What(), d.Source.Space, d.Source.Item, d.Source.User, d.Source.Kind, d.Kudos.Kind})
	}
	cells := []any{d.What(), d.Source.Space, d.Source.Item, d.Source.User}
	if d.Source.Liked() && d.Kudos.Liked() {
		cells = append(cells, d.Source.Kind+" in the source, "+d.Kudos.Kind+" in Kudos")
	}
	row(out, cells...)
	return nil
}

func (c *diffCommand) summarize(s migrate.Summary) error {
	text := fmt.Sprintf("%d rows compared: %d missing, %d extra, %d of another kind", s.Accepted, s.Missing, s.Extra, s.OtherKind)
	if c.Repair {
		text += fmt.Sprintf("; %d repaired", s.Repaired)
	}
	switch err := c.printf(s, "%s", text); {
	case err != nil:
		return err
	case s.Differences() > s.Repaired && !c.Repair:
		return fmt.Errorf("%d pairs differ; --repair makes Kudos agree with the source", s.Differences())
	case s.Differences() > s.Repaired:
		return fmt.Errorf("%d pairs could not be repaired", s.Differences()-s.Repaired)
	case s.Refused > 0:
		return fmt.Errorf("%d rows were refused, and so not compared", s.Refused)
	}
	return nil
}
