package migrate

import (
	"cmp"
	"context"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
)

// kudosTarget is another Kudos. The copy goes in as history, and changes as live writes.
type kudosTarget struct{ Job }

// KudosTarget returns the server that a job calls as a target.
func KudosTarget(to Job) Target { return kudosTarget{to} }

func (t kudosTarget) copy(ctx context.Context, from Job, space string, count *counter) (string, error) {
	history := t.newSender(client.History, count)
	cursor, err := from.Export(ctx, client.ExportQuery{Space: space}, func(l layout.Like) error { return history.add(ctx, layout.Row{Like: l}) })
	return cursor, cmp.Or(history.flush(ctx), err)
}

func (kudosTarget) begin(context.Context, bool) error { return nil }

func (t kudosTarget) write(ctx context.Context, likes []layout.Like, count *counter) error {
	rows := make([]layout.Row, len(likes))
	for i, l := range likes {
		rows[i].Like = l
	}
	return t.newSender(client.Live, count).sendRows(ctx, rows)
}

// tableTarget is a like table. Its copy writes only the rows that differ, so it is safe to run
// again, and quick on the table that Kudos was filled from.
type tableTarget struct {
	job    Job
	tables *mysqltable.Tables
	writer *mysqltable.Writer
	force  bool
}

// TableTarget returns a like table, and perhaps a counts table, as a target. Force lets the copy
// remove most of the table's likes.
func (j Job) TableTarget(ctx context.Context, tables *mysqltable.Tables, counts string, force bool) (Target, error) {
	writer, err := tables.Writer(ctx, counts)
	if err != nil {
		return nil, err
	}
	return tableTarget{j, tables, writer, force}, tables.Claim(ctx, true)
}

func (t tableTarget) copy(ctx context.Context, from Job, space string, count *counter) (string, error) {
	c := &comparison{differ: func(d Difference) bool { return kindsDiffer(d) || timesDiffer(d) }, overwrite: true}
	defer c.close()
	if err := from.compare(ctx, from.TableSource(t.tables), space, c); err != nil {
		return "", err
	}
	if err := checkRemoval(c.onlySource, c.sourceLikes, c.kudosLikes, "the table"); err != nil && !t.force {
		return "", err
	}
	// Removals go first, since one may make room for a like that the collation takes for the same.
	for _, liked := range []bool{false, true} {
		err := c.batches(func(batch []Difference) error {
			var likes []layout.Like
			for _, d := range batch {
				if d.Kudos.Liked() == liked {
					likes = append(likes, d.Kudos)
				}
			}
			return t.write(ctx, likes, count)
		})
		if err != nil {
			return "", err
		}
	}
	return c.cursor, nil
}

func (t tableTarget) begin(ctx context.Context, resumed bool) error {
	return t.writer.KeepCounts(ctx, !resumed)
}

func (t tableTarget) write(ctx context.Context, likes []layout.Like, count *counter) error {
	if len(likes) == 0 {
		return nil
	}
	refused, err := fetch(ctx, t.job, func(ctx context.Context) ([]layout.Row, error) { return t.writer.Write(ctx, likes) })
	if err != nil {
		return err
	}
	for _, row := range refused {
		count.admit(row)
	}
	count.pass(len(likes) - len(refused))
	return nil
}
