package storetest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/kudos-kv/kudos/pkg/store"
)

// seedVariable repeats a run of randomCalls.
const seedVariable = "KUDOS_TEST_SEED"

// seeded adds the seed to a failure.
type seeded struct {
	reporter
	seed uint64
}

func (s seeded) Fatalf(format string, args ...any) {
	s.Helper()
	s.reporter.Fatalf("with %s=%d: %s", seedVariable, s.seed, fmt.Sprintf(format, args...))
}

func randomCalls(s *subject) {
	const steps = 400
	seed, err := strconv.ParseUint(os.Getenv(seedVariable), 10, 64)
	if err != nil {
		seed = rand.Uint64()
	}
	s.reporter = seeded{s.reporter, seed}
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	keys, names := d.some(awkwardKeys, 8), slices.Clone(awkwardNames)
	for i := range 200 {
		names = append(names, fmt.Sprint("n", i))
	}
	bounds := append(slices.Repeat([]string{""}, len(names)/2), names...)

	for range steps {
		var changes []store.Change
		var queries []store.Query
		var spans []store.Span
		for _, key := range d.some(keys, d.IntN(5)) {
			changes = append(changes, d.change(key, s.model.rows[key].revision, names))
		}
		for _, key := range d.some(keys, d.IntN(5)) {
			queries = append(queries, query(key, d.some(names, d.size(len(names)))...))
			ends := d.some(bounds, 2)
			spans = append(spans, store.Span{Key: key, From: ends[0], To: ends[1], Limit: 1 + d.size(len(names))})
		}
		s.swap(changes...)
		s.read(queries...)
		s.span(spans...)
	}
	for _, key := range keys {
		s.page(key, 50)
	}
	s.keys("", 3)
}

type dice struct{ *rand.Rand }

// size is mostly small, and now and then up to most.
func (d dice) size(most int) int {
	if d.IntN(8) == 0 {
		return d.IntN(most + 1)
	}
	return d.IntN(5)
}

// some picks n elements, each once.
func (d dice) some(from []string, n int) (picked []string) {
	for _, i := range d.Perm(len(from))[:n] {
		picked = append(picked, from[i])
	}
	return picked
}

func (d dice) change(key string, revision uint64, names []string) store.Change {
	change := store.Change{Key: key, Revision: revision}
	if d.IntN(5) == 0 {
		change.Revision = d.Uint64N(revision + 2)
	}
	deletes := d.Float64()
	for _, name := range d.some(names, d.size(len(names))) {
		column := del(name)
		if d.Float64() > deletes {
			column = put(name, fmt.Sprint(d.Uint32(), strings.Repeat("v", d.size(300))))
		}
		change.Columns = append(change.Columns, column)
	}
	return change
}
