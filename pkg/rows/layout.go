// Package rows lays likes out in the store, and reads, folds and swaps them there.
//
//	key     hash of the id (4 bytes), the space (none for a user), 0, the id
//	head    \x01                                  counts and fence
//	edge    e [space 0] peer                      kind, versions and time
//	time    t [space 0] inverted time, peer       kind
//
// Only a user row has the space in its column names. Ids and spaces hold no zero byte.
package rows

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unsafe"

	"github.com/cespare/xxhash/v2"

	"github.com/kudos-kv/kudos/pkg/like"
)

// TimeFamily starts the names of a list's columns, which are only ever read by range.
const TimeFamily = 't'

const (
	headName   = "\x01"
	edgeFamily = 'e'
	hashBytes  = 4
	timeBytes  = 8
)

// Hash is the start of a row's key. Stores are quickest with rows that come in this order.
func Hash(row like.Row) uint32 { return uint32(xxhash.Sum64String(row.ID)) }

// Key returns the row's key in the store.
func Key(row like.Row) string { return new(arena).key(row) }

func parseKey(key string) (row like.Row, ok bool) {
	if len(key) < hashBytes {
		return row, false
	}
	row.Space, row.ID, ok = strings.Cut(key[hashBytes:], "\x00")
	return row, ok
}

// An arena builds the many small names and values of one call in few allocations. It only ever
// appends, so what it has handed out never changes.
type arena struct{ b []byte }

func newArena(size int) *arena { return &arena{b: make([]byte, 0, size)} }

// start returns an empty slice with room for at least size bytes, to append to and hand to take.
func (a *arena) start(size int) []byte {
	if cap(a.b) < size {
		const chunk = 16 << 10
		if a.b != nil {
			size = max(size, chunk)
		}
		a.b = make([]byte, 0, size)
	}
	return a.b
}

func (a *arena) take(b []byte) []byte {
	a.b = b[len(b):]
	return b[:len(b):len(b)]
}

func (a *arena) text(b []byte) string { return unsafe.String(unsafe.SliceData(a.take(b)), len(b)) }

func (a *arena) key(row like.Row) string {
	b := binary.BigEndian.AppendUint32(a.start(hashBytes+len(row.Space)+1+len(row.ID)), Hash(row))
	return a.text(append(append(append(b, row.Space...), 0), row.ID...))
}

func appendFamily(b []byte, family byte, row like.Row, space string) []byte {
	if b = append(b, family); row.IsUser() {
		b = append(append(b, space...), 0)
	}
	return b
}

func (a *arena) edgeName(row like.Row, p like.Pair) string {
	peer := row.Peer(p)
	return a.text(append(appendFamily(a.start(2+len(p.Space)+len(peer)), edgeFamily, row, p.Space), peer...))
}

func (a *arena) timeName(row like.Row, space string, at like.Micros, peer string) string {
	b := appendFamily(a.start(2+len(space)+timeBytes+len(peer)), TimeFamily, row, space)
	return a.text(append(binary.BigEndian.AppendUint64(b, math.MaxInt64-uint64(at)), peer...))
}

func (a *arena) kind(kind string) []byte { return a.take(append(a.start(len(kind)), kind...)) }

func (a *arena) edge(e like.Edge) []byte {
	return a.take(like.AppendEdge(a.start(len(e.Kind)+4*binary.MaxVarintLen64), e))
}

func (a *arena) head(h like.Head) []byte {
	return a.take(like.AppendHead(a.start(5*binary.MaxVarintLen64+16*len(h.Counts)), h))
}

// cutSpace splits what follows the family in a column's name.
func cutSpace(row like.Row, name string) (space, rest string, ok bool) {
	if name == "" || !row.IsUser() {
		return row.Space, name[min(len(name), 1):], name != ""
	}
	return strings.Cut(name[1:], "\x00")
}

func parseEdge(row like.Row, name string, value []byte) (like.Event, error) {
	space, peer, ok := cutSpace(row, name)
	if !ok {
		return like.Event{}, fmt.Errorf("%w in the name of an edge", like.ErrDamaged)
	}
	edge, err := like.DecodeEdge(value)
	return like.Restate(row.Pair(space, peer), edge), err
}

func parseTime(row like.Row, name string, value []byte) (space string, entry like.Entry, err error) {
	space, rest, ok := cutSpace(row, name)
	if !ok || len(rest) <= timeBytes {
		return "", entry, fmt.Errorf("%w in a list", like.ErrDamaged)
	}
	at := like.Micros(math.MaxInt64 - binary.BigEndian.Uint64([]byte(rest[:timeBytes])))
	return space, like.Entry{Peer: rest[timeBytes:], Kind: string(value), At: at}, nil
}

// parseHead takes the revision from the store, which is what swaps compare.
func parseHead(revision uint64, value []byte) (head like.Head, err error) {
	if value != nil {
		head, err = like.DecodeHead(value)
	}
	head.Revision = revision
	return head, err
}
