package runtime

import "syscall"

// The hooks on calls that only golang.org/x/sys/unix makes.

// CheckOpenHow guards openat2.
func CheckOpenHow(from int, path string, flags int, resolve uint64) error {
	const resolveInRoot = 0x10
	if !enforcing || path == "" || flags&openPathOnly != 0 {
		return nil
	}
	call, kind := openCall(from, path, flags)
	if resolve&resolveInRoot == 0 {
		return call.check(kind)
	}
	// The folder stands for "/", also in ".." and in the targets of links.
	root, errno := folderPath(from)
	if errno != 0 {
		return errno
	}
	place := resolveWith("/"+path, call.followLast, func(path string) (string, syscall.Errno) { return readLink(root + path) })
	// Such an open follows none of the links in /proc that lead to a stream.
	place.path, place.stream = cleanPath(root+place.path), false
	return locatedPath{call: call, written: root + cleanPath(path), place: place}.check(kind)
}

// CheckSignalHandle guards a call that names a process by a pidfd, or by its folder in /proc.
func CheckSignalHandle(pidfd, signal, flags int) error {
	if !enforcing || policy.allowSignals || signal == 0 {
		return nil
	}
	pid := processOfHandle(pidfd)
	if pid <= 0 {
		return syscall.ESRCH
	}
	if flags&signalProcessGroup != 0 {
		return CheckSignal(-pid, signal)
	}
	// A pidfd may be of a thread, which has a number of its own.
	if _, errno := readLink("/proc/self/task/" + formatNumber(pid, 10)); errno == errnoNotLink {
		return nil
	}
	return CheckSignal(pid, signal)
}

const signalProcessGroup = 4

// SignalJobHandle is SignalJob for a pidfd.
func SignalJobHandle(pidfd, signal, flags int) (sent bool) {
	if !policy.jobs {
		return false
	}
	pid := max(processOfHandle(pidfd), 0)
	if flags&signalProcessGroup != 0 {
		pid = -pid
	}
	return SignalJob(pid, signal)
}

// processOfHandle gives a number below 1 if the process is gone, or the handle names none.
func processOfHandle(pidfd int) int {
	// PIDFD_SELF and the numbers below it stand for the caller.
	if pidfd <= -10000 {
		return syscall.Getpid()
	}
	if target, _ := readLink(descriptorPath(pidfd)); hasPrefix(target, "/proc/") {
		return parseNumber(target[len("/proc/"):], 10)
	}
	var buffer smallFile
	for info := buffer.load("/proc/self/fdinfo/" + formatNumber(pidfd, 10)); info != ""; {
		var line string
		if line, info = cut(info, '\n'); hasPrefix(line, "Pid:\t") {
			return parseNumber(line[len("Pid:\t"):], 10)
		}
	}
	return 0
}
