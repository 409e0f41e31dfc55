package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"
)

const exportBufferBytes = 256 << 10 // far above the longest line

// An ExportQuery narrows an export. Empty fields select everything.
type ExportQuery struct{ Space, User string }

// An Export is a copy of the standing likes, with every write acknowledged before it began.
type Export struct {
	// Cursor is where the change feed takes over from this copy.
	Cursor string

	data io.ReadCloser
}

// Export starts an export. Walk [Export.Likes] once, or call [Export.Close].
func (c *Client) Export(ctx context.Context, q ExportQuery) (*Export, error) {
	if err := checkOptional("user", q.User); err != nil {
		return nil, err
	}
	s, err := c.stream(ctx, get("/v1/admin/export", params("space", q.Space, "user", q.User)))
	if err != nil {
		return nil, err
	}
	return &Export{Cursor: s.cursor(), data: s}, nil
}

// Close ends the export early. It may be called again.
func (e *Export) Close() error { return e.data.Close() }

// Likes walks the copy, grouped by user, and then closes it. A walk that ends without an error
// was whole; one that was cut short ends with [ErrTruncated].
func (e *Export) Likes() iter.Seq2[Like, error] {
	return func(yield func(Like, error) bool) {
		defer func() { _ = e.Close() }()
		if err := readExport(bufio.NewReaderSize(e.data, exportBufferBytes), yield); err != nil {
			yield(Like{}, err)
		}
	}
}

type exportLine struct {
	Like
	End   bool  `json:"end"`
	Count int64 `json:"count"`
}

func readExport(lines *bufio.Reader, yield func(Like, error) bool) error {
	for count := int64(0); ; count++ {
		text, readErr := lines.ReadSlice('\n')
		line, err := decodeLine(text)
		switch {
		case err == nil && line.End && line.Count == count:
			return nil
		case errors.Is(readErr, ErrTruncated):
			return readErr
		case readErr != nil || line.End:
			return fmt.Errorf("%w after %d likes; see the server's log and export again", ErrTruncated, count)
		case err != nil:
			return fmt.Errorf("line %d of the export: %w", count+1, err)
		case !yield(line.Like, nil):
			return nil
		}
	}
}

func decodeLine(text []byte) (exportLine, error) {
	if l, ok := decodePlainLike(string(text)); ok {
		return exportLine{Like: l}, nil
	}
	var line exportLine
	err := json.Unmarshal(text, &line)
	return line, err
}

// decodePlainLike reads the usual line, which has no escapes, with one allocation. Every other
// line is left to encoding/json.
func decodePlainLike(text string) (l Like, ok bool) {
	ok = !strings.Contains(text, `\`)
	field := func(opening string) (value string) {
		if ok {
			text, ok = strings.CutPrefix(text, opening)
		}
		if ok {
			value, text, ok = strings.Cut(text, `"`)
		}
		return value
	}
	l = Like{Space: field(`{"space":"`), Item: field(`,"item":"`), User: field(`,"user":"`), Kind: field(`,"kind":"`)}
	if ok && text != "}\n" {
		var err error
		l.At, err = time.Parse(time.RFC3339, field(`,"at":"`))
		ok = ok && err == nil && text == "}\n"
	}
	return l, ok
}
