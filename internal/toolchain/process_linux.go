package toolchain

import "syscall"

// ownGroup gives a child a process group that can be ended as one, and has it killed if ireego is.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
