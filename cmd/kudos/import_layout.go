package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
	"github.com/kudos-kv/kudos/pkg/migrate/textfile"
)

// dashed is a flag's value that may begin with a dash, as "-,user,item" and "-05:00" do.
type dashed string

func (d *dashed) Decode(ctx *kong.DecodeContext) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() || strings.HasPrefix(token.String(), "--") {
		return errors.New("expected a value")
	}
	*d = dashed(token.String())
	return nil
}

// layoutFlags say what the columns of a file or table mean. Embed it.
type layoutFlags struct {
	Columns  dashed `placeholder:"LIST" help:"What each column is, by position (user,item,-,at) or by name (user=uid,op=status), out of space, item, user, kind, op, at, and - for none."`
	Timezone dashed `placeholder:"ZONE" help:"The zone of times that carry none: UTC, Asia/Shanghai, +08:00."`
	TimeUnit string `enum:",s,ms,us,ns,excel,ymd" default:"" placeholder:"UNIT" help:"The unit of times that are numbers, where their size does not tell: s, ms, us, ns, excel or ymd."`
	KindMap  dashed `placeholder:"MAP" help:"Kinds for the values of the kind column: 1=up,-1=down."`
	OpMap    dashed `placeholder:"MAP" help:"The meaning of each value of the op column: 0=like,1=unlike."`
}

func (f layoutFlags) options(space string, info client.Info) (o layout.Options, err error) {
	o = layout.Options{Space: space, TimeUnit: f.TimeUnit, Kinds: info.Kinds, Spaces: info.Spaces}
	if space != "" {
		if err := like.CheckSpace(space); err != nil {
			return o, usagef("--space: %w", err)
		}
	}
	if o.Columns, err = layout.ParseColumns(string(f.Columns)); err != nil {
		return o, usagef("--columns: %w", err)
	}
	if o.Zone, err = layout.ParseZone(string(f.Timezone)); err != nil {
		return o, usagef("--timezone: %w", err)
	}
	if o.KindMap, err = layout.ParseMap(string(f.KindMap)); err != nil {
		return o, usagef("--kind-map: %w", err)
	}
	if o.OpMap, err = layout.ParseMap(string(f.OpMap)); err == nil {
		err = layout.CheckOpMap(o.OpMap)
	}
	if err != nil {
		return o, usagef("--op-map: %w", err)
	}
	if err := o.Check(); err != nil {
		return o, usageError{err}
	}
	return o, nil
}

// fileFlags say how a file is written. Embed it.
type fileFlags struct {
	Format    string `group:"Files" enum:",csv,mysql,jsonl" default:"" env:"KUDOS_SOURCE_FORMAT" placeholder:"FORMAT" help:"csv, mysql (the output of mysql --batch) or jsonl. Found in the file by default."`
	Delimiter string `group:"Files" placeholder:"TEXT" help:"What separates fields, such as ';', '::' or tab. Found in the file by default."`
	Header    string `group:"Files" enum:",yes,no" default:"" placeholder:"yes|no" help:"Whether the first line is a header, with --columns by position."`
	DateOrder string `group:"Files" enum:",dmy,mdy" default:"" placeholder:"dmy|mdy" help:"Whether 03/04/2024 has the day or the month first."`
	Encoding  string `group:"Files" placeholder:"NAME" help:"The encoding of a file that is not UTF-8 and has no byte-order mark, such as windows-1252."`
	ExactIDs  bool   `group:"Files" name:"exact-ids" help:"Keep spaces around ids, and take ids such as 42.0 that a spreadsheet may have damaged."`
}

func (f fileFlags) options(columns layout.Options) (o textfile.Options, err error) {
	o = textfile.Options{Options: columns, Format: f.Format, Delimiter: f.Delimiter, Header: f.Header, ExactIDs: f.ExactIDs}
	if f.Delimiter == `\t` || f.Delimiter == "tab" {
		o.Delimiter = "\t"
	}
	if f.Encoding != "" {
		if o.Encoding, err = htmlindex.Get(f.Encoding); err != nil {
			return o, usagef("--encoding: %q is not known; give a name such as windows-1252, utf-16le or gbk", f.Encoding)
		}
	}
	return o, nil
}

// jobFlags are those of a long job against a server. Embed it.
type jobFlags struct {
	Patience time.Duration `default:"10m" help:"How long to keep trying while a server is away; 0 is for ever."`
	connection
}

// job has no patience at first: a server that never answered is more likely a wrong address than an outage.
func (f jobFlags) job(ctx context.Context, report migrate.Reporter) (migrate.Job, client.Info, error) {
	kudos, err := f.client()
	if err != nil {
		return migrate.Job{}, client.Info{}, err
	}
	info, err := kudos.Info(ctx)
	return migrate.Job{Kudos: kudos, Patience: f.Patience, Reporter: report}, info, err
}

// settled makes a wrong call of an error that another flag would settle.
func settled(err error) error {
	if _, ok := errors.AsType[*layout.Unclear](err); ok {
		return usageError{err}
	}
	return err
}
