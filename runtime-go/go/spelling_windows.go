package runtime

import "syscall"

// portablePath gives any path as the checks spell it. The system says what a relative path starts
// from, and which names are devices, since that differs between its releases.
func portablePath(path string) string {
	if path == "" {
		return ""
	}
	if !isVerbatim(path) {
		if full, err := syscall.FullPath(path); err == nil {
			path = full
		}
	}
	return withLongName(fromWindowsPath(path))
}

// withLongName spells out a last name that is in 8.3 form. Resolving does that for the others, but
// leaves this one alone if the path is being removed or renamed.
func withLongName(path string) string {
	folder, name := cutLast(path, '/')
	if before, _ := cut(name, '~'); len(before) == len(name) || !isOnVolume(folder) {
		return path
	}
	final, errno := finalPath(path, syscall.FILE_FLAG_OPEN_REPARSE_POINT)
	if errno != 0 {
		return path
	}
	_, name = cutLast(final, '/')
	return folder + "/" + name
}

// isAbsoluteAsWritten is true for a path that starts with a drive's root, a server or a device.
func isAbsoluteAsWritten(path string) bool {
	slashAt := func(at int) bool { return at < len(path) && (path[at] == '/' || path[at] == '\\') }
	return slashAt(0) && slashAt(1) || slashAt(2) && path[1] == ':'
}

// systemPath is for people and for the broker.
func systemPath(path string) string { return toWindowsPath(path) }

func variableKey(name string) string { return upperASCII(name) }
