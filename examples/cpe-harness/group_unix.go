//go:build unix

package main

import (
	"os/exec"
	"syscall"
)

// inOwnGroup lets a harness stop the program together with all that it has started.
func inOwnGroup(command *exec.Cmd) *exec.Cmd {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return command
}
