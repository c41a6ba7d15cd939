package runtime

import "syscall"

const (
	atSymlinkNoFollow = 0x100
	atSymlinkFollow   = 0x400
	atEmptyPath       = 0x1000
	openNoFollow      = syscall.O_NOFOLLOW
	openTempFile      = 0x400000
	renameNoReplace   = 1
	renameExchange    = 2
)

// CheckOpen guards openat. In the common case it makes the call itself, and done is true; done is
// also true for a refusal.
func CheckOpen(from int, path string, flags int, mode uint32) (fd int, done bool, err error) {
	// O_PATH shows no more than stat does, and whatever is done through the handle is checked.
	if !enforcing || path == "" || flags&openPathOnly != 0 {
		return -1, false, nil
	}
	call, kind := openCall(from, path, flags)
	if flags&(openTempFile|syscall.O_CREAT) == 0 {
		mode = 0
	}
	var buffer pathBuffer
	if located := call.asWritten(&buffer, kind.access()); located.allowed {
		if err := located.check(kind); err != nil {
			return -1, true, err
		}
		switch fd, errno := openWithoutLinks(from, path, flags, mode&0o7777); errno {
		case 0:
			noteOpened(located.place.path)
			return fd, true, nil
		case syscall.ELOOP, syscall.ENOSYS, syscall.EPERM, syscall.EINVAL:
			// A link, or a kernel or an outer sandbox without openat2, or flags that only openat forgives.
		default:
			return -1, true, errno
		}
	}
	err = call.locate().check(kind)
	return -1, err != nil, err
}
