//go:build !unix

package access

import "os"

// Elsewhere a new file takes its rights from its folder, and a folder cannot be synced.

func keepOwner(*os.File, string) error { return nil }

func syncFolder(string) error { return nil }
