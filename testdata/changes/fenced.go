//go:build !plain

package main

import (
	"syscall"
	"time"
)

// The standard library has these only as raw system calls, which a sandboxed program cannot make.

func exchange(_, _ string) error { return syscall.ENOSYS }

func setOwnTime(string, time.Time) error { return syscall.ENOSYS }
