package mysqltable

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var errNotRows = fmt.Errorf("%w: a write was logged as a statement, not in row format; set binlog_format=ROW in every session", ErrChanged)

// tokenPattern matches comments, strings, quoted names, words and dots, in that order.
var tokenPattern = regexp.MustCompile(`(?s)/\*M?!\d*|/\*.*?\*/|(?:--\s|#)[^\n]*|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` +
	"`(?:[^`]|``)*`" + `|[\w$\x{80}-\x{10FFFF}]+|\.`)

// A statement is SQL from the binlog, understood just enough to tell whether it may touch a table.
// A parser would reject one dialect or the other; this errs on the side of stopping.
type statement struct {
	words []string    // unquoted ones, in upper case
	names [][2]string // every word as if it were a table: its database, and itself
}

func parseStatement(database, text string) (s statement) {
	previous, qualifier := "", database
	for _, token := range tokenPattern.FindAllString(text, -1) {
		switch token[0] {
		case '/', '-', '#', '\'':
			continue
		case '.':
			qualifier = previous
			continue
		case '`', '"':
			token = strings.ReplaceAll(token[1:len(token)-1], token[:1]+token[:1], token[:1])
		default:
			s.words = append(s.words, strings.ToUpper(token))
		}
		s.names = append(s.names, [2]string{qualifier, token})
		previous, qualifier = token, database
	}
	if i := slices.Index(s.words, "FOR"); s.begins("SET", "STATEMENT") && i > 0 {
		s.words = s.words[i+1:]
	}
	return s
}

func (s statement) begins(words ...string) bool {
	return len(s.words) >= len(words) && slices.Equal(s.words[:len(words)], words)
}

func (s statement) has(words ...string) bool {
	return slices.ContainsFunc(s.words, func(word string) bool { return slices.Contains(words, word) })
}

func (s statement) mentions(database, table string) bool {
	return slices.ContainsFunc(s.names, func(name [2]string) bool {
		return strings.EqualFold(name[0], database) && strings.EqualFold(name[1], table)
	})
}

func (s statement) dropsDatabase(database string) bool {
	return (s.begins("DROP", "DATABASE") || s.begins("DROP", "SCHEMA")) && s.names[len(s.names)-1][1] == database
}

// An effect is what a statement may do to a table that it mentions.
type effect int

const (
	harmless   effect = iota
	writesRows        // with no row events
	losesRows         // or swaps them for others
	mayReshape        // or may only add an index
)

func (s statement) effect() effect {
	switch {
	case len(s.words) == 0:
		return harmless
	case slices.Contains([]string{"INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "WITH"}, s.words[0]):
		return writesRows
	case s.begins("TRUNCATE"), s.begins("RENAME"), s.begins("DROP", "TABLE"), s.begins("DROP", "TABLES"),
		s.begins("CREATE", "OR", "REPLACE", "TABLE"), s.begins("ALTER", "IGNORE"),
		s.begins("ALTER") && s.has("PARTITION") && s.has("DROP", "TRUNCATE", "EXCHANGE", "CONVERT"),
		s.begins("ALTER") && s.has("TABLESPACE", "RENAME") && !s.has("INDEX", "KEY"):
		return losesRows
	case s.begins("ALTER"), s.begins("DROP", "INDEX"):
		return mayReshape
	}
	return harmless
}

// checkStatement returns an error if the tables cannot be followed past a statement.
func (ts *Tables) checkStatement(ctx context.Context, database, text string) error {
	if text == "BEGIN" || text == "COMMIT" {
		return nil
	}
	s := parseStatement(database, text)
	if s.dropsDatabase(ts.address.database) {
		return fmt.Errorf("%w: the database was dropped", ErrChanged)
	}
	i := slices.IndexFunc(ts.tables, func(t *table) bool { return s.mentions(ts.address.database, t.name) })
	if i < 0 {
		return nil
	}
	changed := fmt.Errorf("%w: table %s has changed, by %.120q", ErrChanged, quote(ts.tables[i].name), text)
	switch s.effect() {
	case writesRows:
		return errNotRows
	case losesRows:
		return changed
	case mayReshape:
		now := &Tables{patterns: ts.patterns, options: ts.options, db: ts.db}
		if err := now.describe(ctx); Temporary(err) || ctx.Err() != nil {
			return err
		} else if err != nil || now.Shape() != ts.Shape() {
			return changed
		}
	}
	return nil
}
