//go:build linux && xsys && recent

package main

import (
	"maps"

	"golang.org/x/sys/unix"
)

// These are in golang.org/x/sys since 2022.
func init() {
	maps.Copy(steps, map[string]func(string) error{
		"Openat2": func(d string) error {
			return last(unix.Openat2(handle(d), "new", &unix.OpenHow{Flags: unix.O_CREAT, Mode: 0o644}))
		},
		"Openat2-in-root": func(d string) error {
			return last(unix.Openat2(handle(d), "/file", &unix.OpenHow{Flags: unix.O_WRONLY, Resolve: unix.RESOLVE_IN_ROOT}))
		},
		"PidfdSendSignal": func(string) error {
			pidfd, _ := unix.PidfdOpen(bystander, 0)
			return unix.PidfdSendSignal(pidfd, unix.SIGCONT, nil, 0)
		},
	})
}
