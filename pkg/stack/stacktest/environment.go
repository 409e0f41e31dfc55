// Package stacktest gives tests real servers, and kills them when the test ends.
//
// A test is skipped if a program that it needs is not installed. Three variables, set to 1, change
// how tests run:
//
//	KUDOS_TEST_REQUIRE      fail instead of skipping
//	KUDOS_TEST_LONG         use the long sizes
//	KUDOS_TEST_RACE_BINARY  build the kudos command with -race
package stacktest

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kudos-kv/kudos/pkg/stack"
)

func enabled(variable string) bool { return os.Getenv(variable) == "1" }

// Size returns short, or long if KUDOS_TEST_LONG=1.
func Size[T any](short, long T) T {
	if enabled("KUDOS_TEST_LONG") {
		return long
	}
	return short
}

// Need returns the path of a program that the test cannot run without.
func Need(t testing.TB, program, howToGet string) string {
	t.Helper()
	path, err := stack.Find(program, howToGet)
	check(t, err)
	return path
}

// check ends the test if something could not start.
func check(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, stack.ErrNotInstalled) && !enabled("KUDOS_TEST_REQUIRE") {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

var checkout = sync.OnceValues(func() (string, error) { return stack.Checkout(context.Background()) })

// Shared returns the path of a file in the folder "shared" beside the checkout, which holds data
// that is not ours to publish. It skips the test if the file is absent.
func Shared(t testing.TB, name string) string {
	t.Helper()
	root, err := checkout()
	check(t, err)
	path := filepath.Join(root, "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		t.Skip(err)
	}
	return path
}

// Binary returns the path of the kudos command, built from the checkout.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := binary()
	check(t, err)
	return path
}

var binary = sync.OnceValues(func() (string, error) {
	if err := dependOnSources(); err != nil {
		return "", err
	}
	if enabled("KUDOS_TEST_RACE_BINARY") {
		return stack.BuildKudos(context.Background(), "-race")
	}
	return stack.BuildKudos(context.Background())
})

// dependOnSources lists the source folders. go test notes what a test has opened, and would
// otherwise replay a cached pass after the command had changed.
func dependOnSources() error {
	root, err := checkout()
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if path != root && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return nil
	})
}
