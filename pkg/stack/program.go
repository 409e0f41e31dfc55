package stack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ErrNotInstalled marks a start that failed for want of a program.
var ErrNotInstalled = errors.New("not installed")

// Find returns the path of a program, or an ErrNotInstalled that says how to get it.
func Find(program, howToGet string) (string, error) {
	// Debian keeps servers in /usr/sbin, which only root has on its PATH.
	for _, name := range []string{program, filepath.Join("/usr/sbin", program)} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is %w; get it with: %s", program, ErrNotInstalled, howToGet)
}

// Checkout returns the root of the Kudos checkout that holds the working directory.
func Checkout(ctx context.Context) (string, error) {
	out, err := runGo(ctx, "", "list", "-m", "-f", "{{.Dir}}", "github.com/kudos-kv/kudos")
	if err != nil {
		return "", fmt.Errorf("run this from a checkout of Kudos: %w", err)
	}
	return strings.TrimSpace(out), nil
}

// Build compiles a main package with the checkout's go.mod and returns the binary's path. The path
// is the same for the same checkout and flags, so an unchanged program is not even linked again.
func Build(ctx context.Context, name, pkg string, flags ...string) (string, error) {
	root, err := Checkout(ctx)
	if err != nil {
		return "", err
	}
	variant := sha256.Sum256(fmt.Append(nil, root, pkg, flags))
	dir, unlock, err := lockCache(ctx, fmt.Sprintf("%s-%x", name, variant[:6]))
	if err != nil {
		return "", err
	}
	defer unlock()
	binary := filepath.Join(dir, name)
	args := append([]string{"build", "-buildvcs=false", "-o", binary}, flags...)
	_, err = runGo(ctx, root, append(args, pkg)...)
	return binary, err
}

// lockCache returns a path in the user's cache, which no other process fills until unlock.
func lockCache(ctx context.Context, name string) (path string, unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	path = filepath.Join(cache, "kudos", name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return "", nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return path, func() { _ = lock.Unlock() }, nil
}

func runGo(ctx context.Context, dir string, args ...string) (string, error) {
	tool, err := Find("go", "the installer at https://go.dev/dl/")
	if err != nil {
		return "", err
	}
	return runTool(ctx, dir, tool, args...)
}

// runTool runs a program to its end and returns its stdout. An error carries all that it printed.
func runTool(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, stderr.String())
	}
	return string(out), nil
}
