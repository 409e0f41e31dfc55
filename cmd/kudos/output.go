package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kudos-kv/kudos/pkg/like"
)

// output holds the flag of every command that prints a result. Embed it.
type output struct {
	JSON bool `name:"json" help:"Print the result as JSON."`
}

// print writes a result to stdout: value with --json, and otherwise what text writes, with its
// tabs aligned. Pass users' text through printable.
func (o output) print(value any, text func(w io.Writer)) error {
	if o.JSON {
		return printJSON(os.Stdout, value)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	text(table)
	return table.Flush()
}

// printf is print for a result of one line.
func (o output) printf(value any, format string, args ...any) error {
	return o.print(value, func(w io.Writer) { row(w, fmt.Sprintf(format, args...)) })
}

// row writes one line of a table. Errors surface when the table is flushed.
func row(w io.Writer, cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = printable(fmt.Sprint(cell))
	}
	_, _ = io.WriteString(w, strings.TrimRight(strings.Join(texts, "\t"), "\t")+"\n")
}

// printJSON writes one line. encoding/json leaves C1 controls and bidirectional marks as they are.
func printJSON(w io.Writer, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, escapeUnsafe(string(line), func(char string) (escaped string) {
		for _, unit := range utf16.Encode([]rune(char)) {
			escaped += fmt.Sprintf(`\u%04x`, unit)
		}
		return escaped
	})+"\n")
	return err
}

// printable spells out whatever could move the cursor, or hide or reorder text on a terminal.
func printable(text string) string {
	return escapeUnsafe(text, func(char string) string { return strings.Trim(strconv.QuoteToASCII(char), `"`) })
}

func escapeUnsafe(text string, escape func(char string) string) string {
	if !strings.ContainsFunc(text, unsafeRune) {
		return text
	}
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if unsafeRune(r) {
			safe.WriteString(escape(text[:size]))
		} else {
			safe.WriteString(text[:size])
		}
		text = text[size:]
	}
	return safe.String()
}

func unsafeRune(r rune) bool {
	const joiner = '\u200d' // part of many emoji
	return r == utf8.RuneError || !unicode.IsGraphic(r) && r != joiner
}

// notef writes a line of progress or advice to stderr.
func notef(format string, args ...any) {
	fmt.Fprintln(os.Stderr, printable(fmt.Sprintf(format, args...)))
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// counted returns "1 like" or "2 likes".
func counted[N int | int64 | uint64](n N, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, when(n != 1, "s"))
}

func shownTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.UTC().Format(like.TimeLayout)
}
