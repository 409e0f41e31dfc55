//go:build !linux

package stack

import "syscall"

// childAttributes leave a child in its parent's process group: nothing here can tie its life to
// the parent's, so a terminal's Ctrl-C had better reach it.
func childAttributes() *syscall.SysProcAttr { return nil }
