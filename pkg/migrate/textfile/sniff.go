package textfile

import (
	"slices"
	"strings"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const sampleLines = 50 // where the header is looked for

var usualDelimiters = []string{",", "\t", ";", "|", "::"}

// A shape is how a delimited file is written.
type shape struct {
	dialect
	header     []string // empty names if the file has none
	headerLine int      // the last line that is not a row
}

func (o Options) dialect(delimiter string) dialect {
	d := dialect{delimiter: delimiter, quotes: o.Format != "mysql", exact: o.ExactIDs || o.Format == "mysql"}
	d.escapes = o.Format == "mysql" || o.Format == "" && delimiter == "\t"
	return d
}

// sniff finds the delimiter and the header in a file's first lines.
func (o Options) sniff(sample []line) (shape, error) {
	delimiters, hintLine := usualDelimiters, 0
	if hint, ok := strings.CutPrefix(sample[0].text, "sep="); ok && hint != "" && len(sample) > 1 { // Excel's
		delimiters, hintLine, sample = []string{hint[:1]}, sample[0].number, sample[1:]
	}
	if o.Delimiter != "" {
		delimiters = []string{o.Delimiter}
	}
	if found, ok := o.findHeader(sample, delimiters); ok && o.Header != "no" {
		return found, nil
	}
	if o.Columns.Positions() == 0 {
		return shape{}, layout.Unclearf("no header names a user and an item column (line %d is %.100q); "+
			"say what each column is with --columns, as in user,item,-,at or user=uid,item=post_id, and perhaps pass --delimiter",
			sample[0].number, sample[0].text)
	}
	d, err := o.findDelimiter(sample, delimiters)
	if err != nil {
		return shape{}, err
	}
	found := shape{dialect: d, header: make([]string, o.Columns.Positions()), headerLine: hintLine}
	if o.Header == "yes" {
		found.headerLine = sample[0].number
	} else if o.Header == "" && standsOut(d, sample) {
		return shape{}, layout.Unclearf("line %d (%.100q) could be a header or a like; pass --header yes or no", sample[0].number, sample[0].text)
	}
	return found, nil
}

func (o Options) findHeader(sample []line, delimiters []string) (shape, bool) {
	for _, candidate := range sample {
		for _, delimiter := range delimiters {
			d := o.dialect(delimiter)
			fields, err := d.split(nil, candidate.text)
			if err == nil && o.Columns.Recognises(fields) {
				return shape{d, trimEmpty(fields, o.Columns.Positions()), candidate.number}, true
			}
		}
		if o.Columns.Positions() > 0 && slices.ContainsFunc(delimiters, func(d string) bool { return o.fits(d, candidate) }) &&
			strings.ContainsAny(candidate.text, "0123456789") {
			break // the rows have begun
		}
	}
	return shape{}, false
}

// fits reports whether a delimiter gives a line as many fields as --columns lists.
func (o Options) fits(delimiter string, l line) bool {
	fields, err := o.dialect(delimiter).split(nil, l.text)
	return err == nil && len(trimEmpty(fields, o.Columns.Positions())) == o.Columns.Positions()
}

func (o Options) findDelimiter(sample []line, delimiters []string) (dialect, error) {
	var best []string
	most := 1
	for _, delimiter := range delimiters {
		fitting := 0
		for _, l := range sample {
			if o.fits(delimiter, l) {
				fitting++
			}
		}
		if fitting > most {
			best, most = nil, fitting
		}
		if fitting == most {
			best = append(best, delimiter)
		}
	}
	switch len(best) {
	case 0:
		return dialect{}, layout.Unclearf("line %d (%.100q) does not have the %d fields that --columns lists; "+
			"list every column, with - for each one to leave out, or pass --delimiter", sample[0].number, sample[0].text, o.Columns.Positions())
	case 1:
		return o.dialect(best[0]), nil
	}
	return dialect{}, layout.Unclearf("the delimiter could be any of %q; pass --delimiter", best)
}

// standsOut reports whether the first line has no digit while every other line has one.
func standsOut(d dialect, sample []line) bool {
	plain := func(l line) bool {
		return !strings.ContainsAny(strings.ReplaceAll(l.text, d.delimiter, ""), "0123456789")
	}
	return len(sample) > 1 && plain(sample[0]) && !slices.ContainsFunc(sample[1:], plain)
}

// trimEmpty drops empty fields from the end, but keeps the first n.
func trimEmpty(fields []string, n int) []string {
	for len(fields) > n && fields[len(fields)-1] == "" {
		fields = fields[:len(fields)-1]
	}
	return fields
}
