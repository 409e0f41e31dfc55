package access

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"

	"github.com/kudos-kv/kudos/pkg/like"
)

const (
	fileVersion  = 1
	maxFileBytes = 4 << 20 // some 20,000 keys; the server reads the file every second
)

// Names go into logs and terminals, so they are plain.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._@-]{0,63}$`)

// keyFile is the format on disk.
type keyFile struct {
	Version int     `json:"version"`
	Keys    []entry `json:"keys"`
}

type entry struct {
	Key
	Digest digest `json:"sha256"`
}

// Check reports why a key could not be stored.
func (k *Key) Check() error {
	switch {
	case !validName.MatchString(k.Name):
		return fmt.Errorf("key name %.70q must be 1 to 64 letters, digits or . _ @ -, starting with a letter or digit", k.Name)
	case k.Scope < Read || k.Scope > Admin:
		return fmt.Errorf("key %s has no scope; choose read, write or admin", k.Name)
	case k.Spaces != nil && len(k.Spaces) == 0:
		return fmt.Errorf("key %s has an empty list of spaces; name some, or leave the list out to allow all", k.Name)
	}
	for _, space := range k.Spaces {
		if err := like.CheckSpace(space); err != nil {
			return fmt.Errorf("key %s: %w", k.Name, err)
		}
	}
	return nil
}

// List returns the keys in a file, oldest first.
func List(path string) ([]Key, error) {
	entries, err := readEntries(path)
	keys := make([]Key, len(entries))
	for i, e := range entries {
		keys[i] = e.Key
	}
	return keys, err
}

func readEntries(path string) ([]entry, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse(path, text)
}

func readText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; create it with: kudos keys add NAME --keys %s --scope admin", err, path)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("%s is over %d MiB, too large for a key file; check --keys", path, maxFileBytes>>20)
	}
	return text, err
}

// parse reads a key file. A blank one has no keys.
func parse(path string, text []byte) ([]entry, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, nil
	}
	var header struct{ Version int }
	if json.Unmarshal(text, &header) == nil && header.Version > fileVersion {
		return nil, fmt.Errorf("%s has format %d and this Kudos reads %d; upgrade Kudos", path, header.Version, fileVersion)
	}
	entries, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a valid key file: %w; restore it, or start a new one with kudos keys add", path, err)
	}
	return entries, nil
}

// decode refuses unknown fields: a misspelt "spaces" must not open every space.
func decode(text []byte) ([]entry, error) {
	var file keyFile
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows its end")
	}
	if file.Version != fileVersion {
		return nil, fmt.Errorf(`it lacks "version": %d`, fileVersion)
	}
	return file.Keys, checkEntries(file.Keys)
}

func checkEntries(entries []entry) error {
	names, digests := map[string]bool{}, map[digest]bool{}
	for _, e := range entries {
		switch err := e.Check(); {
		case err != nil:
			return err
		case e.Digest == digest{}:
			return fmt.Errorf("key %s has no sha256", e.Name)
		case names[e.Name] || digests[e.Digest]:
			return fmt.Errorf("key %s repeats an earlier name or sha256", e.Name)
		}
		names[e.Name], digests[e.Digest] = true, true
	}
	return nil
}
