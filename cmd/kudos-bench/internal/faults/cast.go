package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
)

const (
	posts = "posts"
	solo  = "solo" // has one item in a round, so a user's totals show the state of that pair

	plainKind   = "like"
	roundUsers  = 12
	sharedItems = 5
	shelfItems  = 4
	doomedLikes = 100
	stockItems  = 2000
)

// kindOf gives each user kinds of their own. An item's count by kind then shows each user's part in
// it, so the count can be checked as closely as the viewer's state.
func kindOf(user, value int) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprintf("u%d%s", user, history.Only(value))
}

// valueOf returns the state that a kind stands for; the empty set if it is not that user's.
func valueOf(user int, kind string) history.Set {
	for value := range history.Values {
		if kindOf(user, value) == kind {
			return history.Only(value)
		}
	}
	return 0
}

func kindsFlag() string {
	kinds := []string{plainKind}
	for user := range roundUsers {
		for value := 1; value < history.Values; value++ {
			kinds = append(kinds, kindOf(user, value))
		}
	}
	return strings.Join(kinds, ",")
}

// An item has some plain likes that never change. A read without them has made its count up.
type item struct {
	space, id string
	anchors   int
}

func anchor(n int) string { return fmt.Sprint("anchor", n) }

func (i item) anchorEvents(user func(int) string) (events []client.Event) {
	for n := range i.anchors {
		events = append(events, client.Event{Space: i.space, Item: i.id, User: user(n)})
	}
	return events
}

func ids(items []item) (all []string) {
	for _, i := range items {
		all = append(all, i.id)
	}
	return all
}

// A pair is one of a round's users and one of its items, by their indexes.
type pair struct{ user, item int }

// A cast is the users and items of one round.
type cast struct {
	prefix string
	users  []string
	items  []item // written over and over; the first is pinned as hot, and the last is the solo item
	shelf  []item // cached before the fault, and never written
	viral  string // liked once by each of many users, so that no later write hides a lost one
	doomed string // a user who is erased as the fault strikes
	haunts []item // what that user likes
}

func newCast(round int) cast {
	c := cast{prefix: fmt.Sprintf("r%d-", round)}
	c.viral, c.doomed = c.prefix+"viral", c.prefix+"doomed"
	name := func(what string, n int) string { return fmt.Sprint(c.prefix, what, n) }
	for n := range roundUsers {
		c.users = append(c.users, name("u", n))
	}
	for n := range sharedItems {
		c.items = append(c.items, item{posts, name("p", n), (n + 1) % 3})
	}
	c.items = append(c.items, item{solo, name("solo", 0), 0})
	for n := range shelfItems {
		c.shelf = append(c.shelf, item{posts, name("shelf", n), n + 1})
	}
	for n := range doomedLikes {
		c.haunts = append(c.haunts, item{posts, name("haunt", n), 1})
	}
	return c
}

func (c cast) anchor(n int) string { return c.prefix + anchor(n) }

// in returns the items of a space.
func (c cast) in(space string) []item {
	if space == solo {
		return c.items[sharedItems:]
	}
	return c.items[:sharedItems]
}

// firstEvents is what the round holds before the load begins.
func (c cast) firstEvents() (events []client.Event) {
	for _, i := range slices.Concat(c.items, c.shelf) {
		events = append(events, i.anchorEvents(c.anchor)...)
	}
	for _, i := range c.haunts {
		events = append(events, i.anchorEvents(func(int) string { return c.doomed })...)
	}
	return events
}

// stock is items that are written once and read in turn, so that they are seldom cached. With the
// store down, they are what Kudos cannot know.
type stock struct{ turn atomic.Int64 }

func stockItem(n int) item { return item{"stock", fmt.Sprint("s", n), 1 + n%2} }

func (s *stock) next() item { return stockItem(int(s.turn.Add(1) % stockItems)) }

func (*stock) fill(ctx context.Context, c *client.Client) error {
	var events []client.Event
	for n := range stockItems {
		events = append(events, stockItem(n).anchorEvents(anchor)...)
	}
	for some := range slices.Chunk(events, client.MaxEvents) {
		if _, err := c.Send(ctx, some, client.History, false); err != nil {
			return fmt.Errorf("write the first likes: %w", err)
		}
	}
	return rig.Drain(ctx, c)
}
