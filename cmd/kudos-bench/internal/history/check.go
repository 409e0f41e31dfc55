package history

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/anishathalye/porcupine"
)

const (
	checkLimit  = 10 * time.Second // the search is exponential at worst
	evidenceOps = 10               // writes shown with a violation
)

// A Violation is the first call that no order of the others explains.
type Violation struct {
	Culprit   Op
	Before    []Op // the latest writes that began before the culprit ended
	Undecided bool // the search ran out of time
}

// Check returns nil if the calls on one pair keep the promises. A read may miss a write that
// another node acknowledged less than grace before.
func Check(ops []Op, grace time.Duration) *Violation {
	ops = slices.SortedFunc(slices.Values(ops), func(a, b Op) int { return cmp.Compare(a.Return, b.Return) })
	ops = slices.CompactFunc(ops, func(a, b Op) bool { a.Via = b.Via; return a == b }) // parts of one answer that agree
	verdict := func(last int) porcupine.CheckResult {
		return porcupine.CheckOperationsTimeout(register, operations(ops, last, grace), checkLimit)
	}
	whole := verdict(len(ops) - 1)
	if whole == porcupine.Ok {
		return nil
	}
	if whole == porcupine.Unknown {
		return &Violation{Culprit: ops[len(ops)-1], Undecided: true}
	}
	v := &Violation{Culprit: ops[sort.Search(len(ops)-1, func(i int) bool { return verdict(i) != porcupine.Ok })]}
	for _, op := range ops {
		if op.Outcome != Read && op.Call < v.Culprit.Return && op != v.Culprit {
			v.Before = append(v.Before, op)
		}
	}
	v.Before = v.Before[max(0, len(v.Before)-evidenceOps):]
	return v
}

// operations returns what porcupine must order of ops[:last+1]. Writes with an unknown outcome are
// not among them: each would double the search. A read spends one when it needs to.
func operations(ops []Op, last int, grace time.Duration) []porcupine.Operation {
	var ordered []porcupine.Operation
	for _, op := range ops[:last+1] {
		in := step{Op: op}
		if op.Outcome == Unknown || op.Outcome == Read && in.meet(ops, grace) {
			continue
		}
		if op.Outcome == Read && in.doubts == [Values]int{} {
			// It can only have shown what was acknowledged when it began. Left at their length, the
			// reads that an outage holds up would overlap, and each would double the search.
			in.Return = in.Call
		}
		ordered = append(ordered, porcupine.Operation{Input: in, Call: int64(in.Call), Return: int64(in.Return)})
	}
	return ordered
}

// A step is an acknowledged write or a read.
type step struct {
	Op
	doubts [Values]int // by value, the unknown writes that began before the read ended
}

// meet sets a read against the writes, and reports whether one in flight explains it.
func (s *step) meet(ops []Op, grace time.Duration) (explained bool) {
	began := s.Call
	s.Call -= grace
	for _, w := range ops {
		if w.Outcome == Acknowledged && w.Node == s.Node && w.Return < began {
			s.Call = max(s.Call, w.Return+1) // a node has no grace for its own writes
		}
	}
	for _, w := range ops {
		if w.Outcome == Read || w.Call > s.Return || w.Value&s.Value == 0 {
			continue
		}
		if w.Outcome == Acknowledged {
			explained = explained || w.Return >= s.Call
			continue
		}
		for value := range Values {
			if w.Value == Only(value) {
				s.doubts[value]++
			}
		}
	}
	return explained
}

type state struct {
	version uint64
	shown   Set         // the acknowledged value, and unknown writes seen since
	spent   [Values]int // unknown writes that have landed
}

var register = (&porcupine.NondeterministicModel{
	Init: func() []any { return []any{state{shown: None}} },
	Step: func(before, input, _ any) []any { return before.(state).after(input.(step)) },
}).ToModel()

// after returns the states that the step can lead to; none if it is not allowed.
func (s state) after(in step) []any {
	if in.Outcome == Acknowledged {
		if in.Version < s.version {
			return nil
		}
		return []any{state{version: in.Version, shown: in.Value, spent: s.spent}}
	}
	if in.Value&s.shown != 0 {
		return []any{s}
	}
	var next []any
	for value := range Values {
		if s.spent[value] < in.doubts[value] {
			landed := s
			landed.shown |= Only(value)
			landed.spent[value]++
			next = append(next, landed)
		}
	}
	return next
}
