package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
)

const (
	maxLineBytes   = 1 << 20 // far above any row of likes; a longer one is not a table
	maxSampleBytes = 1 << 20
)

type line struct {
	number int
	text   string
}

// lines reads numbered lines that end in LF, CRLF or CR, and can take some back.
type lines struct {
	scanner *bufio.Scanner
	scanned int
	ahead   []line
}

func newLines(r io.Reader) *lines {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
	l := &lines{scanner: scanner}
	scanner.Split(l.cut)
	return l
}

func (l *lines) cut(data []byte, atEOF bool) (advance int, token []byte, err error) {
	end := bytes.IndexAny(data, "\r\n")
	switch {
	case end < 0 && atEOF && len(data) > 0 && l.scanner.Err() == nil: // after an error the last line may be cut short
		return len(data), data, nil
	case end < 0, data[end] == '\r' && end+1 == len(data) && !atEOF:
		return 0, nil, nil
	case bytes.HasPrefix(data[end:], []byte("\r\n")):
		return end + 2, data[:end], nil
	}
	return end + 1, data[:end], nil
}

// next returns false at the end, or after an error.
func (l *lines) next() (line, bool) {
	if len(l.ahead) > 0 {
		first := l.ahead[0]
		l.ahead = l.ahead[1:]
		return first, true
	}
	if !l.scanner.Scan() {
		return line{}, false
	}
	l.scanned++
	// Files that were joined end to end have a byte-order mark in the middle.
	return line{l.scanned, strings.TrimPrefix(l.scanner.Text(), "\uFEFF")}, true
}

func (l *lines) unread(taken []line) { l.ahead = append(taken, l.ahead...) }

// peek returns up to n lines that are not blank, and leaves them to be read.
func (l *lines) peek(n int) (sample []line) {
	var taken []line
	for size := 0; len(sample) < n && size < maxSampleBytes; {
		next, ok := l.next()
		if !ok {
			break
		}
		taken, size = append(taken, next), size+len(next.text)+1
		if !isBlank(next.text) {
			sample = append(sample, next)
		}
	}
	l.unread(taken)
	return sample
}

// skipThrough drops the lines up to a number, which have been peeked at.
func (l *lines) skipThrough(number int) {
	for len(l.ahead) > 0 && l.ahead[0].number <= number {
		l.ahead = l.ahead[1:]
	}
}

func (l *lines) err() error {
	err := l.scanner.Err()
	if errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("line %d is longer than %d bytes; give one like on each line", l.scanned+1, maxLineBytes)
	}
	if err != nil {
		return fmt.Errorf("after line %d: %w", l.scanned, err)
	}
	return nil
}

// isBlank also holds for a spreadsheet's empty row, and for the end mark of DOS.
func isBlank(text string) bool { return strings.TrimLeft(text, " \t,;|\"\u00a0\x1a") == "" }
