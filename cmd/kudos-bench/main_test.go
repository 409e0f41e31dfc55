package main

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/client"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

const asCommand = "RUN_AS_KUDOS_BENCH"

// TestMain lets the test binary stand in for the command, which starts copies of itself.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

func bench(t *testing.T, wantStatus int, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), asCommand+"=1", "KUDOS_KINDS=must not,reach a server", "KUDOS_SPACES=nor-this")
	out, _ := cmd.CombinedOutput()
	if status := cmd.ProcessState.ExitCode(); status != wantStatus {
		t.Fatalf("kudos-bench %s: exit status %d, want %d\n%s", strings.Join(args, " "), status, wantStatus, out)
	}
	return string(out)
}

func expect(t *testing.T, out string, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).MatchString(out) {
			t.Errorf("no %q in:\n%s", pattern, out)
		}
	}
}

func TestSoundDesignsCountOnceAndLoseNothing(t *testing.T) {
	stacktest.Need(t, "redis-server", "apt-get install redis-server")
	stacktest.Need(t, "mariadbd", "apt-get install mariadb-server")
	chart := filepath.Join(t.TempDir(), "speed.svg")
	out := bench(t, 0, "speed", "--kudos", stacktest.Binary(t), "--designs", "lock,redis,kudos",
		"--seconds", "0.1", "--connections", "32", "--chart", chart)
	for _, design := range []string{"SQL, the same under a lock", "Redis script", "Kudos, embedded"} {
		expect(t, out, design+` +\|.*\| +1 \| +0 of [\d,]+ \|`)
	}
	var drawn struct {
		Panels []struct{} `xml:"g"`
	}
	svg, _ := os.ReadFile(chart)
	if err := xml.Unmarshal(svg, &drawn); err != nil || len(drawn.Panels) != 4 {
		t.Errorf("the chart has %d panels, want 4: %v", len(drawn.Panels), err)
	}
}

func TestANamedServerIsWrittenOnlyUnderTheBenchsOwnNames(t *testing.T) {
	server := stacktest.Kudos(t)
	expect(t, bench(t, 0, "speed", "--kudos", stacktest.Binary(t), "--server", server.URL, "--seconds", "0.05", "--connections", "8"), "Your deployment")
	c, err := client.New(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	export, err := c.Export(t.Context(), client.ExportQuery{})
	if err != nil {
		t.Fatal(err)
	}
	likes := 0
	for like, err := range export.Likes() {
		if likes++; err != nil || like.Space != "kudos-bench" || !strings.HasPrefix(like.User, "kudos-bench-") {
			t.Fatalf("exported %+v, %v", like, err)
		}
	}
	if likes == 0 {
		t.Error("nothing was written")
	}
}

func TestTheSurveyReachesEveryRouteCallAndCommand(t *testing.T) {
	out := bench(t, 0, "survey", "--kudos", stacktest.Binary(t), "--id-bytes", "40",
		"--likes", "1000", "--erased", "1000", "--likers", "1000", "--step", "10ms")
	expect(t, out, `restore +\| +\d`, `getUser +\| +\d`, `hot item +\| +[1-9]`, `last page +\| +\d`)
}

func TestAWrongCallNamesTheChoices(t *testing.T) {
	expect(t, bench(t, exitUsage, "faults", "--faults", "kill-hbase"), "choose from kill-node")
	expect(t, bench(t, exitUsage, "survey", "--only", "all"), "choose from bulk")
	expect(t, bench(t, exitUsage, "speed", "--server", "localhost"), "http")
}
