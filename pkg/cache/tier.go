// Package cache keeps reads away from the store, and holds each user's pending writes.
//
// A Tier (memory or redis) stores what it is given. Through fills a tier from the store, and the
// hot package wraps Through for the items that take most of the traffic.
package cache

import (
	"context"
	"errors"
	"math"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	// MaxPending is how many unapplied events of one user a tier holds. More raise View.Doubt.
	MaxPending = 256
	// MaxEdges is the most edges that a user may have for all of them to be cached at once.
	MaxEdges = 1000
	// MaxTop is the length at which a cached list is cut. Deeper pages come from the store.
	MaxTop = 201
	// Forever is the Doubt of a tier that cannot tell what it has lost.
	Forever = math.MaxUint64
)

// ErrRenewed means that the tier began a new epoch after the ticket was taken. The rows must be
// read again with a new ticket.
var ErrRenewed = errors.New("the cache began a new epoch")

// A Ticket is taken before rows are read from the store, and shown when they are handed to the
// tier. It lets the tier turn away values that are older than something it has since lost.
type Ticket struct {
	Epoch string
	Tick  uint64
}

// A Tier may miss at any time, but a value never replaces one of a higher revision, and once Put
// has returned nil, no later Read or Top gives anything older than what was put.
// Every call returns within a short deadline of the tier's own, and is safe to repeat.
type Tier interface {
	Ticket() Ticket
	// Read reads the viewer's pending events before the viewer's edges. A tier that is down misses
	// everything, with a Doubt of Forever.
	Read(ctx context.Context, q Lookup) View
	// Top returns the first n entries of a list, or all of a shorter list.
	Top(ctx context.Context, list like.List, n int) (Top, bool)

	// Record holds live events, which the log has acknowledged, as pending under their users.
	// If it cannot, it sees to it that Doubt covers them, on every node.
	Record(ctx context.Context, events []like.Event)
	// Put takes an applier's results: the heads of all rows, the moves as changes to cached lists,
	// and the moves of user rows as that viewer's edges. Only after all that does it drop each
	// pending event whose version is at most that of its pair in applied. After an error the batch
	// must be applied again. A tier that is down returns nil once no node will use what it missed.
	Put(ctx context.Context, t Ticket, rows []like.Folded, applied []like.Event) error
	// Fill offers what a reader got from the store.
	Fill(ctx context.Context, t Ticket, f Fill)
	// Forget drops the heads, edges and lists of rows. A user's lists are those in the spaces that
	// Head.Counts or Moves name. Pending events stay.
	Forget(ctx context.Context, rows []like.Folded) error

	// Health is nil while the tier is in use.
	Health() error
}

// A Lookup asks for heads and for what is known of one viewer.
type Lookup struct {
	Rows   []like.Row // may repeat
	Viewer string     // if not empty, the viewer's pending events are wanted
	Edges  []like.Row // items to which the viewer's edges are wanted
}

// A View answers a Lookup.
type View struct {
	Heads   []Head // one for each of Lookup.Rows
	Edges   []Edge // one for each of Lookup.Edges
	Pending []like.Event
	// Doubt is the highest version that may be missing from Pending although it is unapplied.
	Doubt uint64
	// Piecemeal says that the tier takes this viewer's edges only one by one, if at all.
	Piecemeal bool
	// Stale says that the tier cannot confirm that its heads are current.
	Stale bool
	// HotSince is 0 unless the hot tier supplied a head. Then such heads include every write up to
	// this version, and perhaps no later one.
	HotSince uint64
}

// A Head is a row's head, if Known.
type Head struct {
	like.Head
	Known bool
}

// An Edge is a viewer's reaction to an item, if Known.
type Edge struct {
	Kind    string
	Version uint64
	Known   bool
}

// Top is the start of a list, at least as new as Revision.
type Top struct {
	Revision uint64
	Entries  []like.Entry
	Whole    bool // the list has no further entry
}

// Fill is what a reader got from the store. Any part may be empty.
type Fill struct {
	// Rows gives heads. The Moves of a user row give that viewer's edges, as New; a zero edge is
	// a pair that nothing has touched.
	Rows []like.Folded
	// Cover says how the edges of the user row in Rows relate to all that the user has.
	Cover Cover
	List  like.List
	Top   *Top // at most MaxTop entries of List
}

// Cover says how much of a user's edges a Fill holds.
type Cover int

// The covers. After AllEdges a tier knows that any other pair is untouched; after TooManyEdges
// its views of that user are Piecemeal.
const (
	SomeEdges Cover = iota
	AllEdges
	TooManyEdges
)

// A Source answers from wherever it can: what it leaves unknown cannot be read now.
// Its answers are at least as new as the tier was when the call began, except as HotSince says.
type Source interface {
	Read(ctx context.Context, q Lookup) View
	// Top returns the first n entries of a list, or all of a shorter list. n is at most MaxTop.
	Top(ctx context.Context, list like.List, n int) (Top, error)
}

// Log is what a tier needs to know of the log.
type Log interface {
	// Last asks the log for its last sequence.
	Last(ctx context.Context) (uint64, error)
	// Settled is a version up to which every write is applied or in the failure stream. It is
	// cheap, never 0, and only grows. Pending events at or below it may be dropped.
	Settled() uint64
}

// A Board holds small values that all nodes share, durably. Reads are never stale.
type Board interface {
	// Get returns revision 0 for a key that was never set.
	Get(ctx context.Context, key string) (value []byte, revision uint64, err error)
	// Set stores a value if the key still has that revision.
	Set(ctx context.Context, key string, value []byte, revision uint64) (won bool, err error)
}
