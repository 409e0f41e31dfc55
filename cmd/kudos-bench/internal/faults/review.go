package faults

import (
	"context"
	"fmt"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/history"
	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/client"
)

const keptRounds = 1000 // over an hour's worth, in a few megabytes

// A ledger is how the latest rounds ended. A later fault must not change that, and a cache must not
// have hidden that the store differs.
type ledger []closedRound

type closedRound struct {
	viral  string
	likers int
	pairs  []closedPair
}

type closedPair struct {
	key     likeKey
	user    int
	allowed history.Set
}

type likeKey struct{ item, user string }

func (l *ledger) keep(r *round, end *outcome) {
	closed := closedRound{viral: r.viral, likers: len(end.likers)}
	for p, value := range end.pairs {
		key := likeKey{r.items[p.item].id, r.users[p.user]}
		closed.pairs = append(closed.pairs, closedPair{key, p.user, value | history.Doubts(r.pairs[p])})
	}
	*l = append((*l)[max(0, len(*l)-keptRounds+1):], closed)
}

// review ends a run: it compares the store with the ledger, and has Kudos audit every row.
func (r *run) review(ctx context.Context) (found findings, rows int64, err error) {
	c := r.nodes[0].client()
	if err := r.ledger.compare(ctx, c, &found); err != nil {
		return nil, 0, fmt.Errorf("export: %w", err)
	}
	report, err := rig.Audit(ctx, c)
	if err != nil {
		return found, 0, fmt.Errorf("audit: %w", err)
	}
	if report.Differences > 0 || report.Error != "" || report.Rows < stockItems {
		found.addf(Exact, "the audit reports %+v", report)
	}
	return found, report.Rows, nil
}

func (l ledger) compare(ctx context.Context, c *client.Client, found *findings) error {
	kinds, likers := map[likeKey]string{}, map[string]int{}
	for _, round := range l {
		likers[round.viral] = 0
		for _, p := range round.pairs {
			kinds[p.key] = ""
		}
	}
	export, err := c.Export(ctx, client.ExportQuery{})
	if err != nil {
		return err
	}
	for like, err := range export.Likes() {
		if err != nil {
			return err
		}
		if _, kept := kinds[likeKey{like.Item, like.User}]; kept {
			kinds[likeKey{like.Item, like.User}] = like.Kind
		} else if _, kept := likers[like.Item]; kept {
			likers[like.Item]++
		}
	}
	for _, round := range l {
		if likers[round.viral] < round.likers {
			found.addf(Durable, "%s had %d likers, and the export has %d", round.viral, round.likers, likers[round.viral])
		}
		for _, p := range round.pairs {
			if got := valueOf(p.user, kinds[p.key]); got&p.allowed == 0 {
				found.addf(Durable, "%+v was left as %v, and the export has %v", p.key, p.allowed, got)
			}
		}
	}
	return nil
}
