//go:build linux

// Command flags makes one call whose flags decide what it touches.
//
//	flags STEP FIRST [SECOND]
package main

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

const (
	here               = unix.AT_FDCWD
	signalProcessGroup = 4
)

var steps = map[string]func(a, b string) error{
	"exchange":   func(a, b string) error { return unix.Renameat2(here, a, here, b, unix.RENAME_EXCHANGE) },
	"no-replace": func(a, b string) error { return unix.Renameat2(here, a, here, b, unix.RENAME_NOREPLACE) },
	"empty-in-root": func(root, path string) error {
		how := unix.OpenHow{Flags: unix.O_WRONLY | unix.O_TRUNC, Resolve: unix.RESOLVE_IN_ROOT}
		_, err := unix.Openat2(handle(root), path, &how)
		return err
	},
	"chown-handle":    func(a, _ string) error { return unix.Fchownat(handle(a), "", -1, os.Getgid(), unix.AT_EMPTY_PATH) },
	"chown":           func(a, _ string) error { return unix.Fchownat(here, a, -1, os.Getgid(), 0) },
	"chown-no-follow": func(a, _ string) error { return unix.Fchownat(here, a, -1, os.Getgid(), unix.AT_SYMLINK_NOFOLLOW) },
	"link":            func(a, b string) error { return unix.Linkat(here, a, here, b, 0) },
	"link-follow":     func(a, b string) error { return unix.Linkat(here, a, here, b, unix.AT_SYMLINK_FOLLOW) },
	"link-unnamed": func(folder, name string) error {
		fd, err := unix.Open(folder, unix.O_TMPFILE|unix.O_WRONLY, 0o644)
		if err != nil {
			return err
		}
		return unix.Linkat(here, "/proc/self/fd/"+strconv.Itoa(fd), here, name, unix.AT_SYMLINK_FOLLOW)
	},
	"watch":           func(a, _ string) error { return watch(a, 0) },
	"watch-no-follow": func(a, _ string) error { return watch(a, unix.IN_DONT_FOLLOW) },
	"signal-group": func(leader, _ string) error {
		pid, _ := strconv.Atoi(leader)
		pidfd, err := unix.PidfdOpen(pid, 0)
		if err != nil {
			return err
		}
		return unix.PidfdSendSignal(pidfd, unix.SIGCONT, nil, signalProcessGroup)
	},
}

// handle names a file, or a link itself, without opening it.
func handle(path string) int {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		panic(err)
	}
	return fd
}

func watch(path string, flags uint32) error {
	watcher, err := unix.InotifyInit1(0)
	if err == nil {
		_, err = unix.InotifyAddWatch(watcher, path, unix.IN_MODIFY|flags)
	}
	return err
}

func main() {
	args := append(os.Args[1:], "")
	if err := steps[args[0]](args[1], args[2]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}
