package mysqltable

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

func (ts *Tables) owns(m *replication.TableMapEvent) bool {
	return string(m.Schema) == ts.address.database && ts.covers(string(m.Table))
}

// decodeOurs spares the work, and the risk, of decoding other tables' rows.
func (ts *Tables) decodeOurs(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil || !ts.owns(e.Table) {
		return err
	}
	return e.DecodeData(start, data)
}

// take adds what an event does to the tables to changes.
func (ts *Tables) take(ctx context.Context, event *replication.BinlogEvent, changes *Changes) error {
	switch e := event.Event.(type) {
	case *replication.TransactionPayloadEvent: // MySQL's compressed transactions
		for _, inner := range e.Events {
			if err := ts.take(ctx, inner, changes); err != nil {
				return err
			}
		}
	case *replication.QueryEvent:
		return ts.checkStatement(ctx, string(e.Schema), string(e.Query))
	case *replication.ExecuteLoadQueryEvent:
		if slices.ContainsFunc(ts.tables, func(t *table) bool { return bytes.Contains(event.RawData, []byte(quote(t.name))) }) {
			return errNotRows
		}
	case *replication.RowsEvent:
		if ts.owns(e.Table) {
			return ts.takeRows(e, changes)
		}
	}
	return nil
}

func (ts *Tables) takeRows(e *replication.RowsEvent, changes *Changes) error {
	t := ts.named(string(e.Table.Table))
	if t == nil {
		return fmt.Errorf("%w: a new table, %s, matches --table", ErrChanged, quote(string(e.Table.Table)))
	}
	if err := t.checkImages(e); err != nil {
		return err
	}
	for i := 0; i < len(e.Rows); i++ {
		var before, after layout.Row // with no pair, for an insert and for a delete
		if e.Type() != replication.EnumRowsEventTypeInsert {
			before = t.rowOf(e.Rows[i])
		}
		if e.Type() == replication.EnumRowsEventTypeUpdate {
			i++
		}
		if e.Type() != replication.EnumRowsEventTypeDelete {
			after = t.rowOf(e.Rows[i])
		}
		if before.Pair != (like.Pair{}) && before.Pair != after.Pair {
			ts.add(t, layout.Row{Like: layout.Like{Pair: before.Pair}, Place: before.Place}, changes)
		}
		// Even an update that changes nothing of ours is sent: it may have moved the row's key to
		// where the snapshot had already been.
		if e.Type() != replication.EnumRowsEventTypeDelete {
			ts.add(t, after, changes)
		}
	}
	return nil
}

// add records a row's new state. Where the pair may have another row, in this table or in a shard
// that it has moved to, that state is only a cue to read them all.
func (ts *Tables) add(t *table, row layout.Row, changes *Changes) {
	if row.Refused == nil && (!t.uniquePairs || !row.Liked() && len(ts.tables) > 1) {
		changes.reread = append(changes.reread, row.Pair)
		return
	}
	row.Deleted = false // its like, if it had one, must go
	changes.Rows = append(changes.Rows, row)
}

func (t *table) checkImages(e *replication.RowsEvent) error {
	// MariaDB appends hidden columns, for long unique keys.
	if int(e.ColumnCount) < len(t.columns) {
		return fmt.Errorf("%w: table %s has changed: it has %d columns, and %d in the binlog", ErrChanged, quote(t.name), len(t.columns), e.ColumnCount)
	}
	for _, skipped := range e.SkippedColumns {
		if i := slices.IndexFunc(skipped, func(i int) bool { return slices.Contains(t.used, i) }); i >= 0 {
			return fmt.Errorf("%w: a write to %s was logged without column %s; set binlog_row_image=FULL in every session",
				ErrChanged, quote(t.name), quote(t.columns[skipped[i]].name))
		}
	}
	return nil
}

func (t *table) rowOf(image []any) layout.Row {
	fields := make([]string, len(t.columns))
	for _, i := range t.used {
		fields[i] = t.columns[i].fromBinlog(image[i])
	}
	row := t.layout.Read(fields)
	row.Place.Source = t.name
	if row.Refused != nil {
		row.Place.Key = strings.Join(slices.DeleteFunc(fields, func(field string) bool { return field == "" }), ",")
	}
	return row
}
