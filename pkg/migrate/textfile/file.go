// Package textfile reads and writes likes as delimited text and JSON Lines, in constant memory.
package textfile

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

// Options are what the user said about a file. Whatever is left empty is found in the file.
type Options struct {
	layout.Options
	Format    string // "csv", "mysql" or "jsonl"
	Delimiter string
	Header    string            // "yes" or "no"
	Encoding  encoding.Encoding // of a file with no byte-order mark; nil is UTF-8
	ExactIDs  bool              // neither trim ids nor doubt them
}

// A format turns lines into rows, and can say how.
type format interface {
	fmt.Stringer
	read(first line) (row layout.Row, isRow bool)
}

// A File is a source of likes.
type File struct {
	name    string
	options Options
	input   io.ReadCloser
	lines   *lines
	format  format // nil for an empty file
	rows    int64
}

// Open opens a file, or standard input for "-", and works out its layout. A regular file is read
// through once, so that a row which is unclear stops an import before its first write.
func Open(ctx context.Context, path string, options Options) (*File, error) {
	input, name := os.Stdin, "stdin"
	if path != "-" {
		var err error
		if input, err = os.Open(path); err != nil { //nolint:gosec // reading the user's file is the job
			return nil, err
		}
		name = path
	}
	f := &File{name: name, options: options, input: input}
	if err := f.prepare(ctx, input); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) prepare(ctx context.Context, input *os.File) error {
	info, err := input.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return f.start(interruptible(ctx, input))
	}
	origin, err := input.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	if err := f.start(input); err != nil {
		return err
	}
	if err := f.Read(ctx, f.survey); err != nil {
		return err
	}
	if _, err := input.Seek(origin, io.SeekStart); err != nil {
		return err
	}
	return f.start(input)
}

func (f *File) survey(row layout.Row) error {
	f.rows++
	return row.Unclear()
}

// interruptible lets a cancelled read return although a pipe stays silent. Its goroutine ends with the pipe.
func interruptible(ctx context.Context, input io.Reader) io.Reader {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	return reader
}

func (f *File) start(input io.Reader) (err error) {
	text, err := f.options.text(input)
	if err == nil {
		f.lines = newLines(text)
		f.format, err = f.options.formatOf(f.lines)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// text unpacks and decodes. UTF-8 is passed on as it is, so that a bad byte refuses its row
// rather than change an id.
func (o Options) text(input io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(input)
	input = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		var err error
		if input, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	if o.Encoding == nil {
		o.Encoding = encoding.Nop
	}
	return transform.NewReader(input, unicode.BOMOverride(o.Encoding.NewDecoder())), nil
}

func (o Options) formatOf(l *lines) (format, error) {
	sample := l.peek(sampleLines)
	if len(sample) == 0 {
		return nil, l.err()
	}
	first := strings.TrimSpace(sample[0].text)
	switch {
	case strings.HasPrefix(first, "PK\x03\x04"):
		return nil, errors.New("this is a workbook or a zip archive; save or unpack it as CSV")
	case strings.Contains(first, "\x00"):
		return nil, layout.Unclearf("this is not UTF-8 text; pass --encoding, such as utf-16le")
	case o.Format == "" && (first == "[" || first == "{" || strings.HasPrefix(first, "[{")):
		return nil, errors.New("this is one JSON document; give one object on each line, for example with jq -c '.[]'")
	case o.Format == "jsonl" || o.Format == "" && o.Delimiter == "" && slices.ContainsFunc(sample, isObject):
		return newJSONLines(sample, o.Options)
	}
	return newDelimited(l, sample, o)
}

// Read calls yield with every row, refused ones included. It can be called once.
func (f *File) Read(ctx context.Context, yield func(layout.Row) error) error {
	for f.format != nil {
		next, ok := f.lines.next()
		if !ok {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if isBlank(next.text) {
			continue
		}
		if row, isRow := f.format.read(next); isRow {
			row.Place = layout.Place{Source: f.name, Line: next.number}
			if err := yield(row); err != nil {
				return err
			}
		}
	}
	if err := f.lines.err(); err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	return nil
}

// Rows is the number of rows, or 0 if it is not known.
func (f *File) Rows() int64 { return f.rows }

// String says how the file was understood.
func (f *File) String() string {
	if f.format == nil {
		return f.name + " is empty"
	}
	return f.name + " is " + f.format.String()
}

// Close closes the file.
func (f *File) Close() error { return f.input.Close() }
