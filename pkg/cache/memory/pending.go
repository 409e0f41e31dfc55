package memory

import (
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	shards = 256
	// maxShardEvents allows 128,000 pending events in all: several seconds of writes, in some 30 MB.
	maxShardEvents = 512
	doubtsPerShard = 256 // users share these, so that overflow needs no memory of its own
)

// pending holds each user's unapplied events, the highest version of each pair.
type pending struct {
	log    cache.Log
	lost   uint64
	seed   maphash.Seed
	turn   atomic.Uint32
	shards [shards]shard
}

type shard struct {
	sync.Mutex
	users  map[string][]like.Event
	events int
	doubts [doubtsPerShard]uint64
}

func newPending(log cache.Log, lost uint64) *pending {
	p := &pending{log: log, lost: lost, seed: maphash.MakeSeed()}
	for i := range p.shards {
		p.shards[i].users = map[string][]like.Event{}
	}
	return p
}

// lock returns the user's shard, locked, and the user's doubt in it.
func (p *pending) lock(user string) (*shard, *uint64) {
	hash := maphash.String(p.seed, user)
	s := &p.shards[hash%shards]
	s.Lock()
	return s, &s.doubts[hash/shards%doubtsPerShard]
}

func (p *pending) of(user string) (events []like.Event, doubt uint64) {
	s, shared := p.lock(user)
	defer s.Unlock()
	return slices.Clone(s.users[user]), max(*shared, p.lost)
}

func (p *pending) add(events []like.Event) {
	settled := p.log.Settled()
	isSettled := func(e like.Event) bool { return e.Version <= settled }
	for _, e := range events {
		s, doubt := p.lock(e.User)
		held := s.users[e.User]
		if len(held) >= cache.MaxPending {
			held = s.remove(e.User, isSettled)
		}
		switch i := slices.IndexFunc(held, func(h like.Event) bool { return h.Pair == e.Pair }); {
		case i >= 0 && held[i].Version < e.Version:
			held[i] = e
		case i >= 0:
		case len(held) >= cache.MaxPending || s.events >= maxShardEvents:
			*doubt = max(*doubt, e.Version)
		default:
			s.users[e.User] = append(held, e)
			s.events++
		}
		s.Unlock()
	}
	// An event that was recorded after it was applied is left to this, a shard at a time.
	s := &p.shards[p.turn.Add(1)%shards]
	s.Lock()
	defer s.Unlock()
	for user := range s.users {
		s.remove(user, isSettled)
	}
}

func (p *pending) drop(applied []like.Event) {
	for i := range applied {
		if done := &applied[i]; done.Live() {
			s, _ := p.lock(done.User)
			s.remove(done.User, func(e like.Event) bool { return e.Version <= done.Version && e.Pair == done.Pair })
			s.Unlock()
		}
	}
}

func (s *shard) remove(user string, gone func(like.Event) bool) (left []like.Event) {
	held := s.users[user]
	left = slices.DeleteFunc(held, gone)
	s.events -= len(held) - len(left)
	if len(left) == 0 {
		delete(s.users, user)
	} else if len(left) < len(held) {
		s.users[user] = left
	}
	return left
}
