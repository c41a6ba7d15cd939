package runtime

import "syscall"

const (
	// atSymlinkNoFollow is AT_SYMLINK_NOFOLLOW and AT_SYMLINK_NOFOLLOW_ANY.
	atSymlinkNoFollow = 0x20 | 0x800
	atSymlinkFollow   = 0x40
	openNoFollow      = syscall.O_NOFOLLOW | syscall.O_SYMLINK
	renameExchange    = 2
	renameNoReplace   = 4
	// macOS lacks these.
	atEmptyPath, openTempFile = 0, 0
)

// CheckOpen guards open and openat.
func CheckOpen(from int, path string, flags int) error {
	call, kind := openCall(from, path, flags)
	return call.check(kind)
}

// CheckExchange guards swapping the contents of two files.
func CheckExchange(first, second string, followLast bool) error {
	return checkPair(changeExchange,
		fileCall{from: currentFolder, path: first, followLast: followLast},
		fileCall{from: currentFolder, path: second, followLast: followLast})
}
