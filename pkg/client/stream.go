package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
)

// A stream may be silent this long beyond the timeout: before it starts, the server waits for its backlog.
const streamPatience = 2 * time.Minute

// stream is a reply of any length. Only the time spent waiting for the server is bounded, so a
// slow reader is never cut off by its own client.
type stream struct {
	reply    *http.Response
	cancel   context.CancelCauseFunc
	stall    *time.Timer
	patience time.Duration
}

func (c *Client) stream(ctx context.Context, r request) (*stream, error) {
	s := &stream{patience: c.timeout + streamPatience}
	ctx, s.cancel = context.WithCancelCause(ctx)
	s.stall = time.AfterFunc(s.patience, func() { s.cancel(errNoAnswer) })
	defer s.stall.Stop()
	err := c.retry(ctx, func() (err error) {
		s.reply, err = c.open(ctx, r) //nolint:bodyclose // Close does
		return err
	})
	if err != nil {
		s.cancel(nil)
		return nil, err
	}
	return s, nil
}

func (s *stream) cursor() string { return s.reply.Header.Get("Kudos-Changes-Cursor") }

func (s *stream) Read(p []byte) (int, error) {
	s.stall.Reset(s.patience)
	defer s.stall.Stop()
	n, err := s.reply.Body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrTruncated, err)
	}
	return n, err
}

func (s *stream) Close() error {
	defer s.cancel(nil)
	return s.reply.Body.Close()
}

// Backup starts a backup, and returns its bytes, which the caller must close, and the cursor from
// which the change feed catches up with it. The bytes carry checksums and an end mark, which
// `kudos backup` and `kudos restore` verify.
func (c *Client) Backup(ctx context.Context) (data io.ReadCloser, cursor string, err error) {
	s, err := c.stream(ctx, get("/v1/admin/backup", nil))
	if err != nil {
		return nil, "", err
	}
	return s, s.cursor(), nil
}
