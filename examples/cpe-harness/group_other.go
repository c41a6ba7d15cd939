//go:build !unix

package main

import "os/exec"

func inOwnGroup(command *exec.Cmd) *exec.Cmd { return command }
