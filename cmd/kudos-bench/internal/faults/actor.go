package faults

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/pkg/client"
)

// An actor is a client that does one thing, on nodes that it picks at random.
type actor struct {
	*round
	random *rand.Rand
}

func (a actor) act(ctx context.Context) {
	p := pair{a.random.IntN(len(a.users)), a.random.IntN(len(a.items))}
	switch roll := a.random.IntN(100); {
	case roll < 10: // a race on one pair
		rival := actor{a.round, rand.New(rand.NewPCG(a.random.Uint64(), 0))}
		a.clients.Go(func() { rival.writePair(ctx, p) })
		fallthrough
	case roll < 45:
		a.writePair(ctx, p)
		fallthrough
	case roll < 70:
		a.readPair(ctx, p)
	case roll < 80:
		a.likeViral(ctx, a.node())
	case roll < 92:
		a.readStock(ctx)
	default:
		a.readShelf(ctx)
	}
}

func (a actor) node() *node { return pick(a.random, a.nodes) }

func (a actor) writePair(ctx context.Context, p pair) {
	value, route := a.random.IntN(history.Values), a.random.IntN(10)
	i, user, kind := a.items[p.item], a.users[p.user], kindOf(p.user, value)
	switch route {
	case 0:
		a.writeEvents(ctx, p.user)
	case 1:
		a.writePairs(ctx, a.node(), "write with wait", map[pair]int{p: value}, func(c *client.Client) (uint64, error) {
			if value == 0 {
				outcome, err := c.UnlikeAndWait(ctx, i.space, i.id, user)
				return outcome.Version, err
			}
			outcome, err := c.ReactAndWait(ctx, i.space, i.id, user, kind)
			return outcome.Version, err
		})
	default:
		a.writePairs(ctx, a.node(), "write", map[pair]int{p: value}, func(c *client.Client) (uint64, error) {
			if value == 0 {
				return c.Unlike(ctx, i.space, i.id, user)
			}
			return c.React(ctx, i.space, i.id, user, kind)
		})
	}
}

// writeEvents sends three events of a user. Of two for one pair, the later wins.
func (a actor) writeEvents(ctx context.Context, user int) {
	values := map[pair]int{}
	var events []client.Event
	for range 3 {
		p, value := pair{user, a.random.IntN(len(a.items))}, a.random.IntN(history.Values)
		event := client.Event{Space: a.items[p.item].space, Item: a.items[p.item].id, User: a.users[user], Kind: kindOf(user, value)}
		if value == 0 {
			event.Op = client.OpUnlike
		}
		values[p], events = value, append(events, event)
	}
	a.writePairs(ctx, a.node(), "events", values, func(c *client.Client) (uint64, error) {
		receipt, err := c.Send(ctx, events, client.Live, false)
		return receipt.Version, err
	})
}

// readPair reads the pair on one of the routes that name its user.
func (a actor) readPair(ctx context.Context, p pair) {
	i, user := a.items[p.item], a.users[p.user]
	switch route := a.random.IntN(5); {
	case route == 0:
		a.read(ctx, a.node(), "user's list", func(c *client.Client, saw *sight) error {
			page, err := c.LikesPage(ctx, i.space, user, client.ListQuery{})
			saw.list(p.user, i.space, page)
			return err
		})
	case route == 1 && i.space == solo:
		a.read(ctx, a.node(), "user's totals", func(c *client.Client, saw *sight) error {
			totals, err := c.User(ctx, user)
			saw.totals(p, totals)
			return err
		})
	case route <= 2 && i.space == posts:
		a.read(ctx, a.node(), "feed", func(c *client.Client, saw *sight) error {
			feed, err := c.Items(ctx, posts, ids(a.in(posts)), user)
			for index, summary := range feed {
				saw.summary(pair{p.user, index}, summary)
			}
			return err
		})
	default:
		a.read(ctx, a.node(), "item", func(c *client.Client, saw *sight) error {
			summary, err := c.Item(ctx, i.space, i.id, user)
			saw.summary(p, summary)
			return err
		})
	}
}

// readStock reads what is probably not cached, and known to have likes by the first anchor.
func (a actor) readStock(ctx context.Context) {
	i, route := a.stock.next(), a.random.IntN(4)
	a.read(ctx, a.node(), "cold read", func(c *client.Client, saw *sight) error {
		switch route {
		case 0:
			page, err := c.LikersPage(ctx, i.space, i.id, client.ListQuery{})
			saw.constant(i, client.Summary{Count: int64(len(page.Likes)), Stale: page.Stale}, "")
			return err
		case 1:
			summary, err := c.Item(ctx, i.space, i.id, "")
			saw.constant(i, summary, "")
			return err
		default:
			return saw.constants(ctx, c, []item{i, a.stock.next()}, anchor(0))
		}
	})
}

// readShelf reads a feed of cached items, which must not need HBase.
func (a actor) readShelf(ctx context.Context) {
	viewer := pick(a.random, []string{"", a.anchor(0)})
	onlyHBase := !slices.ContainsFunc(a.faults, func(f fault) bool { return f.part != hbase })
	a.read(ctx, a.node(), "cached feed", func(c *client.Client, saw *sight) error {
		err := saw.constants(ctx, c, a.shelf, viewer)
		if onlyHBase && (err != nil || saw.unknown) {
			a.broke(Cached, "a feed for viewer %q failed or had unknown items (%v)", viewer, err)
		}
		return err
	})
}
