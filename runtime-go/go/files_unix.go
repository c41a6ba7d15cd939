//go:build unix

package runtime

import "syscall"

// The hooks on Unix file calls. Each path starts at the descriptor before it.

// CheckRead guards a look at a file's attributes or events, as opposed to a plain stat.
func CheckRead(from int, path string, followLast bool) error {
	return fileCall{from: from, path: path, followLast: followLast}.check(noChange)
}

// CheckTruncate guards a change to a file's size.
func CheckTruncate(path string) error {
	return fileCall{from: currentFolder, path: path, followLast: true}.check(changeOverwrite)
}

// CheckChange guards a change to a file's mode, owner, times or attributes.
func CheckChange(from int, path string, followLast bool) error {
	return fileCall{from: from, path: path, followLast: followLast}.check(changeMetadata)
}

// CheckChangeAt is CheckChange for a call that takes AT_ flags.
func CheckChangeAt(from int, path string, flags int) error {
	if path == "" && flags&atEmptyPath != 0 {
		return CheckChangeHandle(from)
	}
	return CheckChange(from, path, flags&atSymlinkNoFollow == 0)
}

// CheckChangeHandle is CheckChange through a descriptor, which even a read-only one allows.
func CheckChangeHandle(fd int) error {
	if !enforcing {
		return nil
	}
	return handleCall(fd).check(changeMetadata)
}

// CheckRewriteHandle precedes a change in place through a descriptor. That needs no rule, but undo
// has kept only the length of a file that was opened for appending.
func CheckRewriteHandle(fd int) error {
	if !hasAppended.Load() {
		return nil
	}
	call := handleCall(fd)
	if call.path == "" {
		return nil
	}
	file := call.locate()
	file.allowed = true
	return file.check(changeOverwrite)
}

// CheckMap is CheckRewriteHandle for mmap.
func CheckMap(fd, protection, flags int) error {
	if protection&syscall.PROT_WRITE == 0 || flags&syscall.MAP_SHARED == 0 {
		return nil
	}
	return CheckRewriteHandle(fd)
}

// handleCall has no path for a file that is closed or has no name, which is nobody's to lose.
func handleCall(fd int) fileCall {
	var status syscall.Stat_t
	switch {
	case fd == currentFolder:
		return fileCall{from: fd, path: "."}
	case syscall.Fstat(fd, &status) != nil || status.Nlink == 0:
		return fileCall{}
	case status.Mode&syscall.S_IFMT == syscall.S_IFLNK:
		// The descriptor is of the link itself, so its target is not touched.
		if link, errno := readLink(descriptorPath(fd)); errno == 0 {
			return fileCall{from: currentFolder, path: link}
		}
	}
	return fileCall{from: currentFolder, path: descriptorPath(fd), followLast: true}
}

// CheckMkdir guards making a folder.
func CheckMkdir(from int, path string) error {
	return fileCall{from: from, path: path, need: mustBeNew}.check(changeMakeFolder)
}

// CheckCreate guards making a link, a device or a socket: a write to that name alone.
func CheckCreate(from int, path string) error { return newName(from, path).check(changeCreate) }

func newName(from int, path string) fileCall {
	if hasSuffix(path, "/") {
		// Only a folder can be made under such a name, so the system says that it is missing.
		return fileCall{from: from, path: path}
	}
	return fileCall{from: from, path: path, need: mustBeNew}
}

// CheckLinkAt guards a hard link, through which its source can be changed.
func CheckLinkAt(sourceFrom int, source string, from int, path string, flags int) error {
	linked := fileCall{from: sourceFrom, path: source, followLast: flags&atSymlinkFollow != 0}
	// These are the two ways to give a name to a file from O_TMPFILE.
	if source == "" && flags&atEmptyPath != 0 {
		linked = handleCall(sourceFrom)
	} else if _, name := cutLast(source, '/'); linked.followLast && source == descriptorPath(parseNumber(name, 10)) {
		linked = handleCall(parseNumber(name, 10))
	}
	if linked.path == "" {
		return CheckCreate(from, path)
	}
	return checkPair(changeHardLink, linked, newName(from, path))
}

// CheckRemove guards unlink, or rmdir if folder is true.
func CheckRemove(from int, path string, folder bool) error {
	return fileCall{from: from, path: path, need: removalNeed(folder)}.check(changeRemove)
}

// CheckRename guards both ends of a rename. A whiteout that one leaves is at its source.
func CheckRename(sourceFrom int, source string, from int, path string, flags int) error {
	kind, need := changeRename, mayCreate
	if flags&renameExchange != 0 {
		kind, need = changeExchange, mustExist
	} else if flags&renameNoReplace != 0 {
		need = mustBeNew
	}
	return checkPair(kind, fileCall{from: sourceFrom, path: source}, fileCall{from: from, path: path, need: need})
}

// CheckRemoveAllAt is CheckRemoveAll for an os.Root.
func CheckRemoveAllAt(root uintptr, path string, remove func() error) error {
	return checkedRemoval(int(root), path, remove)
}

// openCall reads open's flags.
func openCall(from int, path string, flags int) (call fileCall, kind changeKind) {
	call = fileCall{from: from, path: path, followLast: flags&openNoFollow == 0, opens: true}
	if flags&syscall.O_CREAT != 0 {
		call.need, kind = mayCreate, changeCreate
	}
	switch writes := flags&(syscall.O_WRONLY|syscall.O_RDWR) != 0; {
	case flags&openTempFile != 0:
		kind = changeUnnamedFile
	case flags&syscall.O_CREAT != 0 && flags&syscall.O_EXCL != 0:
		call.need, call.followLast = mustBeNew, false
	// O_TRUNC empties a file even with O_RDONLY.
	case flags&syscall.O_TRUNC != 0 || writes && flags&syscall.O_APPEND == 0:
		kind = changeOverwrite
	case writes:
		kind = changeAppend
	}
	return call, kind
}
