package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/migrate"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
	"github.com/kudos-kv/kudos/pkg/migrate/textfile"
)

// tableFlag names tables in MySQL. Embed it.
type tableFlag struct {
	Table []string `group:"MySQL" placeholder:"NAME" help:"The like table. For shards, a list or a pattern such as 'like_record_*'. The password is read from KUDOS_MYSQL_PASSWORD."`
}

// isDatabase also holds for near misses, so that one with a password is never shown as a file's name.
func isDatabase(source string) bool {
	return strings.Contains(source, "://") || strings.Contains(source, "@tcp(") || strings.HasPrefix(source, "mysql:")
}

func (f tableFlag) openTables(ctx context.Context, url string, options layout.Options) (*mysqltable.Tables, error) {
	address, err := mysqltable.ParseAddress(url, cmp.Or(os.Getenv("KUDOS_MYSQL_PASSWORD"), os.Getenv("MYSQL_PWD")))
	if err != nil {
		return nil, usageError{err}
	}
	if len(f.Table) == 0 {
		return nil, usagef("name the like table with --table")
	}
	tables, err := mysqltable.Open(ctx, address, f.Table, options)
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(tables.String(), "\n") {
		notef("%s", line)
	}
	return tables, nil
}

// sourceFlags name the file or the tables that a command reads. Embed it.
type sourceFlags struct {
	Source string `arg:"" help:"A file, - for standard input, or mysql://user@host:port/db."`
	Space  string `placeholder:"SPACE" help:"The space of the likes, such as posts. Needed unless a column holds it."`
	layoutFlags
	fileFlags
	tableFlag
}

// An openSource is a file, or else tables.
type openSource struct {
	migrate.Source
	io.Closer
	tables *mysqltable.Tables
	rows   int64 // 0 if not known
}

// open says on stderr how it understood the source.
func (f sourceFlags) open(ctx context.Context, job migrate.Job, info client.Info) (openSource, error) {
	columns, err := f.layoutFlags.options(f.Space, info)
	if err != nil {
		return openSource{}, err
	}
	columns.DateOrder = f.DateOrder
	if isDatabase(f.Source) {
		tables, err := f.openTables(ctx, f.Source, columns)
		return openSource{Source: job.TableSource(tables), Closer: tables, tables: tables}, err
	}
	options, err := f.fileFlags.options(columns)
	if err != nil {
		return openSource{}, err
	}
	file, err := textfile.Open(ctx, f.Source, options)
	if err != nil {
		return openSource{}, err
	}
	notef("%s", file)
	return openSource{Source: file, Closer: file, rows: file.Rows()}, nil
}

// followFlags keep a copy current. Embed it.
type followFlags struct {
	Follow  bool   `group:"Following" help:"After the copy, keep it current until interrupted."`
	CatchUp bool   `group:"Following" help:"Like --follow, but exit at the first moment with no lag."`
	State   string `group:"Following" placeholder:"FILE" help:"Where to save how far it has come, so that the next run resumes."`
}

func (f followFlags) until() migrate.Follow {
	switch {
	case f.CatchUp:
		return migrate.UntilCaughtUp
	case f.Follow:
		return migrate.UntilStopped
	}
	return migrate.NoFollow
}

// openState gives a follower a file even without --state: one that started afresh after a
// restart would miss the unlikes in between.
func (f followFlags) openState(job string, ends ...string) (*migrate.State, error) {
	path := f.State
	if path == "" && f.until() != migrate.NoFollow {
		path = fmt.Sprintf("kudos-follow-%.4x.state", sha256.Sum256(fmt.Append(nil, job, ends)))
		notef("Keeping the state in %s; choose another file with --state", path)
	}
	return migrate.OpenState(path, job)
}
