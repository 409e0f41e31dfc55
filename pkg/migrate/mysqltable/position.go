package mysqltable

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	replica "github.com/go-mysql-org/go-mysql/mysql"
)

// ErrChanged is a table or a binlog that can no longer be followed from a saved place. The way on
// is a new snapshot, and then a repair.
var ErrChanged = errors.New("cannot go on from the saved place")

// commitGrace is for MySQL, which shows a transaction in its binlog position just before reads see it.
const commitGrace = 2 * time.Second

// A Position is a place between two statements in one server's binlog.
type Position struct {
	Server string `json:"server"`
	File   string `json:"file"`
	Offset uint32 `json:"offset"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d", p.File, p.Offset) }

func (p Position) library() replica.Position { return replica.Position{Name: p.File, Pos: p.Offset} }

// Before reports whether p comes before o.
func (p Position) Before(o Position) bool { return p.library().Compare(o.library()) < 0 }

// A server is the settings that following depends on.
type server map[string]string

func (s server) isMariaDB() bool  { return strings.Contains(s["version"], "MariaDB") }
func (s server) identity() string { return strings.TrimSpace(s["server_id"] + " " + s["server_uuid"]) }

func namedValues(ctx context.Context, q querier, query string) (map[string]string, error) {
	rows, err := allRows(ctx, q, query)
	values := map[string]string{}
	for _, row := range rows {
		values[strings.ToLower(row[0])] = row[1]
	}
	return values, err
}

// server returns the settings, or why they rule out following.
func (ts *Tables) server(ctx context.Context) (server, error) {
	s, err := namedValues(ctx, ts.db, `SHOW GLOBAL VARIABLES WHERE Variable_name IN
		('version', 'server_id', 'server_uuid', 'log_bin', 'binlog_format', 'binlog_row_image')`)
	switch {
	case err != nil:
		return nil, err
	case s["log_bin"] != "ON":
		return nil, errors.New("the binlog is off; start MySQL with --log-bin --binlog-format=ROW, or import without --follow")
	case s["binlog_format"] != "ROW":
		return nil, fmt.Errorf("binlog_format is %s, and following needs row format; set binlog_format=ROW and reconnect the application", s["binlog_format"])
	case s["binlog_row_image"] == "MINIMAL":
		return nil, errors.New("binlog_row_image is MINIMAL, which leaves ids out; set binlog_row_image=FULL and reconnect the application")
	}
	return s, nil
}

// End returns the end of the binlog.
func (ts *Tables) End(ctx context.Context) (Position, error) {
	rows, err := allRows(ctx, ts.db, "SHOW MASTER STATUS")
	if errorNumber(err) == replica.ER_PARSE_ERROR { // MySQL 8.4 renamed it
		rows, err = allRows(ctx, ts.db, "SHOW BINARY LOG STATUS")
	}
	if err != nil {
		return Position{}, fmt.Errorf("reading the binlog's position, which takes the REPLICATION CLIENT privilege: %w", err)
	}
	if len(rows) == 0 {
		return Position{}, errors.New("the binlog is off; start MySQL with --log-bin")
	}
	only, never := rows[0][2], rows[0][3]
	lists := func(list string) bool { return slices.Contains(strings.Split(list, ","), ts.address.database) }
	if only != "" && !lists(only) || lists(never) {
		return Position{}, fmt.Errorf("the binlog leaves out database %s; change binlog-do-db or binlog-ignore-db", quote(ts.address.database))
	}
	return positionOf(rows[0][0], rows[0][1])
}

func positionOf(file, offset string) (Position, error) {
	n, err := strconv.ParseUint(offset, 10, 32)
	return Position{File: file, Offset: uint32(n)}, err
}

// Mark returns a position such that every read from now on sees all that comes before it.
func (ts *Tables) Mark(ctx context.Context) (Position, error) {
	s, err := ts.server(ctx)
	if err != nil {
		return Position{}, err
	}
	mark, err := ts.End(ctx)
	if err != nil {
		return mark, err
	}
	if s.isMariaDB() {
		mark, err = ts.committedEnd(ctx)
	} else {
		time.Sleep(commitGrace)
	}
	mark.Server = s.identity()
	return mark, err
}

func (ts *Tables) committedEnd(ctx context.Context) (end Position, err error) {
	err = inTransaction(ctx, ts.db, sql.LevelRepeatableRead, func(tx querier) error {
		if _, err := tx.ExecContext(ctx, "START TRANSACTION WITH CONSISTENT SNAPSHOT"); err != nil {
			return err
		}
		status, err := namedValues(ctx, tx, "SHOW STATUS LIKE 'binlog_snapshot_%'")
		if err == nil {
			end, err = positionOf(status["binlog_snapshot_file"], status["binlog_snapshot_position"])
		}
		return err
	})
	return end, err
}

// CheckFollowable returns why the tables cannot be followed, or else what the binlog will not show.
func (ts *Tables) CheckFollowable(ctx context.Context) (warnings []string, err error) {
	if _, err := ts.server(ctx); err != nil {
		return nil, err
	}
	for _, t := range ts.tables {
		if err := t.checkFollowable(); err != nil {
			return nil, err
		}
		cascades, err := allRows(ctx, ts.db, `SELECT CONSTRAINT_NAME FROM information_schema.REFERENTIAL_CONSTRAINTS
			WHERE CONSTRAINT_SCHEMA = DATABASE() AND TABLE_NAME = ?
			AND (DELETE_RULE IN ('CASCADE', 'SET NULL') OR UPDATE_RULE IN ('CASCADE', 'SET NULL'))`, t.name)
		if err != nil {
			return nil, err
		}
		if len(cascades) > 0 {
			warnings = append(warnings, fmt.Sprintf("the binlog does not show the rows of %s that foreign key %s cascades to; "+
				"run kudos diff --repair now and then", quote(t.name), quote(cascades[0][0])))
		}
		if !t.indexedPairs {
			warnings = append(warnings, fmt.Sprintf("%s has no index on its user or item, so each change costs a scan; add one", quote(t.name)))
		}
	}
	return warnings, nil
}

func (t *table) checkFollowable() error {
	if t.view {
		return fmt.Errorf("%s is a view, and the binlog shows only tables; name its table, or import without --follow", quote(t.name))
	}
	for _, i := range t.used {
		if c := t.columns[i]; !c.followable() {
			return fmt.Errorf("column %s of %s is %s, which cannot be read from the binlog; import without --follow",
				quote(c.name), quote(t.name), strings.TrimSpace(c.declared+" "+c.charset))
		}
	}
	return nil
}
