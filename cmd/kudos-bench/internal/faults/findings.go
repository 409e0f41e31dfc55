package faults

import (
	"fmt"
	"time"
)

// A Promise is something that a run checks.
type Promise string

// The promises.
const (
	Durable        Promise = "no acknowledged write is lost"
	Exact          Promise = "counts equal lists"
	Ordered        Promise = "later writes win"
	ReadYourWrites Promise = "users read their writes"
	Honest         Promise = "nothing unknown is shown as 0"
	Answers        Promise = "every request gets a proper answer in time"
	Heals          Promise = "Kudos heals by itself"
	Cached         Promise = "cached items outlast HBase"
)

const maxFindings = 5 // of one promise in one round; more say nothing new

// A Finding is a broken promise, with the evidence.
type Finding struct {
	Promise  Promise
	Evidence string
}

func (f Finding) String() string { return fmt.Sprintf("BROKEN: %s: %s", f.Promise, f.Evidence) }

type findings []Finding

func (fs *findings) addf(promise Promise, format string, args ...any) {
	same := 0
	for _, f := range *fs {
		if f.Promise == promise {
			same++
		}
	}
	if same < maxFindings {
		*fs = append(*fs, Finding{promise, fmt.Sprintf(format, args...)})
	}
}

// A tally counts calls by what became of them.
type tally struct {
	acknowledged, unknown, refused int
	fresh, stale, unavailable      int
	slowest                        time.Duration
}

func (t *tally) add(o tally) {
	*t = tally{
		t.acknowledged + o.acknowledged, t.unknown + o.unknown, t.refused + o.refused,
		t.fresh + o.fresh, t.stale + o.stale, t.unavailable + o.unavailable, max(t.slowest, o.slowest),
	}
}

func (t tally) String() string {
	return fmt.Sprintf("writes %d ok, %d unknown, %d refused; reads %d ok, %d stale, %d failed; slowest %.1fs",
		t.acknowledged, t.unknown, t.refused, t.fresh, t.stale, t.unavailable, t.slowest.Seconds())
}
