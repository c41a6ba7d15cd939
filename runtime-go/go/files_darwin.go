package runtime

import "syscall"

const (
	atSymlinkNoFollow = 0x20
	atSymlinkFollow   = 0x40
)

// CheckOpen guards open and openat.
func CheckOpen(from int, path string, flags int) error {
	call := openCall(from, path, flags)
	call.followLast = call.followLast && flags&syscall.O_SYMLINK == 0
	return call.check()
}

// CheckChangeAt is CheckChange for a call that takes AT_ flags.
func CheckChangeAt(from int, path string, flags int) error {
	return CheckChange(from, path, flags&atSymlinkNoFollow == 0)
}

// CheckLinkAt is CheckLink for a call that takes AT_ flags.
func CheckLinkAt(sourceFrom int, source string, from int, path string, flags int) error {
	return CheckLink(sourceFrom, source, from, path, flags&atSymlinkFollow != 0)
}

// CheckChangeHandle guards a change through a descriptor, which even a read-only one allows.
func CheckChangeHandle(fd int) error {
	// A file that is closed, or has no name left, is nobody's to lose.
	var status syscall.Stat_t
	if !enforcing || syscall.Fstat(fd, &status) != nil || status.Nlink == 0 {
		return nil
	}
	return CheckChange(currentFolder, "/dev/fd/"+formatNumber(fd, 10), true)
}

// CheckExchange guards swapping the contents of two files.
func CheckExchange(first, second string, options int) error {
	const noFollow = 1
	if err := CheckChange(currentFolder, first, options&noFollow == 0); err != nil {
		return err
	}
	return CheckChange(currentFolder, second, options&noFollow == 0)
}
