package migrate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"

	"github.com/kudos-kv/kudos/pkg/migrate/mysqltable"
)

// A State is how far a job has come. It is saved only after the other side has acknowledged that
// much, so after a crash some work is repeated, in the same order, and none is lost.
type State struct {
	path string // empty if it is kept only in memory
	lock *flock.Flock

	Job      string              `json:"job"`
	Shape    string              `json:"shape,omitempty"`
	Binlog   mysqltable.Position `json:"binlog,omitzero"`
	Snapshot mysqltable.Cursor   `json:"snapshot,omitzero"`
	Cursor   string              `json:"cursor,omitempty"` // of the change feed
	Filled   bool                `json:"filled,omitempty"` // the target is as Cursor says, counts included
}

// OpenState reads the file at path, if there is one, and keeps other processes off it until Close.
// Job says what the file is for, so that another job's file is refused.
func OpenState(path, job string) (*State, error) {
	s := &State{path: path, Job: job}
	if path == "" {
		return s, nil
	}
	s.lock = flock.New(path + ".lock")
	if locked, err := s.lock.TryLock(); err != nil {
		return nil, fmt.Errorf("--state: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("%s is in use by another process; stop it or choose another --state", path)
	}
	if err := s.load(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *State) load() error {
	text, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	}
	if err != nil {
		return err
	}
	job := s.Job
	if s.Job = ""; json.Unmarshal(text, s) != nil || s.Job == "" {
		return fmt.Errorf("%s is not a state file; choose another --state", s.path)
	}
	if s.Job != job {
		return fmt.Errorf("%s is the state of %s, not of %s; choose another --state", s.path, s.Job, job)
	}
	return nil
}

// save replaces the file in one step. A power cut may bring the previous one back, which is safe.
func (s *State) save() error {
	if s.path == "" {
		return nil
	}
	file, err := os.OpenFile(s.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(s), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.path)
}

// startOver is the first step of the way on from a place that is lost.
func (s *State) startOver() string {
	if s.path == "" {
		return "run this command again"
	}
	return "delete " + s.path + " and run this command again"
}

// Close lets other processes use the file.
func (s *State) Close() error {
	if s.lock == nil {
		return nil
	}
	return s.lock.Close()
}
