package mysqltable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// A Writer keeps a like table, and perhaps a counts table, equal to the states that it is given.
// It works out each change from the rows that are there, so a repeated write does nothing.
type Writer struct {
	db     *sql.DB
	table  *table
	values values
	counts *counts // nil if there is no such table
}

// unfit is a like that the table cannot hold.
type unfit struct{ error }

// Writer checks that the table can be written. Counts is empty, a table's name, or NAME(ITEM,COUNT).
func (ts *Tables) Writer(ctx context.Context, counts string) (w *Writer, err error) {
	t := ts.tables[0]
	switch {
	case len(ts.tables) > 1:
		return nil, layout.Unclearf("--table matches %d tables, and only your application knows which shard a new like belongs in; name one table", len(ts.tables))
	case t.key == nil || !t.indexedPairs:
		return nil, fmt.Errorf("table %s needs a primary key, and an index on its user and item; add them", quote(t.name))
	case t.layout.Has(layout.Op) && !t.layout.Ops.SoftDelete && !t.uniquePairs:
		return nil, fmt.Errorf("table %s has a status column, so it needs a unique key on its user and item; add one", quote(t.name))
	}
	for i, c := range t.columns {
		if c.required && !t.layout.Uses(i) {
			return nil, fmt.Errorf("column %s of %s needs a value that Kudos does not have; give it a default or AUTO_INCREMENT", quote(c.name), quote(t.name))
		}
	}
	w = &Writer{db: ts.db, table: t}
	if w.values, err = newValues(ctx, ts.db, t, ts.options); err == nil && counts != "" {
		w.counts, err = openCounts(ctx, ts.db, t, counts)
	}
	return w, err
}

// Write sets the pairs, which must differ, in one transaction. It returns those that the table
// cannot hold, such as "abc" in a column of integers, or beside "ABC" under a unique key.
func (w *Writer) Write(ctx context.Context, likes []layout.Like) (refused []layout.Row, err error) {
	err = inTransaction(ctx, w.db, sql.LevelDefault, func(tx querier) error { return w.write(ctx, tx, likes) })
	if !errors.As(err, &unfit{}) && !slices.Contains(valueErrors, errorNumber(err)) {
		return nil, err
	}
	if len(likes) == 1 {
		cause := fmt.Errorf("user %q, item %q: %w", likes[0].User, likes[0].Item, err)
		return []layout.Row{{Like: likes[0], Place: layout.Place{Source: w.table.name}, Refused: cause}}, nil
	}
	// Unlikes go first, since one may make room for a like that its collation takes for the same.
	likes = slices.SortedStableFunc(slices.Values(likes), func(a, b layout.Like) int { return strings.Compare(a.Kind, b.Kind) })
	for half := range slices.Chunk(likes, (len(likes)+1)/2) {
		more, err := w.Write(ctx, half)
		if refused = append(refused, more...); err != nil {
			return nil, err
		}
	}
	return refused, nil
}

// A plan is the statements of one transaction.
type plan struct {
	remove  [][]string // keys
	insert  []layout.Like
	update  []stored // the key of a row, and its new state
	deltas  map[string]int
	changed []layout.Like
}

func (w *Writer) write(ctx context.Context, tx querier, likes []layout.Like) error {
	rows, err := w.table.rowsOf(ctx, tx, pairsOf(likes), "FOR UPDATE")
	if err != nil {
		return err
	}
	p := plan{deltas: map[string]int{}}
	for _, l := range likes {
		w.planPair(&p, l, rows[l.Pair])
	}
	for _, step := range []func(context.Context, querier, plan) error{w.remove, w.update, w.insert, w.verify} {
		if err := step(ctx, tx, p); err != nil {
			return err
		}
	}
	return w.counts.add(ctx, tx, p.deltas)
}

func pairsOf(likes []layout.Like) []like.Pair {
	pairs := make([]like.Pair, len(likes))
	for i, l := range likes {
		pairs[i] = l.Pair
	}
	return pairs
}

