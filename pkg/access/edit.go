package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPatience = 30 * time.Second // an edit takes milliseconds, so its holder is stuck
	lockPoll     = 10 * time.Millisecond
)

// Add stores the hash of a new secret for key, creating the file if need be, and returns the secret.
func Add(ctx context.Context, path string, key Key) (secret string, err error) {
	if err := key.Check(); err != nil {
		return "", err
	}
	secret = newSecret()
	key.Created = time.Now().UTC().Truncate(time.Second)
	err = edit(ctx, path, func(entries []entry) ([]entry, error) {
		if slices.ContainsFunc(entries, named(key.Name)) {
			return nil, fmt.Errorf("%s already has a key named %s; choose another name, or remove it first", path, key.Name)
		}
		return append(entries, entry{Key: key, Digest: digestOf(secret)}), nil
	})
	if err != nil {
		return "", err
	}
	return secret, nil
}

// Remove takes a key out of the file.
func Remove(ctx context.Context, path, name string) error {
	return edit(ctx, path, func(entries []entry) ([]entry, error) {
		if !slices.ContainsFunc(entries, named(name)) {
			return nil, fmt.Errorf("%s has no key named %.70q; see kudos keys list", path, name)
		}
		return slices.DeleteFunc(entries, named(name)), nil
	})
}

func named(name string) func(entry) bool { return func(e entry) bool { return e.Name == name } }

// edit rewrites the file under a lock. The lock is a file beside it, since the rename replaces
// whatever was locked under the key file's own name.
func edit(ctx context.Context, path string, change func([]entry) ([]entry, error)) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target // a server may be reading it under its other name
	}
	ctx, cancel := context.WithTimeout(ctx, lockPatience)
	defer cancel()
	lock := flock.New(path+".lock", flock.SetPermissions(0o644)) // so that root's lock does not shut out the owner
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return fmt.Errorf("lock the key file: %w; its folder must exist and be writable", err)
	}
	defer func() { _ = lock.Unlock() }()

	entries, err := readEntries(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if entries, err = change(entries); err != nil {
		return err
	}
	text, err := json.MarshalIndent(keyFile{Version: fileVersion, Keys: entries}, "", "  ")
	if err != nil {
		return err
	}
	if len(text) >= maxFileBytes {
		return fmt.Errorf("%s is full at %d MiB; remove keys that are no longer used", path, maxFileBytes>>20)
	}
	return replace(path, append(text, '\n'))
}

// replace swaps in a file of mode 0600, so that a reader or a crash sees the old keys or the new.
func replace(path string, text []byte) error {
	dir := filepath.Dir(path)
	temp, err := os.CreateTemp(dir, "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }()
	_, err = temp.Write(text)
	if err := errors.Join(err, keepOwner(temp, path), temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := os.Rename(temp.Name(), path); err != nil {
		return err
	}
	return syncFolder(dir)
}
