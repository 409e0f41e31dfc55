package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
)

const (
	// cacheGrace is how long other nodes may take to learn that the cache has failed.
	cacheGrace = time.Second
	// agreeLimit lets hot copies expire, and a last write with an unknown outcome land.
	agreeLimit = 10 * time.Second
	lastRead   = "the end of the round"
)

// judge checks a round whose clients have all returned.
func (r *round) judge(ctx context.Context) {
	if !r.await(ctx, r.settled) || !r.await(ctx, r.serving) {
		return
	}
	var end *outcome
	if err := rig.Until(ctx, agreeLimit, healPoll, func() (err error) {
		end, err = r.readOutcome(ctx)
		return err
	}); err != nil {
		r.broke(Exact, "%v", err)
		return
	}
	var grace time.Duration
	if r.cacheFailed {
		grace = cacheGrace
		r.findings = slices.DeleteFunc(r.findings, func(f Finding) bool { return f.Promise == Cached })
	}
	r.judgePairs(end, grace)
	r.judgeViral(end)
	if end.doomed&r.erasure == 0 {
		r.broke(Durable, "the likes of %s should be %v after the call to erase them, and are %v", r.doomed, r.erasure, end.doomed)
	}
	r.ledger.keep(r, end)
}

func (r *round) judgePairs(end *outcome, grace time.Duration) {
	now := time.Since(r.began) + grace
	for p, value := range end.pairs {
		ops := append(r.pairs[p], history.Op{Value: value, Call: now, Return: now, Via: lastRead}) //nolint:gocritic // the record stays as it is
		v := history.Check(ops, grace)
		if v == nil {
			continue
		}
		promise := ReadYourWrites
		if v.Culprit.Outcome == history.Acknowledged || v.Undecided {
			promise = Ordered
		} else if v.Culprit.Via == lastRead {
			promise = Durable
		}
		var evidence strings.Builder
		for _, op := range v.Before {
			fmt.Fprintf(&evidence, "\n      %v", op)
		}
		if fmt.Fprintf(&evidence, "\n  but %v", v.Culprit); v.Undecided {
			evidence.WriteString("\n  (or not: the check ran out of time)")
		}
		r.broke(promise, "user %s and item %s:%s", r.users[p.user], r.items[p.item].id, &evidence)
	}
}

func (r *round) judgeViral(end *outcome) {
	for user, outcome := range r.likers {
		if _, listed := end.likers[user]; !listed && outcome == history.Acknowledged {
			r.broke(Durable, "the like of %s by %s is gone", r.viral, user)
		}
	}
	for user := range end.likers {
		if _, possible := r.likers[user]; !possible {
			r.broke(Honest, "the like of %s by %s was refused for certain, and yet took effect", r.viral, user)
		}
	}
}
