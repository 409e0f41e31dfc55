package memory

import (
	"testing"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/cachetest"
	"github.com/kudos-kv/kudos/pkg/like"
)

func TestCacheSuite(t *testing.T) {
	cachetest.Run(t, cachetest.Subject{Open: func(_ *testing.T, log cache.Log) cache.Tier { return New(log, 0, 4<<20) }})
}

// reader reads revision 1 | applier puts revision 2 | it is evicted | reader fills revision 1
func TestALateFillIsRefusedEvenAfterAnEviction(t *testing.T) {
	tier, row := New(nil, 0, 1<<10), like.Row{Space: "s", ID: "p"}
	at := func(revision uint64) []like.Folded {
		return []like.Folded{{Row: row, Head: like.Head{Revision: revision}}}
	}
	early := tier.Ticket()
	if err := tier.Put(t.Context(), tier.Ticket(), at(2), nil); err != nil {
		t.Fatal(err)
	}
	if err := tier.Forget(t.Context(), at(2)); err != nil {
		t.Fatal(err)
	}
	tier.Fill(t.Context(), early, cache.Fill{Rows: at(1)})
	if head := tier.Read(t.Context(), cache.Lookup{Rows: []like.Row{row}}).Heads[0]; head.Known {
		t.Errorf("the cache went back to %+v", head)
	}
}
