// Package history decides whether the recorded calls on one pair keep the promises of order and
// read-your-writes. It does no I/O.
//
// A pair is a register, but not a linearizable one: a write that is not yet acknowledged may show
// on one read path before another. So a read may show
//   - the acknowledged write with the highest version,
//   - a write that is in flight during the read, or
//   - a write whose outcome is unknown. That may land at any later time, but only once: after it has
//     been seen and then overwritten, it must not come back.
package history

import (
	"fmt"
	"strings"
	"time"
)

// Values is how many states a pair has: none, and three kinds.
const Values = 4

// A Set holds states of a pair. Bit 0 is "no like".
type Set uint8

// The sets that have names.
const (
	None  Set = 1
	Liked Set = 1<<Values - 1 - None
)

// Only returns the set of one state.
func Only(value int) Set { return 1 << value }

func (s Set) String() string {
	var names []string
	for value, name := range [Values]string{"none", "a", "b", "c"} {
		if s&Only(value) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}

// Outcome is what became of a call. Refused writes, failed reads and stale reads are not recorded.
type Outcome int

// The outcomes.
const (
	Read Outcome = iota
	Acknowledged
	Unknown
)

// An Op is one call's part in the history of one pair.
type Op struct {
	Outcome      Outcome
	Value        Set    // written, or compatible with what was read
	Version      uint64 // of an acknowledged write
	Call, Return time.Duration
	Node         int
	Via          string // the route, for the report
}

func (o Op) String() string {
	did := "read " + o.Value.String()
	switch o.Outcome {
	case Acknowledged:
		did = fmt.Sprintf("wrote %s at version %d", o.Value, o.Version)
	case Unknown:
		did = fmt.Sprintf("wrote %s, outcome unknown", o.Value)
	case Read:
	}
	return fmt.Sprintf("%.4fs to %.4fs, node %d, %s: %s", o.Call.Seconds(), o.Return.Seconds(), o.Node, o.Via, did)
}

// Doubts returns the values of the writes that may yet land.
func Doubts(ops []Op) Set {
	var doubts Set
	for _, op := range ops {
		if op.Outcome == Unknown {
			doubts |= op.Value
		}
	}
	return doubts
}
