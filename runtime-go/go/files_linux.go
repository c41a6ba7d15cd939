package runtime

import "syscall"

const (
	atSymlinkNoFollow = 0x100
	atSymlinkFollow   = 0x400
	atEmptyPath       = 0x1000
	openTempFile      = 0x400000
)

// CheckOpen guards openat. In the common case it makes the call itself, and done is true; done is
// also true for a refusal.
func CheckOpen(from int, path string, flags int, mode uint32) (fd int, done bool, err error) {
	// O_PATH shows no more than stat does, and whatever is done through the handle is checked.
	if !enforcing || path == "" || flags&openPathOnly != 0 {
		return -1, false, nil
	}
	call := linuxOpenCall(from, path, flags)
	if flags&(openTempFile|syscall.O_CREAT) == 0 {
		mode = 0
	}
	if call.allowedAsWritten() {
		switch fd, errno := openWithoutLinks(from, path, flags, mode&0o7777); errno {
		case 0:
			return fd, true, nil
		case syscall.ELOOP, syscall.ENOSYS, syscall.EPERM, syscall.EINVAL:
			// A link, or a kernel or an outer sandbox without openat2, or flags that only openat forgives.
		default:
			return -1, true, errno
		}
	}
	_, _, err = call.checkPlace()
	return -1, err != nil, err
}

// linuxOpenCall adds that O_TMPFILE makes a file in the folder that it names.
func linuxOpenCall(from int, path string, flags int) fileCall {
	call := openCall(from, path, flags)
	if flags&openTempFile != 0 {
		call.access = accessCreateFolder
	}
	return call
}

// CheckChangeAt is CheckChange for a call that takes AT_ flags.
func CheckChangeAt(from int, path string, flags int) error {
	if path == "" && flags&atEmptyPath != 0 {
		return CheckChangeHandle(from)
	}
	return CheckChange(from, path, flags&atSymlinkNoFollow == 0)
}

// CheckLinkAt is CheckLink for a call that takes AT_ flags.
func CheckLinkAt(sourceFrom int, source string, from int, path string, flags int) error {
	if source == "" && flags&atEmptyPath != 0 {
		return CheckLink(currentFolder, descriptorPath(sourceFrom), from, path, true)
	}
	return CheckLink(sourceFrom, source, from, path, flags&atSymlinkFollow != 0)
}

// CheckChangeHandle guards a change through a descriptor, which even a read-only one allows.
func CheckChangeHandle(fd int) error {
	if !enforcing {
		return nil
	}
	if fd == currentFolder {
		return CheckChange(fd, ".", true)
	}
	// A file that is closed, or has no name left, is nobody's to lose.
	var status syscall.Stat_t
	if syscall.Fstat(fd, &status) != nil || status.Nlink == 0 {
		return nil
	}
	return CheckChange(currentFolder, descriptorPath(fd), true)
}
