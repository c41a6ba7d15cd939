package runtime

import (
	"syscall"
	"unsafe"
)

// What the file checks ask of Linux. These are raw calls, which pass no hook.

const (
	currentFolder folderHandle = -100

	openPathOnly = 0x200000
	longestPath  = 4096
)

func foldCase(name string) string { return name }

// terminated copies path into buffer, or to the heap if it is too long. It gives nil for a NUL inside.
func terminated(buffer []byte, path string) *byte {
	if before, _ := cut(path, 0); len(before) != len(path) {
		return nil
	}
	return &append(append(buffer[:0], path...), 0)[0]
}

func rawOpen(folder folderHandle, path string, flags int) (int, syscall.Errno) {
	var buffer [256]byte
	name := terminated(buffer[:], path)
	for {
		fd, _, errno := syscall.Syscall6(syscall.SYS_OPENAT, uintptr(folder), uintptr(unsafe.Pointer(name)),
			uintptr(flags|syscall.O_CLOEXEC), 0, 0, 0)
		if errno != syscall.EINTR {
			return int(fd), errno
		}
	}
}

// openWithoutLinks fails with ELOOP at any link, so its success proves that the path as written is
// the real one, with no gap between check and use.
func openWithoutLinks(folder folderHandle, path string, flags int, mode uint32) (int, syscall.Errno) {
	const sysOpenat2, resolveNoSymlinks = 437, 0x04
	var buffer [256]byte
	name := terminated(buffer[:], path)
	if name == nil {
		return -1, syscall.EINVAL
	}
	how := [3]uint64{uint64(flags), uint64(mode), resolveNoSymlinks}
	fd, _, errno := syscall.Syscall6(sysOpenat2, uintptr(folder), uintptr(unsafe.Pointer(name)),
		uintptr(unsafe.Pointer(&how)), unsafe.Sizeof(how), 0, 0)
	return int(fd), errno
}

// passesNoLink is a cheap proof that path leads where it says. False proves nothing.
func passesNoLink(folder folderHandle, path string, followLast bool) bool {
	if parent, name := cutLast(path, '/'); !followLast && name != "" && name != "." && name != ".." {
		if parent == "" {
			return true
		}
		path = parent
	}
	fd, errno := openWithoutLinks(folder, path, openPathOnly|syscall.O_CLOEXEC, 0)
	if errno == 0 {
		syscall.RawSyscall(syscall.SYS_CLOSE, uintptr(fd), 0, 0)
	}
	return errno == 0
}

func rawMkdir(path string, mode uint32) {
	folder := currentFolder
	syscall.Syscall(syscall.SYS_MKDIRAT, uintptr(folder), uintptr(unsafe.Pointer(terminated(nil, path))), uintptr(mode))
}

func readLinkInto(buffer []byte, folder folderHandle, path string) (int, syscall.Errno) {
	var nameBuffer [256]byte
	name := terminated(nameBuffer[:], path)
	for {
		length, _, errno := syscall.Syscall6(syscall.SYS_READLINKAT, uintptr(folder), uintptr(unsafe.Pointer(name)),
			uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0)
		if errno != syscall.EINTR {
			return int(length), errno
		}
	}
}

// longBuffer is on the heap: in a caller's frame it would make every program grow its stack as it starts.
//
//go:noinline
func longBuffer() []byte { return make([]byte, longestPath) }

// readLink takes an absolute path of any length.
func readLink(path string) (string, syscall.Errno) {
	folder, rest, errno := approach(path, rawOpen)
	if errno != 0 {
		return "", errno
	}
	defer closeFolder(folder)
	var buffer [256]byte
	target := buffer[:]
	length, errno := readLinkInto(target, folder, rest)
	if errno == 0 && length == len(target) {
		target = longBuffer()
		length, errno = readLinkInto(target, folder, rest)
	}
	if errno == syscall.ENAMETOOLONG && hasPrefix(path, "/proc/") {
		return longTarget(path)
	}
	if errno != 0 {
		return "", errno
	}
	return string(target[:length]), 0
}

// approach opens folders along a path until what is left is short enough for one system call.
func approach(path string, open func(folderHandle, string, int) (int, syscall.Errno)) (folder folderHandle, rest string, errno syscall.Errno) {
	folder = currentFolder
	for len(path) >= longestPath && errno == 0 {
		step, _ := cutLast(path[:longestPath-1], '/')
		if step == "" {
			closeFolder(folder)
			return currentFolder, "", syscall.ENAMETOOLONG
		}
		previous := folder
		folder, errno = open(previous, step, openPathOnly)
		closeFolder(previous)
		path = path[len(step)+1:]
	}
	return folder, path, errno
}

func closeFolder(folder folderHandle) {
	if folder >= 0 {
		syscall.Close(folder)
	}
}

// appendFolderPath adds the real path of a handle, as appendClean would. It gives up on a path that
// does not fit the buffer's capacity.
func appendFolderPath(empty []byte, folder folderHandle) ([]byte, bool) {
	buffer := empty[:cap(empty)]
	var length int
	var errno syscall.Errno
	if folder == currentFolder {
		var size uintptr
		size, _, errno = syscall.RawSyscall(syscall.SYS_GETCWD, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0)
		length = int(size) - 1
	} else {
		length, errno = readLinkInto(buffer, currentFolder, descriptorPath(folder))
	}
	if errno != 0 || length == len(buffer) || buffer[0] != '/' {
		return nil, false
	}
	if length == 1 {
		length = 0
	}
	return buffer[:length], true
}

func descriptorPath(fd int) string { return "/proc/self/fd/" + formatNumber(fd, 10) }

// folderPath gives the real path of a folder, or the error that using it would give.
func folderPath(folder folderHandle) (string, syscall.Errno) {
	var buffer pathBuffer
	if path, ok := appendFolderPath(buffer[:0], folder); ok {
		return cloned(viewOf(path)), 0
	}
	if path, ok := appendFolderPath(longBuffer()[:0], folder); ok {
		return cloned(viewOf(path)), 0
	}
	return deepFolderPath(folder)
}

// realStart gives the part of a folder's path that need not be resolved again. The kernel named it,
// but the folder itself may be gone.
func realStart(folder string) string { return parentPath(folder) }

// isFolderPath is isFolderAt for an absolute path of any length.
func isFolderPath(path string) bool {
	folder, rest, errno := approach(path, rawOpen)
	defer closeFolder(folder)
	return errno == 0 && isFolderAt(folder, rest)
}

// openFolder opens for listing, and follows no link at the end of path.
func openFolder(folder folderHandle, path string) (folderHandle, syscall.Errno) {
	return rawOpen(folder, path, syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW)
}

func listFolder(folder folderHandle) (entries []folderEntry, errno syscall.Errno) {
	const typeAt, nameAt = 18, 19
	buffer := make([]byte, 8192)
	for {
		length, err := syscall.Getdents(folder, buffer)
		if err == syscall.EINTR {
			continue
		}
		if err != nil || length == 0 {
			errno, _ = err.(syscall.Errno)
			return entries, errno
		}
		entries = appendEntries(entries, buffer[:length], typeAt, nameAt)
	}
}
