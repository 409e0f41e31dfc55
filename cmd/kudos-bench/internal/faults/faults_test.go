package faults

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kudos-kv/kudos/cmd/kudos-bench/internal/rig"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

const briefly = 2 * time.Second

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// play goes through each of the faults once, or through all if none is named.
func play(t *testing.T, stackName, binary string, freeze time.Duration, faults ...string) []Finding {
	t.Helper()
	o := Options{
		Options: rig.Options{Stack: stackName, Kudos: binary, Dir: t.TempDir()},
		Faults:  faults, Rate: 100, Freeze: freeze,
	}
	if o.Full() {
		stacktest.Need(t, "java", "apt-get install openjdk-17-jre-headless")
		stacktest.Need(t, "redis-server", "apt-get install redis-server")
	}
	found, err := Run(t.Context(), o, t.Output())
	must(t, err)
	return found
}

func TestTheEmbeddedServerKeepsItsPromisesThroughFaults(t *testing.T) {
	if found := play(t, "embedded", stacktest.Binary(t), briefly); len(found) > 0 {
		t.Error(found[0])
	}
}

func TestTheFullStackKeepsItsPromisesThroughFaults(t *testing.T) {
	faults := stacktest.Size([]string{
		"kill-hbase", "freeze-hbase", "split-region", "kill-redis", "freeze-redis", "flush-redis", "rewind-redis", "kill-nats", "kill-node",
	}, nil)
	if found := play(t, "full", stacktest.Binary(t), stacktest.Size(briefly, time.Minute), faults...); len(found) > 0 {
		t.Error(found[0])
	}
}

// A sabotage replaces one piece of Kudos's source, in a way that a fault must bring to light.
type sabotage struct {
	name, file, sound, broken string
	stack, fault              string
	breaks                    Promise
}

var sabotages = []sabotage{
	{
		name: "it answers before the log has the write", stack: "embedded", fault: "kill-node", breaks: Durable,
		file: "pkg/journal/commit.go", sound: "func (l *Log) Append(events []like.Event) (Receipt, error) {",
		broken: `func (l *Log) Append(events []like.Event) (Receipt, error) {
			events = slices.Clone(events)
			time.AfterFunc(200*time.Millisecond, func() { l.appendNow(events) })
			return Receipt{Version: l.Settled()}, nil
		}
		func (l *Log) appendNow(events []like.Event) (Receipt, error) {`,
	},
	{
		name: "it ignores pending writes", stack: "full", fault: "freeze-hbase", breaks: ReadYourWrites,
		file: "pkg/service/summary.go", sound: "range view.Pending {", broken: "range view.Pending[:0] {",
	},
	{
		name: "it leaves the viewer's write out of the count", stack: "embedded", fault: "freeze-node", breaks: ReadYourWrites,
		file: "pkg/service/summary.go", sound: "summary.Head = job.Head.Clone()", broken: "if job.Err == nil { continue }",
	},
	{
		name: "it shows what it cannot read as 0", stack: "full", fault: "kill-hbase", breaks: Honest,
		file: "pkg/service/summary.go", sound: "Unknown: !head.Known", broken: "Unknown: false",
	},
}

func TestBrokenBuildsAreCaught(t *testing.T) {
	for _, s := range stacktest.Size(sabotages[:1], sabotages) {
		t.Run(s.name, func(t *testing.T) {
			found := play(t, s.stack, s.build(t), briefly, s.fault, s.fault, s.fault)
			if !slices.ContainsFunc(found, func(f Finding) bool { return f.Promise == s.breaks }) {
				t.Errorf("the run should have found that it is untrue that %s", s.breaks)
			}
		})
	}
}

func (s sabotage) build(t *testing.T) (binary string) {
	root, err := stack.Checkout(t.Context())
	must(t, err)
	original, dir := filepath.Join(root, s.file), t.TempDir()
	source, err := os.ReadFile(original)
	must(t, err)
	if strings.Count(string(source), s.sound) != 1 {
		t.Fatalf("%s no longer has %q exactly once; update this sabotage", s.file, s.sound)
	}
	replacement, overlay, binary := filepath.Join(dir, "broken.go"), filepath.Join(dir, "overlay.json"), filepath.Join(dir, "kudos")
	must(t, os.WriteFile(replacement, []byte(strings.Replace(string(source), s.sound, s.broken, 1)), 0o600))
	replace, err := json.Marshal(map[string]map[string]string{"Replace": {original: replacement}})
	must(t, err)
	must(t, os.WriteFile(overlay, replace, 0o600))
	_, err = stack.BuildKudos(t.Context(), "-overlay", overlay, "-o", binary) // the last -o wins, and keeps it out of the cache
	must(t, err)
	return binary
}
