package runtime

import "syscall"

// macLink gives the target of what leads elsewhere on macOS without being a symlink. It builds
// everywhere so that its tests run everywhere.
func macLink(path string, pathOfDescriptor func(int) (string, syscall.Errno)) (target string, isLink bool) {
	// Firmlinks show the data volume's folders at the root.
	if len(path) == len("/System/Volumes/Data") && lowerASCII(path) == "/system/volumes/data" {
		return "/", true
	}
	folder, name := cutLast(path, '/')
	fd := parseNumber(name, 10)
	if folder != "/dev/fd" || fd < 0 {
		return "", false
	}
	if target, errno := pathOfDescriptor(fd); errno == 0 {
		return target, true
	}
	// As on Linux, a pipe or a socket has a target that is no path.
	return "pipe", true
}
