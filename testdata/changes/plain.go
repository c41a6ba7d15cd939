//go:build plain

package main

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

const (
	currentFolder  = ^uintptr(99)
	renameExchange = 2
	noFollow       = 0x100
)

var renameat2 = map[string]uintptr{"amd64": 316, "arm64": 276}[runtime.GOARCH]

func exchange(one, other string) error {
	first, _ := syscall.BytePtrFromString(one)
	second, _ := syscall.BytePtrFromString(other)
	_, _, errno := syscall.Syscall6(renameat2, currentFolder, uintptr(unsafe.Pointer(first)),
		currentFolder, uintptr(unsafe.Pointer(second)), renameExchange, 0)
	return asError(errno)
}

// setOwnTime follows no link.
func setOwnTime(path string, to time.Time) error {
	name, _ := syscall.BytePtrFromString(path)
	at := syscall.NsecToTimespec(to.UnixNano())
	times := [2]syscall.Timespec{at, at}
	_, _, errno := syscall.Syscall6(syscall.SYS_UTIMENSAT, currentFolder, uintptr(unsafe.Pointer(name)),
		uintptr(unsafe.Pointer(&times)), noFollow, 0, 0)
	return asError(errno)
}

func asError(errno syscall.Errno) error {
	if errno == 0 {
		return nil
	}
	return errno
}
