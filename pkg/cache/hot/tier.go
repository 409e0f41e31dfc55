// Package hot answers reads of the most read items from this process's memory, so that their Redis
// shard and their store region do not notice the traffic.
//
// It holds heads and first list pages of items that the detector finds hot or an operator pins.
// It holds nothing of a user or a viewer. Nothing tells it of writes: a copy is simply never served
// once it is maxAge old.
package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/kudos-kv/kudos/hotkey"
	"github.com/kudos-kv/kudos/pkg/cache"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
)

const (
	// An item is hot at 24 reads a second, below which a copy would expire before its second use.
	// One that jumps to 1,000 a second gets there in 48 ms.
	window    = 2 * time.Second
	threshold = 48

	maxListed = 1000     // hot items that a node reports
	maxHeads  = 16 << 10 // more than the detector has counters, so a hot head always has room
	maxLists  = 1024     // a list is 60 KB at its worst
)

// Config is what a Tier needs. Only Logger and Direct are optional.
type Config struct {
	Source  cache.Source
	Log     cache.Log
	Board   cache.Board
	NATS    *nats.Conn
	Subject string // prefix of the subjects on which the nodes of this data set talk
	Metrics *metrics.Set
	Logger  *slog.Logger
	// Direct says that Source is in this process's memory already. Reads are then observed and
	// passed on, and nothing is copied.
	Direct bool
}

// A Tier is a cache.Source in front of another. Once a read has returned a revision of a row, no
// later read of the same Tier returns an older one.
type Tier struct {
	config   Config
	detector *hotkey.Detector
	heads    *shelf[like.Head]
	lists    *shelf[cache.Top]

	pins      atomic.Pointer[pinSet]
	loading   sync.Mutex // keeps a slow read of the pins from undoing a later one
	node      string     // tells this node's messages from the others'
	listening *nats.Subscription
	stop      context.CancelFunc
	running   sync.WaitGroup
}

// New loads the pins and joins the other nodes. ctx bounds only the start; Close ends the tier.
func New(ctx context.Context, config Config) (*Tier, error) {
	t, err := newAlone(config)
	if err == nil {
		err = t.join(ctx)
	}
	if err != nil {
		t.Close()
		return nil, fmt.Errorf("start the hot tier: %w", err)
	}
	return t, nil
}

// newAlone returns a tier that has not joined the others. It must be closed even after an error.
func newAlone(config Config) (*Tier, error) {
	config.Logger = cmp.Or(config.Logger, slog.Default())
	t := &Tier{config: config, node: nats.NewInbox(), detector: hotkey.New(hotkey.Config{
		K: maxListed, Window: window, Threshold: threshold, MaxKeyBytes: like.MaxSpaceBytes + like.MaxIDBytes,
	})}
	t.pins.Store(&pinSet{})
	var headsErr, listsErr error
	t.heads, headsErr = newShelf(maxHeads, func(h like.Head) uint64 { return h.Revision })
	t.lists, listsErr = newShelf(maxLists, func(top cache.Top) uint64 { return top.Revision })
	return t, errors.Join(headsErr, listsErr)
}

// Close stops the tier's goroutines. Reads that still come go to the source.
func (t *Tier) Close() {
	t.leave()
	t.detector.Close()
	t.heads.close()
	t.lists.close()
}

// observe counts a read of a row, and reports whether the row is to be served from memory.
func (t *Tier) observe(row like.Row) bool {
	return !row.IsUser() && (t.detector.ObserveIn(row.Space, row.ID) || (*t.pins.Load())[row])
}

// Offer tells the tier of a head that was read past it. Call it before showing the head to anyone.
func (t *Tier) Offer(row like.Row, head like.Head) {
	if !t.config.Direct && !row.IsUser() {
		t.heads.offer(row, head)
	}
}

// Top returns the first n entries of a list, or all of a shorter list.
func (t *Tier) Top(ctx context.Context, list like.List, n int) (cache.Top, error) {
	hot := t.observe(list.Row)
	if t.config.Direct || list.Row.IsUser() {
		return t.config.Source.Top(ctx, list, n)
	}
	if hot {
		top, ok, err := t.hotTop(ctx, list)
		if err != nil {
			return cache.Top{}, err
		}
		if ok && (top.Whole || len(top.Entries) >= n) {
			return firstOf(top, n), nil
		}
	}
	t.config.Metrics.Hot.Misses.Inc()
	top, err := t.config.Source.Top(ctx, list, n)
	if err == nil {
		t.lists.offer(list.Row, top)
	}
	return top, err
}

// hotTop gives the longest first page, so that one copy serves every page size. The copy is shorter
// only if the newest that anyone has seen came from a read past the tier.
func (t *Tier) hotTop(ctx context.Context, list like.List) (top cache.Top, ok bool, err error) {
	u := t.lists.use(list.Row, clock())
	if u.leads {
		defer u.end()
		since := t.config.Log.Settled()
		t.config.Metrics.Hot.Misses.Inc()
		if top, err = t.config.Source.Top(ctx, list, cache.MaxTop); err != nil {
			return top, false, err
		}
		u.fill(top, since, false)
		return t.lists.offer(list.Row, top), true, nil
	}
	held := u.await(ctx)
	if held == nil {
		return top, false, nil
	}
	t.config.Metrics.Hot.Hits.Inc()
	return held.value, true, nil
}

func firstOf(top cache.Top, n int) cache.Top {
	if len(top.Entries) > n {
		top.Entries, top.Whole = top.Entries[:n], false
	}
	top.Entries = slices.Clone(top.Entries)
	return top
}
