package runtime

import (
	"syscall"
	"unsafe"
)

// The hooks on Windows file calls. A handle can do only what it was opened for, so the calls that
// take one need no hook.

const (
	// GENERIC_READ, GENERIC_EXECUTE, FILE_EXECUTE and FILE_READ_DATA.
	readingRights = 0x80000000 | 0x20000000 | 0x20 | 0x1
	// GENERIC_WRITE, GENERIC_ALL, MAXIMUM_ALLOWED and FILE_WRITE_DATA.
	overwritingRights = 0x40000000 | 0x10000000 | 0x2000000 | 0x2
	// ACCESS_SYSTEM_SECURITY, WRITE_OWNER, WRITE_DAC, FILE_WRITE_ATTRIBUTES, FILE_DELETE_CHILD and FILE_WRITE_EA.
	metadataRights = 0x1000000 | 0x80000 | 0x40000 | 0x100 | 0x40 | 0x10
	deleteRight    = 0x10000
)

// openKind gives the most that an open and its handle can do. matters is false for a mere stat.
func openKind(rights uint32, need presenceNeed, empties, deletesOnClose bool) (kind changeKind, matters bool) {
	switch {
	case need == mustBeNew:
		kind = changeCreate
	case empties || rights&overwritingRights != 0:
		kind = changeOverwrite
	case deletesOnClose || rights&deleteRight != 0:
		kind = changeRemove
	case rights&syscall.FILE_APPEND_DATA != 0:
		kind = changeAppend
	case rights&metadataRights != 0:
		kind = changeMetadata
	case need == mayCreate:
		kind = changeCreate
	}
	return kind, enforcing && (kind != noChange || rights&readingRights != 0)
}

func namedPath(name *uint16) string { return portablePath(wideString(name)) }

