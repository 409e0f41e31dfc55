// Package like defines ids, events, edges and the fold that turns events into rows. It does no I/O.
package like

import (
	"cmp"
	"strings"
	"time"
)

const (
	// LowestVersion is the version of a history event that has no time.
	LowestVersion = 1
	// FirstLiveVersion separates history (a time in milliseconds) from live writes (a log
	// sequence, which starts at a time in microseconds).
	FirstLiveVersion = 1 << 48
	// MaxVersion keeps versions exact in JavaScript and Lua.
	MaxVersion = 1<<53 - 1
	// None is the kind of a pair that has no like.
	None = ""
)

// Micros is a time in microseconds since 1970. Zero means that the time is not known.
type Micros int64

// MicrosOf converts a time.
func MicrosOf(t time.Time) Micros { return Micros(t.UnixMicro()) }

// Time returns m in UTC.
func (m Micros) Time() time.Time { return time.UnixMicro(int64(m)).UTC() }

// A Pair names one user's reaction to one item.
type Pair struct{ Space, Item, User string }

// ItemRow is the row that counts the pair's item.
func (p Pair) ItemRow() Row { return Row{Space: p.Space, ID: p.Item} }

// UserRow is the row that lists the pair's user's likes.
func (p Pair) UserRow() Row { return Row{ID: p.User} }

// A Row names an item, or a user if Space is empty.
type Row struct{ Space, ID string }

// IsUser tells a user's row from an item's.
func (r Row) IsUser() bool { return r.Space == "" }

// Pair joins the row with a peer. An item row ignores space, since it has its own.
func (r Row) Pair(space, peer string) Pair {
	if r.IsUser() {
		return Pair{Space: space, Item: peer, User: r.ID}
	}
	return Pair{Space: r.Space, Item: r.ID, User: peer}
}

// Peer returns the id on the other side of p.
func (r Row) Peer(p Pair) string {
	if r.IsUser() {
		return p.Item
	}
	return p.User
}

// An Edge is the state of a pair. The zero Edge is a pair that nothing has touched.
type Edge struct {
	Kind    string // None after an unlike
	Version uint64 // of the event that won
	Changed uint64 // version of the last event that made a difference
	At      Micros
}

// Liked reports whether the edge counts.
func (e Edge) Liked() bool { return e.Kind != None }

// Compare is positive if e wins over o. Versions tie only in history, where None wins, and then
// the first kind by name, so that the order of a file never matters.
func (e Edge) Compare(o Edge) int {
	if e.Version != o.Version {
		return cmp.Compare(e.Version, o.Version)
	}
	return strings.Compare(o.Kind, e.Kind)
}

// An Event sets one pair. Version 0 stands for the sequence of the log message that carries it.
type Event struct {
	Pair
	Edge
	// Timed makes At replace the time of a standing like. Otherwise only a new like takes it.
	Timed bool
}

// History returns an event that is ordered by its time, below every live write.
func History(p Pair, kind string, at Micros) Event {
	ms := at / 1000
	return Event{Pair: p, Edge: Edge{Kind: kind, Version: max(uint64(ms), LowestVersion), At: ms * 1000}, Timed: at != 0}
}

// Restate returns the event that reproduces an edge.
func Restate(p Pair, e Edge) Event { return Event{Pair: p, Edge: e, Timed: true} }

// Live reports whether the event is ordered by the log.
func (e Event) Live() bool { return e.Version == 0 || e.Version >= FirstLiveVersion }

// A Fence erases what a row was told before Version.
type Fence struct {
	Row     Row
	Version uint64 // 0 stands for the sequence of its log message
	At      Micros
}

// A List names a newest-first list: an item's likers, or a user's likes in one space.
type List struct {
	Row   Row
	Space string // the item's own space, for an item
}

// An Entry is one like in a list.
type Entry struct {
	Peer, Kind string
	At         Micros
}

// Compare is negative if e is listed before o: newest first, then by peer.
func (e Entry) Compare(o Entry) int {
	return cmp.Or(cmp.Compare(o.At, e.At), strings.Compare(e.Peer, o.Peer))
}
