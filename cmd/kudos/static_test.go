package main

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/kudos-kv/kudos/pkg/api/apitest"
	"github.com/kudos-kv/kudos/pkg/stack"
	"github.com/kudos-kv/kudos/pkg/stack/stacktest"
)

// The long size installs a static binary, which compiles much of the tree again. The short one
// copies the binary that the other tests use.
func TestTheBinaryAloneServesFromAnotherFolder(t *testing.T) {
	dir := t.TempDir()
	binary := filepath.Join(dir, "kudos")
	if stacktest.Size(false, true) {
		installStatic(t, binary)
	} else {
		mustRun(t, exec.CommandContext(t.Context(), "cp", stacktest.Binary(t), binary))
	}
	t.Chdir(dir)
	server, err := stack.StartKudos(t.Context(), binary, dir)
	apitest.Must(t, err)
	t.Cleanup(server.Kill)
	caller := apitest.Caller{T: t, URL: server.URL}
	caller.Expect(202, "PUT /v1/spaces/posts/items/42/likes/alice", "")
	for path, want := range map[string]string{
		"/v1/spaces/posts/items/42?viewer=alice": `"count":1`,
		"/console/":                              "<title>Kudos</title>",
		"/console/main.js":                       "import ",
		"/openapi.json":                          `"openapi"`,
	} {
		if body := caller.Expect(200, "GET "+path, "").Body; !strings.Contains(body, want) {
			t.Errorf("%s lacks %s: %.200s", path, want, body)
		}
	}
}

func installStatic(t *testing.T, binary string) {
	install := exec.CommandContext(t.Context(), "go", "install", "-buildvcs=false", ".")
	install.Env = append(os.Environ(), "CGO_ENABLED=0", "GOBIN="+filepath.Dir(binary))
	mustRun(t, install)
	if runtime.GOOS != "linux" {
		return
	}
	file, err := elf.Open(binary)
	apitest.Must(t, err)
	defer file.Close()
	if file.Section(".interp") != nil {
		t.Error("the binary needs a dynamic loader")
	}
}

func mustRun(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}
