// Package simulation plays seeded writes, repeats and faults through the real fold, appliers and
// audit, and compares the outcome with a plain map. It has only tests.
//
// One seed always plays the same schedule. To see it step by step:
//
//	go test ./pkg/apply/simulation -run Converge -scenario storm -seed 17 -seeds 1 -schedule
package simulation

import (
	"flag"
	"slices"
	"testing"
	"testing/synctest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed to play")
	seeds     = flag.Uint64("seeds", 20, "how many seeds to play of each scenario")
	chosen    = flag.String("scenario", "", "the only scenario to play")
	trace     = flag.Bool("schedule", false, "print the schedule of a seed that fails")
)

// A scenario gives the sizes of a run, and the chance of each fault at each place where it can strike.
type scenario struct {
	name                 string
	users, items         int
	crowd                int // likes that one user and one item start with, for rows of several pages
	fence, history       float64
	fault, kill          float64
	audit, damage, sleep float64
}

var scenarios = []scenario{
	{name: "imports", users: 3, items: 3, history: .9, fault: .05, kill: .01, sleep: .03},
	{name: "storm", users: 3, items: 3, fence: .1, history: .15, fault: .12, kill: .01, sleep: .03},
	{name: "calm", users: 3, items: 3, fence: .06, history: .3, audit: .05, sleep: .03},
	{name: "audited", users: 3, items: 3, fence: .1, history: .15, fault: .06, kill: .005, audit: .03, sleep: .03},
	{name: "damaged", users: 4, items: 2, fence: .03, history: .15, fault: .02, kill: .002, audit: .1, damage: .02, sleep: .03},
	{name: "stranded", users: 2, items: 4, fence: .12, fault: .25, audit: .001},
	{name: "wide", users: 3, items: 3, crowd: 70, fence: .03, history: .1, fault: .002, audit: .1, damage: .005, sleep: .001},
}

func TestAppliersConvergeOnThePlainMap(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		for _, s := range scenarios {
			if *chosen == s.name || *chosen == "" && (s.crowd == 0 || seed%10 == 0) { // a crowd is slow
				play(t, s, seed)
			}
		}
	}
}

func TestOneSeedPlaysOneSchedule(t *testing.T) {
	for _, s := range scenarios[:5] {
		if first := play(t, s, 1); len(first) == 0 || !slices.Equal(first, play(t, s, 1)) {
			t.Errorf("seed 1 of %s played two schedules", s.name)
		}
	}
}

// play runs three days of traffic, replays the failure stream, and lets the audit have the last word.
func play(t *testing.T, s scenario, seed uint64) (schedule []string) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, s, seed)
		defer w.close()
		w.gather()
		for range 3 {
			w.run(15)
			w.checkErasedUsers()
			w.age()
		}
		if w.audit > 0 && w.chance(.7) {
			w.auditAlone() // so that what is replayed finds edges dropped
		}
		for len(w.failures) > 0 {
			w.replay()
			w.run(0)
		}
		w.checkOutcome()
		w.checkAudits()
		schedule = w.schedule
	})
	return schedule
}
