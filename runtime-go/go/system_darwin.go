package runtime

import (
	"syscall"
	"unsafe"
)

// What the file checks ask of macOS. A call whose libc wrapper has a hook is made directly.

const (
	currentFolder folderHandle = -2

	longestPath = 1024
)

func foldCase(name string) string { return foldCaseAndAccents(name) }

// macOS has no cheap proof that a path is the real one: an open that refuses links still passes
// firmlinks and /dev/fd. So every path is resolved.
func passesNoLink(folderHandle, string, bool) bool { return false }

func appendFolderPath([]byte, folderHandle) ([]byte, bool) { return nil, false }

func rawMkdir(path string, mode uint32) {
	if name, err := syscall.BytePtrFromString(path); err == nil {
		syscall.Syscall(syscall.SYS_MKDIR, uintptr(unsafe.Pointer(name)), uintptr(mode), 0)
	}
}

func readLink(path string) (string, syscall.Errno) {
	if target, isLink := macLink(path, folderPath); isLink {
		return target, 0
	}
	var buffer [longestPath]byte
	length, err := syscall.Readlink(path, buffer[:])
	if err != nil {
		return "", err.(syscall.Errno)
	}
	return string(buffer[:length]), 0
}

func descriptorPath(fd int) string { return "/dev/fd/" + formatNumber(fd, 10) }

// folderPath gives the real path of whatever a descriptor has open.
func folderPath(folder folderHandle) (string, syscall.Errno) {
	if folder == currentFolder {
		path, err := syscall.Getwd()
		errno, _ := err.(syscall.Errno)
		return path, errno
	}
	// FcntlFlock is the one exported fcntl that takes a pointer.
	var answer [longestPath / 8]uint64
	if err := syscall.FcntlFlock(uintptr(folder), syscall.F_GETPATH, (*syscall.Flock_t)(unsafe.Pointer(&answer))); err != nil {
		return "", err.(syscall.Errno)
	}
	path, _ := cut(string(unsafe.Slice((*byte)(unsafe.Pointer(&answer)), longestPath)), 0)
	return path, 0
}

// openFolder opens for listing, and follows no link at the end of path.
func openFolder(folder folderHandle, path string) (folderHandle, syscall.Errno) {
	const sysOpenat = 463
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return -1, syscall.EINVAL
	}
	for {
		fd, _, errno := syscall.Syscall6(sysOpenat, uintptr(folder), uintptr(unsafe.Pointer(name)),
			syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW|syscall.O_CLOEXEC, 0, 0, 0)
		if errno != syscall.EINTR {
			return int(fd), errno
		}
	}
}

func closeFolder(folder folderHandle) { syscall.Close(folder) }

func listFolder(folder folderHandle) (entries []folderEntry, errno syscall.Errno) {
	const typeAt, nameAt = 20, 21
	buffer := make([]byte, 8192)
	var position int64
	for {
		length, _, errno := syscall.Syscall6(syscall.SYS_GETDIRENTRIES64, uintptr(folder),
			uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), uintptr(unsafe.Pointer(&position)), 0, 0)
		if errno == syscall.EINTR {
			continue
		}
		if errno != 0 || length == 0 {
			return entries, errno
		}
		entries = appendEntries(entries, buffer[:length], typeAt, nameAt)
	}
}

// parentProcess gives a number below 1 if there is none.
func parentProcess(pid int) int {
	const askAboutProcess, shortInfo = 2, 13
	// A proc_bsdshortinfo, which starts with the pid and the parent's.
	var info [16]uint32
	syscall.Syscall6(syscall.SYS_PROC_INFO, askAboutProcess, uintptr(pid), shortInfo, 0, uintptr(unsafe.Pointer(&info)), unsafe.Sizeof(info))
	return int(info[1])
}

// No file shows a process's first environment here.
func eraseFromInitialEnvironment(map[string]*listEntry) {}