// pathFrom takes a name that starts at a handle, or without one at the root of the NT namespace.
func pathFrom(root uintptr, name string) (string, error) {
	if root == 0 {
		return withLongName(fromWindowsPath(name)), nil
	}
	folder, errno := handlePath(syscall.Handle(root))
	if errno != 0 {
		return "", errno
	}
	return withLongName(fromWindowsPath(toVerbatimPath(folder) + `\` + name)), nil
}

const flagDeleteOnClose = 0x04000000

// CheckCreateFile guards CreateFile.
func CheckCreateFile(name *uint16, rights, disposition, flags uint32) error {
	need := mustExist
	switch disposition {
	case syscall.CREATE_NEW:
		need = mustBeNew
	case syscall.CREATE_ALWAYS, syscall.OPEN_ALWAYS:
		need = mayCreate
	}
	empties := disposition == syscall.CREATE_ALWAYS || disposition == syscall.TRUNCATE_EXISTING
	kind, matters := openKind(rights, need, empties, flags&flagDeleteOnClose != 0)
	if !matters {
		return nil
	}
	return fileCall{path: namedPath(name), need: need, followLast: flags&syscall.FILE_FLAG_OPEN_REPARSE_POINT == 0, opens: true}.check(kind)
}

// CheckNativeOpen guards NtCreateFile and NtOpenFile, on which os.Root and RemoveAll stand.
func CheckNativeOpen(root uintptr, name []uint16, attributes, rights, disposition, options uint32) error {
	const open, create, openOrCreate, overwrite = 1, 2, 3, 4
	const folderOnly, deleteOnClose, byNumber, openLink, refuseLinks = 0x1, 0x1000, 0x2000, 0x200000, 0x1000
	need := mayCreate
	switch disposition {
	case create:
		need = mustBeNew
	case open, overwrite:
		need = mustExist
	}
	empties := disposition != open && disposition != openOrCreate
	kind, matters := openKind(rights, need, empties, options&deleteOnClose != 0)
	if !matters {
		return nil
	}
	if options&byNumber != 0 {
		// The name is a file's number, and says nothing of its path.
		return CheckSystemChange("FILE_OPEN_BY_FILE_ID")
	}
	path, err := pathFrom(root, syscall.UTF16ToString(name))
	if err != nil {
		return err
	}
	call := fileCall{path: path, need: need, followLast: options&openLink == 0 && attributes&refuseLinks == 0, opens: true}
	switch {
	case options&folderOnly != 0 && disposition != open:
		kind = changeMakeFolder
	// These open for reading, and read no contents.
	case kind == noChange && !call.asWritten(new(pathBuffer), accessRead).allowed && calledWithin("os.rootStat", "os.readReparseLinkAt"):
		return nil
	}
	return call.check(kind)
}

// CheckReopen guards ReOpenFile, which can give a handle more rights.
func CheckReopen(handle uintptr, rights, flags uint32) error {
	kind, matters := openKind(rights, mustExist, false, flags&flagDeleteOnClose != 0)
	if !matters {
		return nil
	}
	path, errno := handlePath(syscall.Handle(handle))
	if errno != 0 {
		return errno
	}
	return fileCall{path: path}.check(kind)
}

// CheckFind guards FindFirstFile: a listing if the name has a wildcard, and otherwise a stat.
func CheckFind(name *uint16) error {
	if !enforcing {
		return nil
	}
	path := namedPath(name)
	if _, last := cutLast(path, '/'); !matchesGlob(`*[*?<>"]*`, last) {
		return nil
	}
	return fileCall{path: parentPath(path), followLast: true}.check(noChange)
}

// namedCall has no path, and so passes every check, while the sandbox is off.
func namedCall(name *uint16, need presenceNeed) fileCall {
	if !enforcing {
		return fileCall{}
	}
	return fileCall{path: namedPath(name), need: need}
}

// CheckMkdir guards making a folder.
func CheckMkdir(name *uint16) error { return namedCall(name, mustBeNew).check(changeMakeFolder) }

// CheckCreate guards making a link: a write to that name alone.
func CheckCreate(name *uint16) error { return namedCall(name, mustBeNew).check(changeCreate) }

// CheckChange guards a change to attributes. Those of a link are its own.
func CheckChange(name *uint16) error { return namedCall(name, mustExist).check(changeMetadata) }

// CheckLink guards a hard link, through which its source can be changed.
func CheckLink(source, name *uint16) error {
	linked := namedCall(source, mustExist)
	linked.followLast = true
	return checkPair(changeHardLink, linked, namedCall(name, mustBeNew))
}

// CheckLinkAt guards the new name of an os.Root's hard link. Its source is opened for writing.
func CheckLinkAt(root uintptr, name string) error {
	if !enforcing {
		return nil
	}
	path, err := pathFrom(root, name)
	if err != nil {
		return err
	}
	return fileCall{path: path, need: mustBeNew}.check(changeCreate)
}

// CheckRemove guards DeleteFile, or RemoveDirectory if folder is true.
func CheckRemove(name *uint16, folder bool) error {
	return namedCall(name, removalNeed(folder)).check(changeRemove)
}

// CheckRename guards both ends of a rename. Without a new name it is a removal at the next boot.
func CheckRename(source, name *uint16) error {
	if name == nil {
		return namedCall(source, mustExist).check(changeRemove)
	}
	return checkPair(changeRename, namedCall(source, mustExist), namedCall(name, mayCreate))
}

// CheckRenameAt is CheckRename for an os.Root.
func CheckRenameAt(sourceRoot uintptr, sourceName string, root uintptr, name string) error {
	if !enforcing {
		return nil
	}
	source, err := pathFrom(sourceRoot, sourceName)
	if err != nil {
		return err
	}
	path, err := pathFrom(root, name)
	if err != nil {
		return err
	}
	return checkPair(changeRename, fileCall{path: source}, fileCall{path: path, need: mayCreate})
}

// CheckNewName guards the calls that change a file through its handle, if the change renames or
// links. A native call takes a bare name as one beside the file.
func CheckNewName(handle uintptr, change unsafe.Pointer, renames, links, isNative bool) error {
	if !enforcing || !renames && !links || change == nil {
		return nil
	}
	// A FILE_RENAME_INFO, which FILE_LINK_INFORMATION matches.
	info := (*struct {
		_     uint32
		root  uintptr
		bytes uint32
		first uint16
	})(change)
	name := syscall.UTF16ToString(unsafe.Slice(&info.first, info.bytes/2))
	source, errno := handlePath(syscall.Handle(handle))
	if errno != 0 {
		return errno
	}
	if info.root == 0 && (hasPrefix(name, ":") || isNative && !hasPrefix(name, `\`)) {
		name = toVerbatimPath(parentPath(source)) + `\` + name
	}
	path, err := portablePath(name), error(nil)
	if info.root != 0 {
		if path, err = pathFrom(info.root, name); err != nil {
			return err
		}
	}
	kind := changeRename
	if links {
		kind = changeHardLink
	}
	// Either can be told to replace what is there.
	return checkPair(kind, fileCall{path: source}, fileCall{path: path, need: mayCreate})
}

// CheckSecurityChange guards a change of owner or access list, on a file or on any other object.
func CheckSecurityChange(name *uint16, objectType uint32) error {
	const fileObject = 1
	if objectType == fileObject {
		return CheckChange(name)
	}
	return CheckSystemChange("SetNamedSecurityInfo " + wideString(name))
}

// CheckRemoveAllAt is CheckRemoveAll for an os.Root.
func CheckRemoveAllAt(root uintptr, name string, remove func() error) error {
	path, err := pathFrom(root, name)
	if err != nil {
		// The root is closed, and RemoveAll has its own error for that.
		return remove()
	}
	return checkedRemoval(currentFolder, path, remove)
}
