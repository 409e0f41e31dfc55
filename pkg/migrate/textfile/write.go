package textfile

import (
	"bufio"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

var exportHeader = []string{"space", "item", "user", "kind", "at"}

// A Writer writes likes in a form that Open reads back unchanged.
type Writer struct {
	out    *bufio.Writer
	encode func(line []byte, values []string) []byte
}

// NewWriter writes the format "csv", or else JSON Lines.
func NewWriter(out io.Writer, format string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 64<<10), encode: appendJSON}
	if format == "csv" {
		w.encode = appendCSV
		_, _ = w.out.Write(appendCSV(nil, exportHeader)) // fits the buffer
	}
	return w
}

// Write adds one like.
func (w *Writer) Write(l layout.Like) error {
	at := ""
	if l.At != 0 {
		at = l.At.Time().Format(like.TimeLayout)
	}
	_, err := w.out.Write(w.encode(w.out.AvailableBuffer(), []string{l.Space, l.Item, l.User, l.Kind, at}))
	return err
}

// Flush writes what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func appendJSON(line []byte, values []string) []byte {
	before := byte('{')
	for i, value := range values {
		if value != "" {
			line = append(append(append(line, before, '"'), exportHeader[i]...), '"', ':')
			line, _ = jsontext.AppendQuote(line, value) // fails only on bad UTF-8, which Kudos never holds
			before = ','
		}
	}
	return append(line, '}', '\n')
}

// appendCSV also quotes semicolons, which split a line in many spreadsheets, and spaces at either end.
func appendCSV(line []byte, values []string) []byte {
	for i, value := range values {
		if i > 0 {
			line = append(line, ',')
		}
		if value = guard(value); strings.ContainsAny(value, `,;"`) || value != strings.TrimSpace(value) {
			value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
		}
		line = append(line, value...)
	}
	return append(line, '\n')
}
