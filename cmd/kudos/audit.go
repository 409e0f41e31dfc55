package main

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/kudos-kv/kudos/pkg/client"
)

type auditCommand struct {
	DryRun bool `help:"Report differences without repairing them."`
	connection
	output
}

func (*auditCommand) Help() string {
	return `Recounts each row, compares the two sides of each like and the cache, and waits for the report.
Exits 1 if anything differed, repaired or not. Interrupting the command does not stop the audit.

Examples:

	kudos audit --dry-run
	kudos audit --json`
}

func (c *auditCommand) Run(ctx context.Context) error {
	kudos, err := c.client()
	if err != nil {
		return err
	}
	report, err := c.audit(ctx, kudos)
	if err != nil {
		return err
	}
	if err := c.print(report, func(w io.Writer) { auditTable(w, report) }); err != nil {
		return err
	}
	switch {
	case report.Error != "":
		return fmt.Errorf("the audit stopped early: %s", report.Error)
	case report.Differences > 0:
		return fmt.Errorf("differences: %d, repaired: %d%s", report.Differences, report.Repaired,
			when(report.DryRun, "; run it without --dry-run to repair them"))
	}
	return nil
}

// audit joins an audit that is already running, unless that is a dry run and repairs were asked for.
func (c *auditCommand) audit(ctx context.Context, kudos *client.Client) (client.Audit, error) {
	for {
		started, err := kudos.StartAudit(ctx, c.DryRun)
		if err != nil {
			return started, err
		}
		if started.DryRun == c.DryRun {
			notef("Waiting for audit %d.", started.ID)
		} else {
			notef("Waiting for audit %d, which was already running, with dry run %t.", started.ID, started.DryRun)
		}
		report, err := kudos.AwaitAudit(ctx, started.ID)
		if err != nil || c.DryRun || !started.DryRun {
			return report, err
		}
	}
}

func auditTable(w io.Writer, report client.Audit) {
	row(w, "rows", report.Rows)
	row(w, "skipped", report.Skipped)
	row(w, "differences", report.Differences)
	row(w, "repaired", report.Repaired)
	if len(report.Findings) > 0 {
		row(w)
		row(w, "SPACE", "ITEM", "USER", "FINDING")
	}
	for _, f := range report.Findings {
		row(w, cmp.Or(f.Space, "-"), cmp.Or(f.Item, "-"), cmp.Or(f.User, "-"), f.What)
	}
}
