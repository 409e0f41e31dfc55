package stack

import "syscall"

// childAttributes keep a terminal's Ctrl-C from a child, so that its parent can stop servers in
// order, and kill the child if the parent dies first.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
