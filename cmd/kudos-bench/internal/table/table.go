// Package table prints figures as Markdown tables that also line up in a terminal.
package table

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// Write prints rows, of which the first is the head, and then an empty line. The first column is
// set to the left and the others to the right. Short rows end in empty cells.
func Write(out io.Writer, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell), 3)
		}
	}
	for n, row := range rows {
		row = append(row[:len(row):len(row)], make([]string, len(widths)-len(row))...)
		line, rule := fmt.Sprintf("| %-*s |", widths[0], row[0]), "|"+strings.Repeat("-", widths[0]+2)+"|"
		for i := 1; i < len(row); i++ {
			line += fmt.Sprintf(" %*s |", widths[i], row[i])
			rule += strings.Repeat("-", widths[i]+1) + ":|"
		}
		if fmt.Fprintln(out, line); n == 0 {
			fmt.Fprintln(out, rule)
		}
	}
	fmt.Fprintln(out)
}

// Number keeps three digits, which is more than a second run would repeat.
func Number(n float64) string {
	if n < 1000 {
		return fmt.Sprintf("%.0f", n)
	}
	unit := math.Pow(10, math.Floor(math.Log10(n))-2)
	return humanize.Comma(int64(math.Round(n/unit) * unit))
}

// Time shows a duration in milliseconds, or in seconds if it is long.
func Time(d time.Duration) string {
	switch ms := float64(d) / float64(time.Millisecond); {
	case ms < 1:
		return fmt.Sprintf("%.2f ms", ms)
	case ms < 100:
		return fmt.Sprintf("%.1f ms", ms)
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// Bytes shows a size.
func Bytes(n uint64) string { return humanize.IBytes(n) }
