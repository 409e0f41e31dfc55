package main

import (
	"strings"
	"testing"
)

func TestSecondRunOnOneFolderIsRefused(t *testing.T) {
	dir := t.TempDir()
	unlock, err := lockFolder(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	if err := run(t.Context(), options{data: dir}); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Fatalf("got %v", err)
	}
}
