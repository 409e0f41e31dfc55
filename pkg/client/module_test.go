package client_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

func run(t *testing.T, dir string, env []string, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, append(os.Environ(), env...), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func TestTheClientLinksNoServerCode(t *testing.T) {
	t.Parallel()
	allowed := []string{
		"github.com/kudos-kv/kudos/pkg/client", "github.com/kudos-kv/kudos/pkg/like", "github.com/cenkalti/backoff/v5",
		"golang.org/x/text/transform", "golang.org/x/text/unicode/norm",
	}
	for pkg := range strings.FieldsSeq(run(t, ".", nil, "go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}")) {
		if !slices.Contains(allowed, pkg) {
			t.Errorf("every program that uses the client would link %s", pkg)
		}
	}
}

func TestTheGuidesProgramRunsFromAModuleOfItsOwn(t *testing.T) {
	t.Parallel()
	server, root, dir := stacktest.Kudos(t), must(filepath.Abs("../..")), t.TempDir()
	_, program, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(root, "docs/go-client.md")))), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	expectError(t, os.WriteFile(filepath.Join(dir, "main.go"), []byte(program), 0o600))
	// With the checkout's sums, the module cache is enough, and no network is needed.
	expectError(t, os.WriteFile(filepath.Join(dir, "go.sum"), must(os.ReadFile(filepath.Join(root, "go.sum"))), 0o600))
	env := []string{"GOPROXY=off", "GOWORK=off", "KUDOS_SERVER=" + server.URL}
	run(t, dir, env, "go", "mod", "init", "example.com/app")
	run(t, dir, env, "go", "mod", "edit", "-require=github.com/kudos-kv/kudos@v0.0.0", "-replace=github.com/kudos-kv/kudos="+root)
	expect(t, run(t, dir, env, "go", "run", "-mod=mod", "."), "1 true\n42 like\n")
}
