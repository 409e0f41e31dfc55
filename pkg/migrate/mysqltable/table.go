package mysqltable

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// A table is one like table, as it was when it was described.
type table struct {
	name    string
	view    bool
	columns []*column
	layout  *layout.Layout
	used    []int     // positions of the columns that the layout reads
	key     []*column // names each row; nil if nothing does

	uniquePairs  bool // a pair has at most one row
	indexedPairs bool // a pair's rows can be found without a scan
}

const inThisTable = " WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = ? "

func describeColumns(ctx context.Context, q querier, name string) (columns []*column, err error) {
	rows, err := allRows(ctx, q, `SELECT COLUMN_NAME, LOWER(DATA_TYPE), COLUMN_TYPE, CHARACTER_SET_NAME, IS_NULLABLE,
		COALESCE(COLUMN_DEFAULT, 'NULL') <> 'NULL', EXTRA FROM information_schema.COLUMNS`+inThisTable+"ORDER BY ORDINAL_POSITION", name)
	for _, row := range rows {
		c := &column{name: row[0], family: row[1], declared: row[2], charset: row[3], nullable: row[4] == "YES"}
		c.hasDefault = row[5] == "1"
		c.required = !c.nullable && !c.hasDefault && row[6] == ""
		c.parseDeclaration()
		columns = append(columns, c)
	}
	return columns, err
}

func (t *table) describe(ctx context.Context, q querier, options layout.Options) (err error) {
	if t.columns, err = describeColumns(ctx, q, t.name); err != nil {
		return err
	}
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	if t.layout, err = layout.New(names, options); err != nil {
		return err
	}
	for i := range t.columns {
		if t.layout.Uses(i) {
			t.used = append(t.used, i)
		}
	}
	if at := t.column(layout.At); at != nil && at.family == "timestamp" {
		t.layout.SetZone(time.UTC)
	} else if at != nil && at.isTime() && options.Zone == nil {
		return layout.Unclearf("column %s is a %s, which has no zone; pass --timezone with the zone that your application writes it in, "+
			"such as UTC or Asia/Shanghai", quote(at.name), strings.ToUpper(at.family))
	}
	return t.describeIndexes(ctx, q)
}

// column returns the column that has a role, or nil.
func (t *table) column(role layout.Role) *column {
	if !t.layout.Has(role) {
		return nil
	}
	return t.columns[t.layout.Index(role)]
}

type index struct {
	unique  bool
	columns []*column // nil stands for an expression
}

func (t *table) describeIndexes(ctx context.Context, q querier) error {
	rows, err := allRows(ctx, q, "SELECT SEQ_IN_INDEX, NON_UNIQUE, COLUMN_NAME FROM information_schema.STATISTICS"+inThisTable+
		"ORDER BY INDEX_NAME <> 'PRIMARY', INDEX_NAME, SEQ_IN_INDEX", t.name)
	var indexes []*index
	for _, row := range rows {
		if row[0] == "1" || indexes == nil {
			indexes = append(indexes, &index{unique: row[1] == "0"})
		}
		last := indexes[len(indexes)-1]
		last.columns = append(last.columns, columnNamed(t.columns, row[2]))
	}
	outsidePair := func(c *column) bool {
		return c == nil || c != t.column(layout.User) && c != t.column(layout.Item) && c != t.column(layout.Space)
	}
	for _, index := range indexes {
		t.indexedPairs = t.indexedPairs || !outsidePair(index.columns[0])
		t.uniquePairs = t.uniquePairs || index.unique && !slices.ContainsFunc(index.columns, outsidePair)
		if t.key == nil && index.unique && !slices.ContainsFunc(index.columns, unfitForKey) {
			t.key = index.columns
		}
	}
	return err
}

func unfitForKey(c *column) bool {
	return c == nil || c.nullable || c.family == "float" || c.family == "double" || c.family == "set"
}

func columnNamed(columns []*column, name string) *column {
	if i := slices.IndexFunc(columns, func(c *column) bool { return strings.EqualFold(c.name, name) }); i >= 0 {
		return columns[i]
	}
	return nil
}

// shape holds all that the meaning of a row event depends on.
func (t *table) shape() string {
	shape := fmt.Sprintf("%s unique=%t", quote(t.name), t.uniquePairs)
	for _, c := range t.columns {
		shape += fmt.Sprintf(", %s %s %s", quote(c.name), c.declared, c.charset)
	}
	for _, c := range t.key {
		shape += ", key " + quote(c.name)
	}
	return shape
}

// A stored row is a row with the key that finds it again.
type stored struct {
	layout.Row
	key []string
}

// selectFrom begins a query whose rows are for storedOf.
func (t *table) selectFrom() string {
	var list []string
	for _, i := range t.used {
		list = append(list, t.columns[i].selected())
	}
	for _, c := range t.key {
		list = append(list, c.selected())
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM " + quote(t.name)
}

func (t *table) storedOf(values []string) stored {
	fields := make([]string, len(t.columns))
	for n, i := range t.used {
		fields[i] = values[n]
	}
	s := stored{Row: t.layout.Read(fields), key: values[len(t.used):]}
	s.Place = layout.Place{Source: t.name, Key: strings.Join(s.key, ",")}
	if t.key == nil {
		s.Place.Key = strings.Join(values, ",")
	}
	return s
}

// matching returns a condition for columns that equal any of the tuples. It leaves out tuples
// that the columns cannot hold. A collation may make it match more: compare what comes back.
func matching(columns []*column, tuples [][]string) (condition string, args []any) {
	for _, tuple := range tuples {
		if values, err := arguments(columns, tuple); err == nil {
			args = append(args, values...)
		}
	}
	if args == nil {
		return "FALSE", nil
	}
	return repeat("("+strings.Join(equations(columns), " AND ")+")", " OR ", len(args)/len(columns)), args
}

func equations(columns []*column) (list []string) {
	for _, c := range columns {
		list = append(list, quote(c.name)+" = "+c.placeholder())
	}
	return list
}

func arguments(columns []*column, texts []string) (args []any, err error) {
	args = make([]any, len(columns))
	for i, c := range columns {
		if args[i], err = c.argument(texts[i]); err != nil {
			return nil, err
		}
	}
	return args, nil
}
