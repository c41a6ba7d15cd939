//go:build unix

package runtime

import "syscall"

// The hooks on Unix file calls. Each path starts at the descriptor before it.

// CheckRead guards a look at a file's attributes or events, as opposed to a plain stat.
func CheckRead(from int, path string, followLast bool) error {
	call := fileCall{from: from, path: path, access: accessRead, followLast: followLast}
	return call.check()
}

// CheckChange guards a change to an existing file's size, mode, owner, times or attributes.
func CheckChange(from int, path string, followLast bool) error {
	call := fileCall{from: from, path: path, access: accessWrite, followLast: followLast}
	return call.check()
}

// CheckMkdir guards making a folder.
func CheckMkdir(from int, path string) error {
	call := fileCall{from: from, path: path, access: accessCreateFolder, need: mustBeNew}
	return call.check()
}

// CheckCreate guards making a link, a device or a socket: a write to that name alone.
func CheckCreate(from int, path string) error {
	call := fileCall{from: from, path: path, access: accessWrite, need: mustBeNew}
	if hasSuffix(path, "/") {
		// Only a folder can be made under such a name, so the system says that it is missing.
		call.need = mustExist
	}
	return call.check()
}

// CheckLink guards a hard link, through which its source can be changed.
func CheckLink(sourceFrom int, source string, from int, path string, followSource bool) error {
	if err := CheckChange(sourceFrom, source, followSource); err != nil {
		return err
	}
	return CheckCreate(from, path)
}

// CheckRemove guards unlink, or rmdir if folder is true.
func CheckRemove(from int, path string, folder bool) error {
	call := fileCall{from: from, path: path, access: accessWrite}
	if !enforcing || path == "" || call.allowedAsWritten() && passesNoLink(from, path, false) {
		return nil
	}
	// os.Remove tries both calls. The one that cannot work is not worth a denial or a question.
	if _, place, errno := call.locate(); errno == 0 && !place.missing && !livePathRules().judge(place.path, accessWrite).allows() {
		var status syscall.Stat_t
		known := syscall.Lstat(place.path, &status) == nil
		if isFolder := status.Mode&syscall.S_IFMT == syscall.S_IFDIR; known && isFolder && !folder {
			return syscall.EISDIR
		} else if known && !isFolder && folder {
			return syscall.ENOTDIR
		}
	}
	_, _, err := call.checkPlace()
	return err
}

// CheckRename guards both ends of a rename.
func CheckRename(sourceFrom int, source string, from int, path string) error {
	return checkMove(
		fileCall{from: sourceFrom, path: source, access: accessWrite},
		fileCall{from: from, path: path, access: accessWrite, need: mayCreate},
	)
}

// CheckRenameOrSwap adds that a swap also moves the second tree to the first name.
func CheckRenameOrSwap(sourceFrom int, source string, from int, path string, swap bool) error {
	if err := CheckRename(sourceFrom, source, from, path); err != nil || !swap {
		return err
	}
	return CheckRename(from, path, sourceFrom, source)
}

// CheckRemoveAll runs remove if the whole tree may go.
func CheckRemoveAll(path string, remove func() error) error {
	return checkedRemoval(currentFolder, path, remove)
}

// CheckRemoveAllAt is CheckRemoveAll for an os.Root.
func CheckRemoveAllAt(from int, path string, remove func() error) error {
	return checkedRemoval(from, path, remove)
}

// openCall reads open's flags. O_TRUNC empties a file even with O_RDONLY.
func openCall(from int, path string, flags int) fileCall {
	call := fileCall{from: from, path: path, followLast: flags&syscall.O_NOFOLLOW == 0, opens: true}
	if flags&(syscall.O_WRONLY|syscall.O_RDWR|syscall.O_CREAT|syscall.O_TRUNC) != 0 {
		call.access = accessWrite
	}
	if flags&syscall.O_CREAT != 0 {
		call.need = mayCreate
		if flags&syscall.O_EXCL != 0 {
			call.need, call.followLast = mustBeNew, false
		}
	}
	return call
}
