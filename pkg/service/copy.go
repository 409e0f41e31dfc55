package service

import (
	"context"
	"io"
	"time"

	"github.com/kudos-kv/kudos/pkg/backup"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/rows"
)

// copyWait is how long an export or a backup waits for the writes before it.
const copyWait = 45 * time.Second

// PrepareExport waits for every write acknowledged so far, and returns a cursor of the change feed
// from which a copy that starts now can be kept current.
func (s *Service) PrepareExport(ctx context.Context) (cursor string, err error) {
	return s.prepare(ctx, s.Log.AwaitSettled)
}

// PrepareBackup is the same for a backup, which need not wait for retries since it copies them.
func (s *Service) PrepareBackup(ctx context.Context) (cursor string, err error) {
	return s.prepare(ctx, s.Log.AwaitAcknowledged)
}

func (s *Service) prepare(ctx context.Context, await func(context.Context) error) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, copyWait)
	defer cancel()
	end, err := s.Feed.End(ctx)
	if err != nil {
		return "", err
	}
	if !s.Store.Healthy() {
		return "", ErrUnknown
	}
	return feedCursor(end), await(ctx)
}

// Export visits every like, grouped by user, a page at a time. A page may be empty.
// An empty space or user means all. An erased user's likes are left out even before their sweep.
func (s *Service) Export(ctx context.Context, space, user string, visit func([]like.Event) error) error {
	each := func(page rows.Page) error {
		likes := page.Edges[:0]
		for _, e := range page.Edges {
			if e.Liked() && e.Version >= page.Head.Fence && (space == "" || e.Space == space) {
				likes = append(likes, e)
			}
		}
		return visit(likes)
	}
	if user != "" {
		return s.Table.Walk(ctx, like.Row{ID: user}, rows.WithEdges, each)
	}
	return s.Table.Scan(ctx, rows.WithEdges, "", each)
}

// Backup writes a backup, after PrepareBackup has returned this cursor.
func (s *Service) Backup(ctx context.Context, w io.Writer, cursor string) error {
	return backup.Write(ctx, w, backup.Header{CreatedAt: time.Now().UTC(), ChangesCursor: cursor}, s.Table, s.Retries.Each)
}