func (w *Writer) planPair(p *plan, want layout.Like, rows []stored) {
	// A row with a kind or a time that we refuse still counts in SQL.
	live := slices.DeleteFunc(slices.Clone(rows), func(row stored) bool { return row.Off })
	switch {
	case !want.Liked() && len(live) == 0:
		return
	case !want.Liked():
		p.deltas[want.Item]--
		for _, row := range live {
			p.remove = append(p.remove, row.key)
		}
		return
	case len(rows) == 0:
		p.insert = append(p.insert, want)
		p.deltas[want.Item]++
	case len(live) == 0:
		p.update = append(p.update, stored{layout.Row{Like: want}, rows[0].key})
		p.deltas[want.Item]++
	case w.values.agree(standing(want.Pair, live), want):
		return
	default:
		p.update = append(p.update, stored{layout.Row{Like: want}, live[0].key})
		for _, row := range live[1:] {
			p.remove = append(p.remove, row.key)
		}
	}
	p.changed = append(p.changed, want)
}

// remove follows the table's own custom: it sets the op column if there is one, and deletes otherwise.
func (w *Writer) remove(ctx context.Context, tx querier, p plan) error {
	for keys := range slices.Chunk(p.remove, lookupPairs) {
		condition, args := matching(w.table.key, keys)
		statement := "DELETE FROM " + quote(w.table.name)
		if op := w.table.column(layout.Op); op != nil {
			statement = "UPDATE " + quote(w.table.name) + " SET " + quote(op.name) + " = ?"
			args = append([]any{w.values.unliked()}, args...)
		}
		_, err := tx.ExecContext(ctx, statement+" WHERE "+condition, args...)
		if errorNumber(err) == duplicateKey { // a unique key over the op column, which an earlier unlike has filled
			_, err = tx.ExecContext(ctx, "DELETE FROM "+quote(w.table.name)+" WHERE "+condition, args[1:]...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) update(ctx context.Context, tx querier, p plan) error {
	for _, row := range p.update {
		args, err := w.values.of(row.Like)
		if err != nil {
			return unfit{err}
		}
		condition, key := matching(w.table.key, [][]string{row.key})
		statement := "UPDATE " + quote(w.table.name) + " SET " + strings.Join(w.values.names, " = ?, ") + " = ? WHERE " + condition
		if _, err := tx.ExecContext(ctx, statement, append(args, key...)...); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) insert(ctx context.Context, tx querier, p plan) error {
	if len(p.insert) == 0 {
		return nil
	}
	var args []any
	for _, l := range p.insert {
		row, err := w.values.of(l)
		if err != nil {
			return unfit{err}
		}
		args = append(args, row...)
	}
	tuples := repeat("("+repeat("?", ",", len(w.values.names))+")", ",", len(p.insert))
	_, err := tx.ExecContext(ctx, "INSERT INTO "+quote(w.table.name)+" ("+strings.Join(w.values.names, ", ")+") VALUES "+tuples, args...)
	return err
}

// verify catches what even strict mode changes in silence, such as spaces at the end of a CHAR.
func (w *Writer) verify(ctx context.Context, tx querier, p plan) error {
	rows, err := w.table.rowsOf(ctx, tx, pairsOf(p.changed), "")
	if err == nil && len(rows) < len(p.changed) {
		return unfit{errors.New("the table would store it under other ids")}
	}
	return err
}

// KeepCounts makes Write keep the counts table from now on. Unless that agrees with the like table
// already, it needs a recount.
func (w *Writer) KeepCounts(ctx context.Context, recount bool) error {
	if w.counts == nil {
		return nil
	}
	if w.counts.kept = true; !recount {
		return nil
	}
	return inTransaction(ctx, w.db, sql.LevelDefault, func(tx querier) error { return w.counts.recount(ctx, tx, w.table) })
}
