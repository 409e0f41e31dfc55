package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const maxRecordLines = 200 // a quoted field that runs on for longer has lost its closing quote

// delimited reads CSV and its relatives.
type delimited struct {
	shape
	lines    *lines
	layout   *layout.Layout
	exactIDs bool
	exported bool // the header is that of our own CSV, whose ids may be guarded
	titled   bool
	fields   []string
}

func newDelimited(l *lines, sample []line, o Options) (*delimited, error) {
	found, err := o.sniff(sample)
	if err != nil {
		return nil, err
	}
	d := &delimited{shape: found, lines: l, exactIDs: o.ExactIDs, titled: found.headerLine > sample[0].number}
	d.exported = slices.Equal(found.header, exportHeader)
	l.skipThrough(found.headerLine)
	d.layout, err = layout.New(found.header, o.Options)
	return d, err
}

func (d *delimited) String() string {
	text := fmt.Sprintf("text delimited by %q", d.delimiter)
	if d.titled {
		text += fmt.Sprintf(", from the header on line %d", d.headerLine)
	}
	return text + ": " + d.layout.String()
}

func (d *delimited) read(first line) (row layout.Row, isRow bool) {
	if err := d.record(first); err != nil {
		return layout.Row{Refused: err, Garbled: true}, true
	}
	if d.repeatsHeader() {
		return row, false
	}
	if err := d.fitFields(); err != nil {
		return layout.Row{Refused: err, Garbled: true}, true
	}
	for _, role := range []layout.Role{layout.Item, layout.User} {
		if id := d.fields[d.layout.Index(role)]; !d.exactIDs && looksReformatted(id) {
			return layout.Row{Garbled: true, Refused: layout.Unclearf(
				"%s %q looks like a number that a spreadsheet rewrote; save the ids as text, or pass --exact-ids to take it as it is", role, id)}, true
		}
	}
	if d.exported {
		for i, field := range d.fields {
			d.fields[i] = unguard(field)
		}
	}
	return d.layout.Read(d.fields), true
}

// record splits a line, joined with the next ones while a quote is open. If that fails they are
// put back, so that one stray quote costs one row.
func (d *delimited) record(first line) (err error) {
	var taken []line
	for text := first.text; ; {
		d.fields, err = d.split(d.fields[:0], text)
		if !errors.Is(err, errOpenQuote) || len(taken) == maxRecordLines || len(text) > maxLineBytes {
			break
		}
		next, ok := d.lines.next()
		if !ok {
			break
		}
		taken, text = append(taken, next), text+"\n"+next.text
	}
	if len(taken) == 0 {
		return err
	}
	if err != nil || d.fitFields() != nil {
		d.lines.unread(taken)
		return errOpenQuote
	}
	for _, role := range []layout.Role{layout.Item, layout.User} {
		if strings.Contains(d.fields[d.layout.Index(role)], "\n") {
			return fmt.Errorf("%s has a line break, in quotes that end on line %d", role, taken[len(taken)-1].number)
		}
	}
	return nil
}

func (d *delimited) repeatsHeader() bool {
	user, item := d.layout.Index(layout.User), d.layout.Index(layout.Item)
	return len(d.fields) > max(user, item) && d.header[user] != "" && d.fields[user] == d.header[user] &&
		slices.Equal(trimEmpty(d.fields, len(d.header)), d.header)
}

// fitFields leaves one field for each column. A row may leave off only columns that are not read.
func (d *delimited) fitFields() error {
	d.fields = trimEmpty(d.fields, len(d.header))
	n := len(d.fields)
	for len(d.fields) < len(d.header) && !d.layout.Uses(len(d.fields)) {
		d.fields = append(d.fields, "")
	}
	if len(d.fields) != len(d.header) {
		return fmt.Errorf("expected %d fields, found %d", len(d.header), n)
	}
	return nil
}
