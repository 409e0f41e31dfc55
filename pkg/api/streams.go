package api

import (
	"bufio"
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	cursorHeader = "Kudos-Changes-Cursor"
	streamBuffer = 64 << 10
)

func (c *call) export() error {
	space := c.query.get("space")
	user, err := optionalID("user", c.query.get("user"))
	if space != "" { // one that --spaces no longer allows can still be copied out
		err = cmp.Or(err, like.CheckSpace(space))
	}
	if err != nil {
		return err
	}
	ctx := c.Request.Context()
	cursor, err := c.service.PrepareExport(ctx)
	if err != nil {
		return err
	}
	return c.stream("application/x-ndjson", cursor, func(w io.Writer) error {
		var count uint64
		err := c.service.Export(ctx, space, user, func(likes []like.Event) (err error) {
			for i := 0; i < len(likes) && err == nil; i++ {
				c.out = append(c.begin().pair(likes[i].Pair).reaction(likes[i].Kind, likes[i].At).end(), '\n')
				_, err = w.Write(c.out)
				count++
			}
			return err
		})
		if err == nil {
			_, err = w.Write(append(c.begin().bool("end", true).number("count", count).end(), '\n'))
		}
		return err
	})
}

func (c *call) backup() error {
	ctx := c.Request.Context()
	cursor, err := c.service.PrepareBackup(ctx)
	if err != nil {
		return err
	}
	return c.stream("application/octet-stream", cursor, func(w io.Writer) error { return c.service.Backup(ctx, w, cursor) })
}

// stream sends a reply of any length. After an error it breaks the connection, so that even a
// reader that ignores the end mark cannot take the part for the whole.
func (c *call) stream(contentType, cursor string, write func(io.Writer) error) error {
	c.Header("Content-Type", contentType)
	c.Header(cursorHeader, cursor)
	c.Writer.Flush()
	w := bufio.NewWriterSize(patientWriter{c.Writer}, streamBuffer)
	err := write(w)
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		slog.Warn("a copy was cut short", "path", c.FullPath(), "key", c.keyName(), "error", err)
		panic(http.ErrAbortHandler)
	}
	return nil
}

// A patientWriter gives each write the time that an ordinary reply has in all.
type patientWriter struct{ w http.ResponseWriter }

func (p patientWriter) Write(b []byte) (int, error) {
	if err := http.NewResponseController(p.w).SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return 0, err
	}
	return p.w.Write(b)
}
