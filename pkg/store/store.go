// Package store is the wide-column interface under Kudos. It knows nothing of likes.
//
// A row has a revision and any number of columns, sorted by name as bytes. Row keys and column
// names are any bytes, up to 1 KiB and not empty, and a name never starts with a zero byte, which
// leaves a backend room for its own. Values are not empty. A row that was never written has
// revision 0, each swap adds 1, and no row is ever deleted.
package store

import (
	"context"
	"errors"
)

// ErrUnavailable marks a failure that says nothing about the row: a timeout, a lost connection, a
// region on the move, a full disk. Any other error means that the store rejected that row.
var ErrUnavailable = errors.New("store unavailable")

// A Store is safe for concurrent use. Calls on many rows answer each row by itself, in the order
// asked, so one bad row never fails another. Every call returns soon after its context ends.
// Callers change neither what they passed in nor what they got back.
type Store interface {
	// Read returns named columns of many rows. Each row is read at one revision.
	Read(ctx context.Context, queries []Query) []Row
	// Range returns a run of columns from each of many rows. Each run is read at one revision.
	Range(ctx context.Context, spans []Span) []Run
	// Keys lists up to limit row keys above after, in order. Only an empty result is the end.
	Keys(ctx context.Context, after string, limit int) ([]string, error)
	// Swap applies each change atomically, if its row still has the revision that was read.
	// A change is durable before it is reported or can be read. One call names a row once.
	Swap(ctx context.Context, changes []Change) []Outcome
	Close() error
}

// A Query names columns of one row, each once. With none, it reads the revision alone.
type Query struct {
	Key   string
	Names []string
}

// A Row answers a Query.
type Row struct {
	Revision uint64
	Values   [][]byte // one for each name; nil where the column is absent
	Err      error
}

// A Span asks for the first Limit columns from From (inclusive) to To (exclusive).
// An empty From or To is the row's start or end. Limit is at least 1.
type Span struct {
	Key, From, To string
	Limit         int
}

// A Run answers a Span. Fewer columns than the limit mean that the span has no more.
type Run struct {
	Revision uint64 // only if the span had an empty From
	Columns  []Column
	Err      error
}

// A Column is a named value.
type Column struct {
	Name  string
	Value []byte
}

// A Change takes a row from Revision to Revision+1. It names a column once.
type Change struct {
	Key      string
	Revision uint64
	Columns  []Column // a nil Value deletes the column
}

// An Outcome answers a Change. After an error the change may have landed, or may land later.
// Even a lost swap may have lost to its own first try. Either way: read and fold again.
type Outcome struct {
	Won bool
	Err error
}
