package runtime

import (
	"syscall"
	"unsafe"
)

// The hooks in modernc.org/libc, which is C translated to Go.

// CheckOpenForC guards open.
func CheckOpenForC(path string, flags int) error {
	return CheckOpenHow(currentFolder, path, flags, 0)
}

// FailForC sets C's errno, which is at address, and gives what a failed call returns.
func FailForC(address uintptr, err error) int32 {
	errno, isErrno := err.(syscall.Errno)
	if !isErrno {
		errno = syscall.EACCES
	}
	**(**int32)(unsafe.Pointer(&address)) = int32(errno)
	return -1
}
