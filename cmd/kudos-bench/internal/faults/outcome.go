package faults

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/pkg/client"
)

// An outcome is the state in which a round has left its items.
type outcome struct {
	pairs  map[pair]history.Set
	likers map[string]string // of the viral item, with their kinds
	doomed history.Set       // whether that user's likes stand
}

// readOutcome fails unless all nodes give the same answers, on the items' side and on the users'.
func (r *round) readOutcome(ctx context.Context) (*outcome, error) {
	var first *outcome
	for _, n := range r.nodes {
		c, got := n.client(), &outcome{pairs: map[pair]history.Set{}}
		if err := errors.Join(r.readItems(ctx, c, got), r.readDoomed(ctx, c, got)); err != nil {
			return nil, fmt.Errorf("node %d: %w", n.index, err)
		}
		if err := r.compareUsers(ctx, c, got); err != nil {
			return nil, fmt.Errorf("node %d: %w", n.index, err)
		}
		if first == nil {
			first = got
		} else if !reflect.DeepEqual(first, got) {
			return nil, fmt.Errorf("node 0 shows %v, and node %d shows %v", first, n.index, got)
		}
	}
	return first, nil
}

func (r *round) readItems(ctx context.Context, c *client.Client, into *outcome) (err error) {
	for index, i := range r.items {
		likers, err := readLikers(ctx, c, i.space, i.id)
		if err != nil {
			return err
		}
		for user, id := range r.users {
			into.pairs[pair{user, index}] = valueOf(user, likers[id])
		}
	}
	into.likers, err = readLikers(ctx, c, posts, r.viral)
	return err
}

// readLikers returns the kind of each liker, if the item's count agrees with its list.
func readLikers(ctx context.Context, c *client.Client, space, id string) (map[string]string, error) {
	likers, kinds := map[string]string{}, map[string]int64{}
	for like, err := range c.Likers(ctx, space, id, client.ListQuery{Limit: 100}) {
		if err != nil {
			return nil, err
		}
		likers[like.User] = like.Kind
		kinds[like.Kind]++
	}
	summary, err := c.Item(ctx, space, id, "")
	if err == nil && (summary.Stale || summary.Count != int64(len(likers)) || !maps.Equal(summary.Kinds, kinds)) {
		err = fmt.Errorf("%s lists %d users with %v, but its summary is %+v", id, len(likers), kinds, summary)
	}
	return likers, err
}

// compareUsers checks each user's lists, totals and feeds against the items' lists.
func (r *round) compareUsers(ctx context.Context, c *client.Client, want *outcome) error {
	for user, id := range r.users {
		saw := &sight{cast: &r.cast}
		totals, err := c.User(ctx, id)
		if err != nil {
			return err
		}
		saw.totals(pair{user, sharedItems}, totals)
		for space, first := range map[string]int{posts: 0, solo: sharedItems} {
			page, listErr := c.LikesPage(ctx, space, id, client.ListQuery{})
			feed, feedErr := c.Items(ctx, space, ids(r.in(space)), id)
			if err := errors.Join(listErr, feedErr); err != nil {
				return err
			}
			if totals.Spaces[space] != int64(len(page.Likes)) {
				return fmt.Errorf("%s lists %d likes in %s, but has totals %+v", id, len(page.Likes), space, totals)
			}
			saw.list(user, space, page)
			for index, summary := range feed {
				saw.summary(pair{user, first + index}, summary)
			}
		}
		if saw.stale || saw.unknown || len(saw.findings) > 0 {
			return fmt.Errorf("reads by %s: stale %v, unknown %v, findings %v", id, saw.stale, saw.unknown, saw.findings)
		}
		for _, state := range saw.states {
			if state.value&want.pairs[state.pair] == 0 {
				return fmt.Errorf("%s lists %s as %v, but that user's own read%s says %v",
					r.items[state.pair.item].id, id, want.pairs[state.pair], state.where, state.value)
			}
		}
	}
	return nil
}

// readDoomed fails unless the user's likes are all there or all gone, on both sides.
func (r *round) readDoomed(ctx context.Context, c *client.Client, into *outcome) error {
	totals, totalsErr := c.User(ctx, r.doomed)
	feed, feedErr := c.Items(ctx, posts, ids(r.haunts), "")
	if err := errors.Join(totalsErr, feedErr); err != nil {
		return err
	}
	var counted int64
	for _, summary := range feed {
		counted += summary.Count
	}
	if counted != totals.Count || counted != 0 && counted != doomedLikes {
		return fmt.Errorf("items count %d of the %d likes by the erased user, whose totals are %+v", counted, doomedLikes, totals)
	}
	if into.doomed = history.Liked; counted == 0 {
		into.doomed = history.None
	}
	return nil
}
