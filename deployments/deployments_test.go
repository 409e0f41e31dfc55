// These tests keep the deployment files, the console and their docs true to the program.
package deployments_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// find returns the first group of every match in the files at or under the paths.
func find(t *testing.T, pattern string, paths ...string) (found []string) {
	t.Helper()
	for _, root := range paths {
		apitest.Must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			text, err := os.ReadFile(path)
			for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				found = append(found, string(match[1]))
			}
			return err
		}))
	}
	if len(found) == 0 {
		t.Fatalf("nothing in %v matches %s", paths, pattern)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}

func promtool(t *testing.T, args ...string) {
	t.Helper()
	run(t, stacktest.Need(t, "promtool", "apt-get install prometheus"), args...)
}

func TestEveryNamedMetricExistsAndEveryMetricIsDocumented(t *testing.T) {
	node := apitest.Caller{T: t, URL: stacktest.Kudos(t).URL}
	node.Expect(200, "GET /v1/spaces/posts/items/42", "")
	var scrape string
	apitest.Eventually(t, "the first check of health", func() bool {
		scrape = node.Expect(200, "GET /metrics", "").Body
		return strings.Contains(scrape, "\nkudos_up{")
	})

	const name = `\b((?:kudos|process)_[a-z_]+)`
	for _, metric := range find(t, name, "monitoring", "../pkg/api/console/static", "../docs/monitoring.md", "../docs/runbook.md") {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + metric + `[ {]`).MatchString(scrape) {
			t.Errorf("a node has no metric %s", metric)
		}
	}
	for _, label := range find(t, `\b((?:part|tier|result)="\w+")`, "monitoring/alerts.yaml", "../docs/runbook.md") {
		if !strings.Contains(scrape, label) {
			t.Errorf("no metric has the label %s", label)
		}
	}
	documented := find(t, name, "../docs/monitoring.md")
	for _, match := range regexp.MustCompile(`# TYPE (kudos_\w+)`).FindAllStringSubmatch(scrape, -1) {
		if !slices.Contains(documented, match[1]) {
			t.Errorf("docs/monitoring.md lacks %s", match[1])
		}
	}
}

func TestEveryNamedSettingIsAFlagOfServe(t *testing.T) {
	help := run(t, stacktest.Binary(t), "serve", "--help")
	for _, variable := range find(t, `\b(KUDOS_[A-Z_]+)`, "Dockerfile", "compose", "kubernetes", "systemd") {
		if !strings.Contains(help, "$"+variable+")") {
			t.Errorf("kudos serve does not read %s", variable)
		}
	}
	for _, flag := range find(t, `\[serve, (--[a-z-]+=)`, "kubernetes") {
		if !strings.Contains(help, flag) {
			t.Errorf("kudos serve has no flag %s", flag)
		}
	}
}

func TestEveryAlertHasARunbookEntry(t *testing.T) {
	alerts := find(t, `alert: (\w+)`, "monitoring/alerts.yaml")
	if entries := find(t, `(?m)^## (Kudos\w+)$`, "../docs/runbook.md"); !slices.Equal(alerts, entries) {
		t.Errorf("the alerts are\n%v\nand the entries\n%v", alerts, entries)
	}
	links := find(t, `runbook\.md#(\w+)`, "monitoring/alerts.yaml")
	for _, alert := range alerts {
		if !slices.Contains(links, strings.ToLower(alert)) {
			t.Errorf("%s does not link to its entry", alert)
		}
	}
}

func TestAlertsAreValidAndFireInAnOutage(t *testing.T) {
	promtool(t, "check", "config", "--syntax-only", "monitoring/prometheus.yaml")
	promtool(t, "check", "rules", "monitoring/alerts.yaml")
	promtool(t, "test", "rules", "monitoring/alerts_test.yaml")
}

func TestDashboardQueriesAreValidPromQL(t *testing.T) {
	type rule struct {
		Record string `json:"record"`
		Expr   string `json:"expr"`
	}
	var dashboard struct{ Panels []struct{ Targets []rule } }
	text, err := os.ReadFile("monitoring/dashboard.json")
	apitest.Must(t, err)
	apitest.Must(t, json.Unmarshal(text, &dashboard))
	var rules []rule
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules = append(rules, rule{Record: "query", Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "1m")})
		}
	}
	if len(rules) == 0 {
		t.Fatal("the dashboard has no queries")
	}
	text, err = json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboard", "rules": rules}}})
	apitest.Must(t, err)
	path := filepath.Join(t.TempDir(), "rules.yaml")
	apitest.Must(t, os.WriteFile(path, text, 0o600))
	promtool(t, "check", "rules", "--lint=none", path)
}
