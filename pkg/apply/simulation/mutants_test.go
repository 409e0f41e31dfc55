package simulation

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// A mutant is the source with one rule taken out. In its new text, OLD stands for the old text,
// and MUTANT is true only while this mutant runs, so that one build serves them all.
type mutant struct{ rule, file, old, new string }

var mutants = []mutant{
	{"history orders by time", "like/event.go",
		"max(uint64(ms), LowestVersion)", "either(MUTANT, 0, OLD)"},
	{"history ties have a fixed winner", "like/event.go",
		"strings.Compare(o.Kind, e.Kind)", "either(MUTANT, 0, OLD)"},
	{"an unlike is stored", "like/codec.go",
		`return e, d.End("an edge")`, "if MUTANT && !e.Liked() { e = Edge{} }; OLD"},
	{"a swap checks the revision", "store/storetest/memory.go",
		"row.revision != change.Revision", "OLD && !MUTANT"},
	{"the item is sent the resulting edge", "apply/pass.go",
		"step{Event: like.Restate(s.Pair, result)", "step{Event: either(MUTANT, s.Event, like.Restate(s.Pair, result))"},
	{"the item copies it verbatim", "like/fold.go",
		"decides := row.IsUser()", "OLD || MUTANT"},
	{"unchanged edges go to the item too", "apply/pass.go",
		"report(s, job.Moves[m].New)", "if MUTANT && job.Row.IsUser() && job.Moves[m].Old == job.Moves[m].New { continue }; OLD"},
	{"a higher answer goes back to the user", "apply/pass.go",
		"result.Compare(s.Edge) > 0", "OLD && !MUTANT"},
	{"parking is confirmed first", "apply/apply.go",
		"a.Park(ctx, part.Encode(), p.cause)", "either(MUTANT, nil, OLD)"},
	{"a change is published whoever made it", "apply/pass.go",
		"report(s, job.Moves[m].New)", "if MUTANT && job.Row.IsUser() && job.Moves[m].Old == job.Moves[m].New { s.since = 1<<64 - 1 }; OLD"},
	{"a fence is alone in its message", "apply/simulation/model_test.go",
		"len(commit.Fences) == 0", "(OLD || MUTANT)"},
	{"a fence waits for its swap", "apply/pass.go",
		"p.failed.Fences = append(", "if MUTANT && job.Head.Fence == 0 { continue }; OLD"},
	{"a fence waits for its sweep", "apply/pass.go",
		"job.Err = p.QueueSweep(ctx, sweep{row: job.Row, fence: f.Version}.encode())", "OLD; if MUTANT { job.Err = nil }"},
	{"a fenced row voids older events", "like/fold.go",
		"fenced := e.Version < h.Fence", "OLD && !MUTANT"},
	{"a sweep sends unlikes too", "apply/sweep.go",
		"for i, e := range page.Edges", "if MUTANT { page.Edges = only(page.Edges, like.Event.Liked) }; OLD"},
	{"an unlike after the fence is never dropped", "apply/leftovers.go",
		"e.Version <= fence", "(OLD || MUTANT && fence != 0)"},
	{"a dropped edge's last change is still published", "like/fold.go",
		"next.Changed = fence", "if !MUTANT { OLD }"},
	{"a repair swaps at the revision it counted", "rows/mend.go",
		"mended.Head.Revision++", "if now := []Job{NewJob(row)}; MUTANT { t.Read(ctx, now); mended.From = now[0].From }; OLD"},
}

// switchboard is added to each package that has a mutant.
const switchboard = `package %s
import "os"
var runningMutant = os.Getenv("KUDOS_MUTANT")
func either[T any](first bool, a, b T) T { if first { return a }; return b }
func only[T any](all []T, keep func(T) bool) (kept []T) {
	for _, one := range all { if keep(one) { kept = append(kept, one) } }
	return kept
}`

func TestRemovingAnyRuleBreaksTheSimulation(t *testing.T) {
	program := buildMutants(t)
	simulate := func(rule string, flags ...string) ([]byte, error) {
		command := exec.CommandContext(t.Context(), program, append(flags, "-test.run=TestAppliersConverge")...)
		command.Env = append(os.Environ(), "KUDOS_MUTANT="+rule)
		return command.CombinedOutput()
	}
	for _, m := range mutants {
		output, _ := simulate(m.rule, "-seeds=500")
		verdict := regexp.MustCompile(`(-scenario \w+ -seed \d+): .*`).FindStringSubmatch(string(output))
		if verdict == nil {
			t.Errorf("the simulation does not miss the rule %q:\n%s", m.rule, output)
			continue
		}
		t.Logf("without %q: %.160s", m.rule, verdict[0])
		if output, err := simulate("", append(strings.Fields(verdict[1]), "-seeds=1")...); err != nil {
			t.Errorf("the same seed fails with every rule in place: %v\n%s", err, output)
		}
	}
}

// buildMutants compiles this package's tests over changed copies of the source.
func buildMutants(t *testing.T) (program string) {
	sources := map[string]string{}
	for _, m := range mutants {
		path, err := filepath.Abs(filepath.Join("..", "..", m.file))
		must(t, err)
		if sources[path] == "" {
			source, err := os.ReadFile(path)
			must(t, err)
			sources[path] = string(source)
		}
		if n := strings.Count(sources[path], m.old); n != 1 {
			t.Fatalf("%s has %q %d times; point the mutant of %q at the rule's new place", m.file, m.old, n, m.rule)
		}
		text := strings.NewReplacer("OLD", m.old, "MUTANT", fmt.Sprintf("(runningMutant == %q)", m.rule)).Replace(m.new)
		sources[path] = strings.Replace(sources[path], m.old, text, 1)
		sources[filepath.Join(filepath.Dir(path), "switchboard.go")] = fmt.Sprintf(switchboard, filepath.Base(filepath.Dir(path)))
	}
	dir, copies := t.TempDir(), map[string]string{}
	for path, source := range sources {
		copies[path] = filepath.Join(dir, fmt.Sprint(len(copies), ".go"))
		must(t, os.WriteFile(copies[path], []byte(source), 0o600))
	}
	overlay, err := json.Marshal(map[string]any{"Replace": copies})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "overlay.json"), overlay, 0o600))
	program = filepath.Join(dir, "mutants.exe")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-race=false", "-overlay", filepath.Join(dir, "overlay.json"), "-o", program)
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the mutants: %v\n%s", err, output)
	}
	return program
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
