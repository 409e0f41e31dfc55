package faults

import (
	"context"
	"slices"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/pkg/client"
)

// A sight is what one answer showed: states of pairs, for their histories, and whatever is wrong
// on the face of it.
type sight struct {
	*cast
	stale, unknown bool
	states         []seenState
	findings       findings
}

type seenState struct {
	pair  pair
	value history.Set
	where string // in the answer
}

// state keeps nothing from a stale answer: it promises nothing about order.
func (s *sight) state(p pair, value history.Set, where string, stale bool) {
	if s.stale = s.stale || stale; !stale {
		s.states = append(s.states, seenState{p, value, where})
	}
}

// counted returns a user's part in an item's count; the empty set if the user is counted twice.
func counted(user int, summary client.Summary) history.Set {
	part, likes := history.None, int64(0)
	for value := 1; value < history.Values; value++ {
		if n := summary.Kinds[kindOf(user, value)]; n != 0 {
			part, likes = history.Only(value), likes+max(n, -2*n)
		}
	}
	if likes > 1 {
		return 0
	}
	return part
}

func (s *sight) summary(p pair, got client.Summary) {
	if got.Unknown {
		s.unknown = true
		return
	}
	var sum int64
	for _, n := range got.Kinds {
		sum += n
	}
	sound := sum == got.Count && got.Liked == (got.Kind != "")
	for user := range s.users {
		sound = sound && counted(user, got) != 0
	}
	if !sound {
		s.findings.addf(Exact, "%+v does not add up", got)
	}
	if anchors := s.items[p.item].anchors; got.Kinds[plainKind] != int64(anchors) {
		s.findings.addf(Honest, "%+v should have %d plain likes", got, anchors)
	}
	s.state(p, valueOf(p.user, got.Kind), "'s state", got.Stale)
	s.state(p, counted(p.user, got), "'s count", got.Stale)
}

func (s *sight) list(user int, space string, got client.Page) {
	listed := 0
	for index, i := range s.items {
		if i.space != space {
			continue
		}
		kind := ""
		if at := slices.IndexFunc(got.Likes, func(l client.Like) bool { return l.Item == i.id }); at >= 0 {
			kind = got.Likes[at].Kind
			listed++
		}
		s.state(pair{user, index}, valueOf(user, kind), "", got.Stale)
	}
	if listed != len(got.Likes) {
		s.findings.addf(Exact, "%+v has a repeated or a foreign item", got)
	}
}

func (s *sight) totals(soloPair pair, got client.Totals) {
	n := got.Spaces[solo]
	if n < 0 || n > 1 || got.Count != n+got.Spaces[posts] {
		s.findings.addf(Exact, "%+v does not add up", got)
		return
	}
	s.state(soloPair, []history.Set{history.None, history.Liked}[n], "", got.Stale)
}

// constant checks an item that has only its anchors. Even a stale count of it cannot differ.
// A viewer must be one of the anchors.
func (s *sight) constant(i item, got client.Summary, viewer string) {
	s.unknown, s.stale = s.unknown || got.Unknown, s.stale || got.Stale
	if !got.Unknown && (got.Count != int64(i.anchors) || viewer != "" && !got.Liked && !got.Stale) {
		s.findings.addf(Honest, "%s has %d likes, but viewer %q was shown %+v", i.id, i.anchors, viewer, got)
	}
}

func (s *sight) constants(ctx context.Context, c *client.Client, items []item, viewer string) error {
	feed, err := c.Items(ctx, items[0].space, ids(items), viewer)
	for index, summary := range feed {
		s.constant(items[index], summary, viewer)
	}
	return err
}
