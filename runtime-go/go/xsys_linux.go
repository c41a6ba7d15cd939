package runtime

import "syscall"

// The hooks on calls that only golang.org/x/sys/unix makes.

// CheckOpenHow guards openat2.
func CheckOpenHow(from int, path string, flags int, resolve uint64) error {
	const resolveInRoot = 0x10
	if !enforcing || path == "" || flags&openPathOnly != 0 {
		return nil
	}
	call := linuxOpenCall(from, path, flags)
	if resolve&resolveInRoot != 0 {
		// The folder stands for "/", also in the targets of links.
		root, errno := folderPath(from)
		if errno != 0 {
			return errno
		}
		place := resolveWith("/"+path, call.followLast, func(path string) (string, syscall.Errno) { return readLink(root + path) })
		if place.unreachable != 0 {
			return place.unreachable
		}
		call.path = root + place.path
	}
	return call.check()
}

// CheckSignalHandle guards a call that names a process by a pidfd, or by its folder in /proc.
func CheckSignalHandle(pidfd, signal int) error {
	if !enforcing || policy.allowSignals || signal == 0 {
		return nil
	}
	pid := processOfHandle(pidfd)
	if pid <= 0 {
		return syscall.ESRCH
	}
	return CheckSignal(pid, signal)
}

// processOfHandle gives a number below 1 if the process is gone, or the handle names none.
func processOfHandle(pidfd int) int {
	if target, _ := readLink(descriptorPath(pidfd)); hasPrefix(target, "/proc/") {
		return parseNumber(target[len("/proc/"):], 10)
	}
	for info := readSmallFile("/proc/self/fdinfo/" + formatNumber(pidfd, 10)); info != ""; {
		var line string
		if line, info = cut(info, '\n'); hasPrefix(line, "Pid:\t") {
			return parseNumber(line[len("Pid:\t"):], 10)
		}
	}
	return 0
}
