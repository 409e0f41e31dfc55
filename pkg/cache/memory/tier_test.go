package memory

import (
	"testing"

	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/cache/cachetest"
	"github.com/kudos-kv/kudos/pkg/like"
)

func TestCacheSuite(t *testing.T) {
	cachetest.Run(t, cachetest.Subject{Open: func(t *testing.T, log cache.Log) cache.Tier {
		tier := New(log, 0)
		t.Cleanup(func() { _ = tier.Close() })
		return tier
	}})
}

// reader reads revision 1 | applier puts revision 2 | it is evicted | reader fills revision 1
func TestALateFillIsRefusedEvenAfterAnEviction(t *testing.T) {
	tier, row := New(nil, 0), like.Row{Space: "s", ID: "p"}
	at := func(revision uint64) []like.Folded {
		return []like.Folded{{Row: row, Head: like.Head{Revision: revision}}}
	}
	early := tier.Ticket()
	if err := tier.Put(t.Context(), tier.Ticket(), at(2), nil); err != nil {
		t.Fatal(err)
	}
	tier.heads.Reset()
	tier.Fill(t.Context(), early, cache.Fill{Rows: at(1)})
	if head := tier.Read(t.Context(), cache.Lookup{Rows: []like.Row{row}}).Heads[0]; head.Known {
		t.Errorf("the cache went back to %+v", head)
	}
}
