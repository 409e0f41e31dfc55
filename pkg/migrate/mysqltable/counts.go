package mysqltable

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// counts is a table such as like_summary(post_id, like_count). It changes in the transaction that
// changes the like rows, by as much as they did, so it cannot drift.
type counts struct {
	name        string
	item, count *column
	kept        bool // false during a copy, which ends with a recount
}

var countsPattern = regexp.MustCompile(`^(.+?)\s*\(\s*(.+?)\s*,\s*(.+?)\s*\)$`)

func openCounts(ctx context.Context, q querier, likes *table, flag string) (*counts, error) {
	name, item, count := flag, likes.column(layout.Item).name, ""
	if match := countsPattern.FindStringSubmatch(flag); match != nil {
		name, item, count = match[1], match[2], match[3]
	}
	columns, err := describeColumns(ctx, q, name)
	if err != nil {
		return nil, err
	}
	c := &counts{name: name, item: columnNamed(columns, item), count: columnNamed(columns, count)}
	if count == "" {
		c.count = onlyCount(columns, c.item)
	}
	switch {
	case columns == nil || name == likes.name:
		return nil, layout.Unclearf("--counts: there is no table %s to hold counts; create it first", quote(name))
	case likes.layout.Has(layout.Space):
		return nil, layout.Unclearf("--counts has one count for each item, but table %s holds several spaces; leave it out", quote(likes.name))
	case c.item == nil || c.count == nil || c.item == c.count:
		return nil, layout.Unclearf("it is not clear which columns of %s hold the item and its count; pass --counts '%s(ITEM,COUNT)'", quote(name), name)
	}
	return c, nil
}

// onlyCount takes no risk with a name like view_count: a wrong guess would overwrite it.
func onlyCount(columns []*column, item *column) *column {
	usual := []string{"likecount", "likescount", "likes", "likenum", "numlikes"}
	candidates := slices.DeleteFunc(slices.Clone(columns), func(c *column) bool {
		return c == item || len(columns) > 2 && !slices.Contains(usual, layout.Fold(c.name))
	})
	if len(candidates) != 1 {
		return nil
	}
	return candidates[0]
}

func (c *counts) add(ctx context.Context, tx querier, deltas map[string]int) error {
	if c == nil || !c.kept {
		return nil
	}
	name, item, count := quote(c.name), quote(c.item.name), quote(c.count.name)
	update := fmt.Sprintf("UPDATE %s SET %s = %[2]s + ? WHERE %s = %s", name, count, item, c.item.placeholder())
	insert := fmt.Sprintf("INSERT INTO %s (%s, %s) VALUES (?, ?)", name, count, item)
	for _, id := range slices.Sorted(maps.Keys(deltas)) {
		if deltas[id] == 0 {
			continue
		}
		value, err := c.item.argument(id)
		if err != nil {
			return unfit{err}
		}
		result, err := tx.ExecContext(ctx, update, deltas[id], value)
		if err != nil {
			return err
		}
		if found, _ := result.RowsAffected(); found == 0 { // this driver always knows
			if _, err := tx.ExecContext(ctx, insert, max(deltas[id], 0), value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *counts) recount(ctx context.Context, tx querier, likes *table) error {
	condition, args := "TRUE", []any(nil)
	if op := likes.column(layout.Op); op != nil {
		condition = fmt.Sprintf("LOWER(TRIM(COALESCE(CAST(%s AS CHAR), ''))) IN (%s)", op.selected(), repeat("?", ",", len(likes.layout.Ops.Like)))
		for _, text := range likes.layout.Ops.Like {
			args = append(args, text)
		}
	}
	names := strings.NewReplacer("{counts}", quote(c.name), "{item}", quote(c.item.name), "{count}", quote(c.count.name),
		"{totals}", fmt.Sprintf("(SELECT %s AS item, COUNT(DISTINCT %s) AS n FROM %s WHERE %[1]s IS NOT NULL AND %[4]s GROUP BY 1)",
			quote(likes.column(layout.Item).name), quote(likes.column(layout.User).name), quote(likes.name), condition))
	for _, statement := range []string{
		"UPDATE {counts} c LEFT JOIN {totals} t ON t.item = c.{item} SET c.{count} = COALESCE(t.n, 0)",
		"INSERT INTO {counts} ({item}, {count}) SELECT t.item, t.n FROM {totals} t LEFT JOIN {counts} c ON c.{item} = t.item WHERE c.{item} IS NULL",
	} {
		if _, err := tx.ExecContext(ctx, names.Replace(statement), args...); err != nil {
			return fmt.Errorf("recounting %s: %w", quote(c.name), err)
		}
	}
	return nil
}
