package runtime

import (
	"syscall"
	"unsafe"
)

// The hooks in modernc.org/libc, which is C translated to Go.

// CheckOpenForC guards open. SQLite seeds itself from the random device, whatever the program does.
func CheckOpenForC(path string, flags int) error {
	if path == "/dev/urandom" && flags&syscall.O_ACCMODE == syscall.O_RDONLY {
		return nil
	}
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
