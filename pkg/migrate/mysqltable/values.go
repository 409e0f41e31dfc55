package mysqltable

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// values turns a like into a row, in the table's own spellings: the reverse of its layout.
type values struct {
	table   *table
	names   []string // quoted, in the order of of
	roles   []layout.Role
	zone    *time.Location
	unit    time.Duration // of times in a column of integers
	likeOp  any
	otherOp any // nil where it is the time of the unlike
}

var units = map[string]time.Duration{"s": time.Second, "ms": time.Millisecond, "us": time.Microsecond, "ns": time.Nanosecond}

func newValues(ctx context.Context, q querier, t *table, options layout.Options) (v values, err error) {
	v = values{table: t, zone: cmp.Or(options.Zone, time.UTC)}
	for _, role := range []layout.Role{layout.Space, layout.Item, layout.User, layout.Kind, layout.Op, layout.At} {
		if c := t.column(role); c != nil {
			v.names, v.roles = append(v.names, quote(c.name)), append(v.roles, role)
		}
	}
	if at := t.column(layout.At); at != nil && at.isInteger() {
		if v.unit, err = unitOf(ctx, q, t, at, options.TimeUnit); err != nil {
			return v, err
		}
	}
	if op := t.column(layout.Op); op != nil {
		err = v.chooseOps(op, t.layout.Ops)
	}
	return v, err
}

// unitOf goes by the flag, or else by the times that the table has.
func unitOf(ctx context.Context, q querier, t *table, at *column, flag string) (time.Duration, error) {
	if flag == "" && at.family != "bigint" {
		return time.Second, nil
	}
	if flag == "" {
		rows, err := allRows(ctx, q, fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s > 0 LIMIT 1", quote(at.name), quote(t.name)))
		if err != nil {
			return 0, err
		}
		for _, row := range rows {
			n, _ := strconv.ParseInt(row[0], 10, 64) // the largest, if it overflows
			flag = layout.UnitOf(n)
		}
	}
	if units[flag] == 0 {
		return 0, layout.Unclearf("column %s could hold seconds or a smaller unit; pass --time-unit s, ms, us or ns", quote(at.name))
	}
	return units[flag], nil
}

func (v *values) chooseOps(op *column, ops layout.Ops) error {
	var canLike, canUnlike bool
	switch {
	case ops.SoftDelete && op.isTime():
		v.likeOp = v.timeValue(op, 0)
		return nil
	case ops.SoftDelete && op.nullable && !op.hasDefault:
		canLike = true
		v.otherOp, canUnlike = firstFit(op, []string{"1", "true", "yes", "y"})
	case ops.SoftDelete:
		v.likeOp, canLike = firstFit(op, ops.Like[1:])
		v.otherOp, canUnlike = firstFit(op, []string{"1", "true", "yes", "y"})
	default:
		v.likeOp, canLike = firstFit(op, ops.Like)
		v.otherOp, canUnlike = firstFit(op, ops.Unlike)
	}
	if !canLike || !canUnlike {
		return layout.Unclearf("it is not known what column %s holds for a like and for an unlike; pass --op-map, as in 1=like,0=unlike", quote(op.name))
	}
	return nil
}

func firstFit(c *column, texts []string) (value any, found bool) {
	for _, text := range texts {
		if text == "" && c.nullable {
			return nil, true
		}
		if value, err := c.argument(text); err == nil {
			return value, true
		}
	}
	return nil, false
}

// unliked is the op column's value for an unlike.
func (v values) unliked() any {
	if op := v.table.column(layout.Op); op.isTime() {
		return v.timeValue(op, like.MicrosOf(time.Now()))
	}
	return v.otherOp
}

// of returns one argument for each of names.
func (v values) of(l layout.Like) (args []any, err error) {
	args = make([]any, len(v.roles))
	texts := [...]string{layout.Space: l.Space, layout.Item: l.Item, layout.User: l.User, layout.Kind: v.table.layout.KindValue(l.Kind)}
	for i, role := range v.roles {
		switch c := v.table.column(role); role {
		case layout.Op:
			args[i] = v.likeOp
		case layout.At:
			args[i] = v.timeValue(c, l.At)
		default:
			if args[i], err = c.argument(texts[role]); err != nil {
				return nil, err
			}
		}
	}
	return args, nil
}

// timeValue cuts the time to the column's precision, since MySQL would round it, perhaps into the future.
func (v values) timeValue(c *column, at like.Micros) any {
	switch {
	case at == 0 && c.nullable:
		return nil
	case c.isInteger():
		return at.Time().UnixNano() / int64(v.unit)
	case !c.isTime():
		return at.Time().Format(like.TimeLayout)
	case at == 0:
		return "0000-00-00"
	case c.family == "date":
		return at.Time().In(v.zone).Format(time.DateOnly)
	}
	zone := v.zone
	if c.family == "timestamp" {
		zone = time.UTC
	}
	return at.Time().In(zone).Format(time.DateTime + ".000000"[:min(c.width, 1)+c.width])
}

// agree reports whether a row says all of want that its columns can.
func (v values) agree(row layout.Row, want layout.Like) bool {
	has, _ := v.of(row.Like)
	wanted, err := v.of(want)
	return row.Refused == nil && err == nil && slices.EqualFunc(has, wanted, func(a, b any) bool { return fmt.Sprint(a) == fmt.Sprint(b) })
}
