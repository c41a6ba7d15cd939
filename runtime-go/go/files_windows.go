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
	// GENERIC_WRITE, GENERIC_ALL, MAXIMUM_ALLOWED, WRITE_OWNER, WRITE_DAC, DELETE, FILE_WRITE_ATTRIBUTES,
	// FILE_DELETE_CHILD, FILE_WRITE_EA, FILE_APPEND_DATA and FILE_WRITE_DATA.
	writingRights = 0x40000000 | 0x10000000 | 0x2000000 | 0x80000 | 0x40000 | 0x10000 | 0x100 | 0x40 | 0x10 | 0x4 | 0x2
)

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

// CheckCreateFile guards CreateFile. An open with no right to the contents is a stat.
func CheckCreateFile(name *uint16, rights, disposition, flags uint32) error {
	const deleteOnClose = 0x04000000
	writes := rights&writingRights != 0 || disposition != syscall.OPEN_EXISTING || flags&deleteOnClose != 0
	if !enforcing || !writes && rights&readingRights == 0 {
		return nil
	}
	call := fileCall{path: namedPath(name), followLast: flags&syscall.FILE_FLAG_OPEN_REPARSE_POINT == 0, opens: true}
	if writes {
		call.access = accessWrite
	}
	switch disposition {
	case syscall.CREATE_NEW:
		call.need = mustBeNew
	case syscall.CREATE_ALWAYS, syscall.OPEN_ALWAYS:
		call.need = mayCreate
	}
	return call.check()
}

// CheckNativeOpen guards NtCreateFile and NtOpenFile, on which os.Root and RemoveAll stand.
func CheckNativeOpen(root uintptr, name []uint16, attributes, rights, disposition, options uint32) error {
	const open, create, overwrite = 1, 2, 4
	const folderOnly, deleteOnClose, openLink, refuseLinks = 0x1, 0x1000, 0x200000, 0x1000
	writes := rights&writingRights != 0 || disposition != open || options&deleteOnClose != 0
	if !enforcing || !writes && rights&readingRights == 0 {
		return nil
	}
	path, err := pathFrom(root, syscall.UTF16ToString(name))
	if err != nil {
		return err
	}
	call := fileCall{path: path, followLast: options&openLink == 0 && attributes&refuseLinks == 0, opens: true}
	switch {
	case writes && options&folderOnly != 0 && disposition != open:
		call.access = accessCreateFolder
	case writes:
		call.access = accessWrite
	// These open for reading, and read no contents.
	case !call.allowedAsWritten() && calledWithin("os.rootStat", "os.readReparseLinkAt"):
		return nil
	}
	if disposition == create {
		call.need = mustBeNew
	} else if disposition != open && disposition != overwrite {
		call.need = mayCreate
	}
	return call.check()
}

// CheckReopen guards ReOpenFile, which can give a handle more rights.
func CheckReopen(handle uintptr, rights uint32) error {
	if !enforcing || rights&(readingRights|writingRights) == 0 {
		return nil
	}
	path, errno := handlePath(syscall.Handle(handle))
	if errno != 0 {
		return errno
	}
	call := fileCall{path: path}
	if rights&writingRights != 0 {
		call.access = accessWrite
	}
	return call.check()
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
	call := fileCall{path: parentPath(path), followLast: true}
	return call.check()
}

func checkNamed(name *uint16, access accessKind, need presenceNeed) error {
	if !enforcing {
		return nil
	}
	call := fileCall{path: namedPath(name), access: access, need: need}
	return call.check()
}

// CheckMkdir guards making a folder.
func CheckMkdir(name *uint16) error { return checkNamed(name, accessCreateFolder, mustBeNew) }

// CheckCreate guards making a link: a write to that name alone.
func CheckCreate(name *uint16) error { return checkNamed(name, accessWrite, mustBeNew) }

// CheckChange guards a change to attributes. Those of a link are its own.
func CheckChange(name *uint16) error { return checkNamed(name, accessWrite, mustExist) }

// CheckLink guards a hard link, through which its source can be changed.
func CheckLink(source, name *uint16) error {
	if !enforcing {
		return nil
	}
	call := fileCall{path: namedPath(source), access: accessWrite, followLast: true}
	if err := call.check(); err != nil {
		return err
	}
	return CheckCreate(name)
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
	call := fileCall{path: path, access: accessWrite, need: mustBeNew}
	return call.check()
}

// CheckRemove guards DeleteFile, or RemoveDirectory if folder is true.
func CheckRemove(name *uint16, folder bool) error {
	const errorNotAFolder = syscall.Errno(267)
	if !enforcing {
		return nil
	}
	call := fileCall{path: namedPath(name), access: accessWrite}
	// os.Remove tries both calls. The one that cannot work is not worth a denial or a question.
	if isFolder, exists := hasAttribute(call.path, syscall.FILE_ATTRIBUTE_DIRECTORY); exists && isFolder && !folder {
		return syscall.ERROR_ACCESS_DENIED
	} else if exists && !isFolder && folder {
		return errorNotAFolder
	}
	return call.check()
}

// CheckRename guards both ends of a rename. Without a new name it is a removal at the next boot.
func CheckRename(source, name *uint16) error {
	if !enforcing || name == nil {
		return CheckChange(source)
	}
	return checkRenamed(namedPath(source), namedPath(name))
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
	return checkRenamed(source, path)
}

// CheckNewName guards the calls that change a file through its handle, if the change renames or
// links. A native call takes a bare name as one beside the file.
func CheckNewName(handle uintptr, change unsafe.Pointer, renames, isNative bool) error {
	if !enforcing || !renames || change == nil {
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
	switch {
	case errno != 0:
		return errno
	case info.root != 0:
		return CheckRenameAt(handle, "", info.root, name)
	case hasPrefix(name, ":") || isNative && !hasPrefix(name, `\`):
		name = toVerbatimPath(parentPath(source)) + `\` + name
	}
	return checkRenamed(source, portablePath(name))
}

// CheckSecurityChange guards a change of owner or access list, on a file or on any other object.
func CheckSecurityChange(name *uint16, objectType uint32) error {
	const fileObject = 1
	if objectType == fileObject {
		return CheckChange(name)
	}
	return CheckSystemChange("SetNamedSecurityInfo " + wideString(name))
}

func checkRenamed(source, path string) error {
	return checkMove(fileCall{path: source, access: accessWrite}, fileCall{path: path, access: accessWrite, need: mayCreate})
}

// CheckRemoveAll runs remove if the whole tree may go.
func CheckRemoveAll(path string, remove func() error) error {
	return checkedRemoval(currentFolder, portablePath(path), remove)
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
