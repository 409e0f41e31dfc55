package mysqltable

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	chunkRows   = 10_000 // one plain SELECT: no lock, and no read view that outlives it
	lookupPairs = 250    // few enough that the optimizer still uses the index
)

// A Cursor is how far a scan has come. The zero Cursor is the start.
type Cursor struct {
	Table int      `json:"table"`
	After [][]byte `json:"after,omitempty"` // the key of the last row read
	Done  bool     `json:"done,omitempty"`
}

// Scan yields the next rows in key order, and returns the cursor that follows them. If it fails
// it has yielded nothing, except in a table with no key, which is one long read.
func (ts *Tables) Scan(ctx context.Context, from Cursor, yield func(layout.Row) error) (Cursor, error) {
	if from.Table < 0 || from.Table >= len(ts.tables) || from.After != nil && len(from.After) != len(ts.tables[from.Table].key) {
		return from, fmt.Errorf("%w: the saved place is not in these tables", ErrChanged)
	}
	t, next := ts.tables[from.Table], Cursor{Table: from.Table + 1, Done: from.Table+1 == len(ts.tables)}
	if t.key == nil {
		return next, eachRow(ctx, ts.db, func(values []string) error { return yield(t.storedOf(values).Row) }, t.selectFrom())
	}
	query, args := t.chunkAfter(from.After)
	chunk, err := allRows(ctx, ts.db, query, args...)
	if err != nil {
		return from, err
	}
	var last stored
	for _, values := range chunk {
		last = t.storedOf(values)
		if err := yield(last.Row); err != nil {
			return from, err
		}
	}
	if len(chunk) == chunkRows {
		next = Cursor{Table: from.Table}
		for _, part := range last.key {
			next.After = append(next.After, []byte(part))
		}
	}
	return next, nil
}

// chunkAfter spells (a, b) > (x, y) as a > x OR (a = x AND b > y), which every version can seek to.
func (t *table) chunkAfter(key [][]byte) (query string, args []any) {
	var order, choices []string
	var equal []any
	for i, c := range t.key {
		order = append(order, quote(t.name)+"."+quote(c.name))
		if key == nil {
			continue
		}
		value := c.orderedArgument(string(key[i]))
		choices = append(choices, strings.Join(append(equations(t.key[:i]), quote(c.name)+" > "+c.placeholder()), " AND "))
		equal = append(equal, value)
		args = append(args, equal...)
	}
	query = t.selectFrom()
	if key != nil {
		query += " WHERE (" + strings.Join(choices, ") OR (") + ")"
	}
	return fmt.Sprintf("%s ORDER BY %s LIMIT %d", query, strings.Join(order, ", "), chunkRows), args
}

// orderedArgument is argument for text that the column has held. An ENUM sorts by number, not by label.
func (c *column) orderedArgument(text string) any {
	if c.family == "enum" {
		return slices.Index(c.labels, text) + 1
	}
	if value, err := c.argument(text); err == nil {
		return value
	}
	return text
}

// rowsOf returns the rows of each pair, compared byte for byte whatever the collation.
func (t *table) rowsOf(ctx context.Context, q querier, pairs []like.Pair, locking string) (map[like.Pair][]stored, error) {
	found := make(map[like.Pair][]stored, len(pairs))
	for some := range slices.Chunk(pairs, lookupPairs) {
		tuples, wanted := make([][]string, len(some)), make(map[like.Pair]bool, len(some))
		for i, p := range some {
			tuples[i], wanted[p] = []string{p.User, p.Item}, true
		}
		condition, args := matching([]*column{t.column(layout.User), t.column(layout.Item)}, tuples)
		err := eachRow(ctx, q, func(values []string) error {
			if row := t.storedOf(values); wanted[row.Pair] {
				found[row.Pair] = append(found[row.Pair], row)
			}
			return nil
		}, t.selectFrom()+" WHERE "+condition+" "+locking, args...)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// standing returns the row that wins as history, or an unlike. If any row is refused, so is the pair.
func standing(p like.Pair, rows []stored) layout.Row {
	winner, found := layout.Row{Like: layout.Like{Pair: p}}, false
	for _, row := range rows {
		if row.Refused != nil {
			return row.Row
		}
		if !row.Deleted && (!found || row.Outranks(winner.Like)) {
			winner, found = row.Row, true
		}
	}
	return winner
}

// Current returns the state of each pair now. Its reads take a brief shared lock: the binlog shows
// a transaction a moment before a plain read does.
func (ts *Tables) Current(ctx context.Context, pairs []like.Pair) ([]layout.Row, error) {
	current := make([]layout.Row, 0, len(pairs))
	for some := range slices.Chunk(pairs, lookupPairs) {
		all := map[like.Pair][]stored{}
		err := inTransaction(ctx, ts.db, sql.LevelReadCommitted, func(tx querier) error {
			for _, t := range ts.tables {
				found, err := t.rowsOf(ctx, tx, some, "LOCK IN SHARE MODE")
				if err != nil {
					return err
				}
				for p, rows := range found {
					all[p] = append(all[p], rows...)
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, p := range some {
			current = append(current, standing(p, all[p]))
		}
	}
	return current, nil
}
