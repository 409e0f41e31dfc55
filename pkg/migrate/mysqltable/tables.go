package mysqltable

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// Tables are one like table, or the shards of one. They are not safe for concurrent use.
type Tables struct {
	address  Address
	patterns []string
	options  layout.Options
	db       *sql.DB
	claim    *sql.Conn
	tables   []*table // by name
}

// Open connects and works out the layout of the tables that patterns name, such as like_record_*.
func Open(ctx context.Context, address Address, patterns []string, options layout.Options) (*Tables, error) {
	db, err := address.open()
	if err != nil {
		return nil, err
	}
	ts := &Tables{address: address, patterns: patterns, options: options, db: db}
	if err := ts.describe(ctx); err != nil {
		if errorNumber(err) == accessDenied {
			err = fmt.Errorf("%w; put the password in the variable KUDOS_MYSQL_PASSWORD", err)
		}
		return nil, errors.Join(fmt.Errorf("%s: %w", address, err), db.Close())
	}
	return ts, nil
}

func (ts *Tables) describe(ctx context.Context) error {
	rows, err := allRows(ctx, ts.db, "SELECT TABLE_NAME, TABLE_TYPE FROM information_schema.TABLES WHERE TABLE_SCHEMA = DATABASE()")
	if err != nil {
		return err
	}
	for _, pattern := range ts.patterns {
		if !slices.ContainsFunc(rows, func(row []string) bool { return matches(pattern, row[0]) }) {
			return layout.Unclearf("no table that this user may read matches --table %q", pattern)
		}
	}
	slices.SortFunc(rows, slices.Compare)
	for _, row := range rows {
		if !ts.covers(row[0]) {
			continue
		}
		t := &table{name: row[0], view: row[1] == "VIEW"}
		if err := t.describe(ctx, ts.db, ts.options); err != nil {
			return fmt.Errorf("table %s: %w", quote(t.name), err)
		}
		ts.tables = append(ts.tables, t)
	}
	return nil
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // a bad pattern matches only itself
	return matched || pattern == name
}

func (ts *Tables) covers(name string) bool {
	return slices.ContainsFunc(ts.patterns, func(pattern string) bool { return matches(pattern, name) })
}

// named returns the table of this name, or nil.
func (ts *Tables) named(name string) *table {
	if i := slices.IndexFunc(ts.tables, func(t *table) bool { return t.name == name }); i >= 0 {
		return ts.tables[i]
	}
	return nil
}

// Shape changes when a table comes or goes, or its columns or keys change.
func (ts *Tables) Shape() string {
	sum := sha256.New()
	for _, t := range ts.tables {
		fmt.Fprintln(sum, t.shape())
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// Name identifies the tables and the space that they fill, wherever their server is.
func (ts *Tables) Name() string {
	return fmt.Sprintf("%s.%s as space %q", ts.address.database, strings.Join(ts.patterns, ","), ts.options.Space)
}

// String says how the tables were understood.
func (ts *Tables) String() string {
	var lines []string
	for i, t := range ts.tables {
		if i > 0 && t.layout.String() == ts.tables[i-1].layout.String() {
			lines[len(lines)-1] = strings.Replace(lines[len(lines)-1], ": ", ", "+t.name+": ", 1)
			continue
		}
		lines = append(lines, "Table "+t.name+": "+t.layout.String())
		if t.column(layout.User).family == "binary" || t.column(layout.Item).family == "binary" {
			lines[len(lines)-1] += "; BINARY ids are in lower-case hex"
		}
	}
	return strings.Join(lines, "\n")
}

// Claim marks the tables as followed, or as written, until Close. Doing both at once would send
// every write round in a circle, where an old one can overtake a new one.
func (ts *Tables) Claim(ctx context.Context, writing bool) (err error) {
	if ts.claim, err = ts.db.Conn(ctx); err != nil {
		return err
	}
	for _, t := range ts.tables {
		lock := func(writing bool) string {
			return fmt.Sprintf("kudos:%t:%.16x", writing, sha256.Sum256([]byte(ts.address.database+"\x00"+t.name)))
		}
		rows, err := allRows(ctx, ts.claim, "SELECT GET_LOCK(?, ?), IS_FREE_LOCK(?)", lock(writing), claimSeconds(writing), lock(!writing))
		switch {
		case err != nil:
			return err
		case writing && (rows[0][0] != "1" || rows[0][1] != "1"):
			return fmt.Errorf("kudos import --follow or another kudos export is using table %s; stop it first", quote(t.name))
		case rows[0][1] != "1":
			return fmt.Errorf("kudos export is writing to table %s; stop it first", quote(t.name))
		}
	}
	return nil
}

// claimSeconds gives a killed writer's connection time to go. Followers may be many, so they do not wait.
func claimSeconds(writing bool) int {
	if writing {
		return 2
	}
	return 0
}

// Close disconnects.
func (ts *Tables) Close() error {
	if ts.claim != nil {
		_ = ts.claim.Close() // only hands it back to the pool
	}
	return ts.db.Close()
}
