package simulation

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/cache/memory"
	"github.com/kudos-kv/kudos/pkg/like"
	"github.com/kudos-kv/kudos/pkg/metrics"
	"github.com/kudos-kv/kudos/pkg/rows"
	"github.com/kudos-kv/kudos/pkg/store/storetest"
)

const (
	maxActors = 4
	maxSteps  = 1_000_000 // a run that needs more makes no progress
)

var counters = metrics.New()

// A world is one run. Only one of its actors moves at a time, and its dice say which.
type world struct {
	scenario
	t        *testing.T
	seed     uint64
	dice     *rand.Rand
	step     int
	schedule []string
	actors   []*actor

	model model
	store storetest.Memory
	table *rows.Table // over the store itself, with no faults
	late  []func()    // swaps that timed out, and are still on their way
	cache *memory.Tier
	feed  map[like.Pair]like.Edge // a consumer's fold of the change feed

	last                           uint64
	log, retries, sweeps, failures []*message
	acknowledged                   []*message

	auditing bool
	aged     bool // a grace period has passed
	excused  bool // the running audit may have something to find
	broken   map[like.Row]bool
	lost     map[like.Pair]bool // pairs of which one edge was removed
}

func newWorld(t *testing.T, s scenario, seed uint64) *world {
	w := &world{
		scenario: s, t: t, seed: seed, dice: rand.New(rand.NewPCG(seed, 0)), model: newModel(), last: like.FirstLiveVersion,
		cache: memory.New(nil, 0, 1<<20), feed: map[like.Pair]like.Edge{}, broken: map[like.Row]bool{}, lost: map[like.Pair]bool{},
	}
	w.table = rows.New(&w.store, counters)
	return w
}

func (w *world) close() {
	for _, a := range w.actors {
		a.stop()
	}
}

func (w *world) chance(p float64) bool { return w.dice.Float64() < p }

func pick[T any](w *world, from []T) T { return from[w.dice.IntN(len(from))] }

func without[T comparable](all []T, gone T) []T {
	return slices.DeleteFunc(all, func(one T) bool { return one == gone })
}

func (w *world) note(format string, args ...any) {
	w.schedule = append(w.schedule, fmt.Sprintf(format, args...))
}

// failf may be called from an actor, so it does not end the goroutine. Only the first failure counts.
func (w *world) failf(format string, args ...any) {
	if w.t.Failed() {
		return
	}
	if *trace {
		w.t.Log(strings.Join(w.schedule, "\n"))
	}
	w.t.Errorf("-scenario %s -seed %d: %s", w.name, w.seed, fmt.Sprintf(format, args...))
}

// run makes some writes, and goes on until nothing is left to do but replay the failure stream.
func (w *world) run(writes int) {
	for writes > 0 || len(w.actors)+len(w.log)+len(w.retries)+len(w.sweeps)+len(w.late) > 0 {
		if w.step++; w.step > maxSteps {
			w.failf("the queues never drain")
		}
		switch {
		case w.t.Failed():
			w.t.FailNow()
		case writes > 0 && w.chance(.06):
			writes--
			w.write()
		case len(w.actors) < maxActors && w.chance(.2):
			w.deliver()
		case len(w.late) > 0 && w.chance(.05):
			i := w.dice.IntN(len(w.late))
			w.late[i]()
			w.late = slices.Delete(w.late, i, i+1)
		case writes > 0 && len(w.failures) > 0 && w.chance(.001):
			w.replay()
		case writes > 0 && !w.auditing && w.chance(w.audit/5):
			w.startAudit()
		case writes > 0 && w.chance(w.damage/2):
			w.plant()
		case len(w.actors) > 0:
			w.move(pick(w, w.actors))
		}
	}
}

// An actor is an applier or an auditor at work. It stops before each step that others can see.
type actor struct {
	*world
	id     string
	audits bool
	wakes  int // the step at which its pause ends
	yield  func(struct{}) bool
	resume func() (struct{}, bool)
	stop   func()
}

type killed struct{}

func (w *world) spawn(role string, work func(*actor)) {
	a := &actor{world: w, id: fmt.Sprint(role, w.step)}
	a.resume, a.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if cause := recover(); cause != nil && cause != (killed{}) {
				panic(cause)
			}
		}()
		a.yield = yield
		work(a)
	})
	w.actors = append(w.actors, a)
	a.resume() // up to its first pause
}

// pause lets others move. If the actor is killed meanwhile, it never returns.
func (a *actor) pause() {
	if !a.yield(struct{}{}) {
		panic(killed{})
	}
}

func (w *world) move(a *actor) {
	switch {
	case w.step < a.wakes:
	case w.chance(w.kill):
		w.note("%s is killed", a.id)
		a.stop()
		w.actors = without(w.actors, a)
	case w.chance(w.sleep):
		a.wakes = w.step + w.dice.IntN(300)
	default:
		if _, alive := a.resume(); !alive {
			w.actors = without(w.actors, a)
		}
	}
}
