//go:build unix

package access

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives temp the owner of the file that it replaces. Otherwise "sudo kudos keys remove"
// would leave a file that the server cannot read, and the removed key would go on working.
func keepOwner(temp *os.File, path string) error {
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	owner, ok := old.Sys().(*syscall.Stat_t)
	if !ok || int(owner.Uid) == os.Geteuid() {
		return nil
	}
	return temp.Chown(int(owner.Uid), int(owner.Gid))
}

// syncFolder makes a rename survive a power cut.
func syncFolder(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
