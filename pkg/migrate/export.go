package migrate

import (
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/migrate/layout"
)

const (
	usersPerRead = 32 // at their longest, still a URL that servers take
	readsAtOnce  = 8
)

// Export yields the standing likes, with every write acknowledged before it began. It returns the
// cursor at which the change feed takes over. A copy that was cut short is an error.
func (j Job) Export(ctx context.Context, q client.ExportQuery, yield func(layout.Like) error) (cursor string, err error) {
	export, err := fetch(ctx, j, func(ctx context.Context) (*client.Export, error) { return j.Kudos.Export(ctx, q) })
	if err != nil {
		return "", err
	}
	for l, err := range export.Likes() {
		if err == nil {
			err = yield(likeOf(l))
		}
		if err != nil {
			return "", err
		}
	}
	return export.Cursor, nil
}

// current returns the state of each pair now, and waits out answers that are marked stale.
func (j Job) current(ctx context.Context, pairs []like.Pair) ([]layout.Like, error) {
	likes := make([]layout.Like, len(pairs))
	items := map[like.Row]map[string]*layout.Like{}
	for i, p := range pairs {
		if items[p.ItemRow()] == nil {
			items[p.ItemRow()] = map[string]*layout.Like{}
		}
		likes[i].Pair, items[p.ItemRow()][p.User] = p, &likes[i]
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for item, byUser := range items {
		for users := range slices.Chunk(slices.Collect(maps.Keys(byUser)), usersPerRead) {
			group.Go(func() error {
				return j.persist(ctx, func() error { return j.readAmong(ctx, item, users, byUser) })
			})
		}
	}
	return likes, group.Wait()
}

func (j Job) readAmong(ctx context.Context, item like.Row, users []string, into map[string]*layout.Like) error {
	page, err := j.Kudos.LikersAmong(ctx, item.Space, item.ID, users)
	if err == nil && page.Stale {
		return errBehind
	}
	for _, l := range page.Likes {
		if state := into[l.User]; state != nil {
			*state = likeOf(l)
		}
	}
	return err
}
