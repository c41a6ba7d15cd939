package runtime

import (
	"syscall"
	"unsafe"
)

// What the file checks ask of Windows. Nothing here is refused by a hook: it opens with no access,
// or calls kernel32 itself.

// folderHandle is a folder's portable path.
type folderHandle = string

const (
	currentFolder folderHandle = ""

	errnoMissing = syscall.ERROR_FILE_NOT_FOUND
	// errnoNotLink is ERROR_NOT_A_REPARSE_POINT.
	errnoNotLink  = syscall.Errno(4390)
	errnoIsFolder = syscall.ERROR_ACCESS_DENIED
	// errnoNotFolder is ERROR_DIRECTORY.
	errnoNotFolder = syscall.Errno(267)
)

var (
	kernelLibrary       = syscall.NewLazyDLL("kernel32.dll")
	callCreateDirectory = kernelLibrary.NewProc("CreateDirectoryW")
	callFinalPath       = kernelLibrary.NewProc("GetFinalPathNameByHandleW")
	callFindFirstFile   = kernelLibrary.NewProc("FindFirstFileW")
	callGetProcessID    = kernelLibrary.NewProc("GetProcessId")
	callResumeThread    = kernelLibrary.NewProc("ResumeThread")
)

func foldCase(name string) string { return foldCaseAlone(name) }

// verbatimName gives nil, which every call refuses, for a path with a NUL inside.
func verbatimName(path string) *uint16 {
	name, _ := syscall.UTF16PtrFromString(toVerbatimPath(path))
	return name
}

// wideString reads up to a NUL.
func wideString(first *uint16) string { return syscall.UTF16ToString(wideCharacters(first)) }

func wideCharacters(first *uint16) []uint16 {
	length := 0
	for first != nil && *(*uint16)(unsafe.Add(unsafe.Pointer(first), 2*length)) != 0 {
		length++
	}
	return unsafe.Slice(first, length)
}

// askForPath serves the calls that give the size that they need when the buffer is too small.
func askForPath(ask func(buffer *uint16, size uint32) (uint32, error)) (string, syscall.Errno) {
	for size := uint32(syscall.MAX_PATH); ; {
		buffer := make([]uint16, size)
		length, err := ask(&buffer[0], size)
		if length == 0 {
			return "", windowsErrno(err)
		}
		if length < size {
			return fromWindowsPath(syscall.UTF16ToString(buffer[:length])), 0
		}
		size = length + 1
	}
}

// windowsErrno takes the error of a call that failed.
func windowsErrno(err error) syscall.Errno {
	if errno, _ := err.(syscall.Errno); errno != 0 {
		return errno
	}
	return syscall.EINVAL
}

// handlePath gives where a handle really is: through links, junctions, mapped drives and 8.3 names.
func handlePath(handle syscall.Handle) (string, syscall.Errno) {
	const volumeByGUID = 1
	ask := func(flags uintptr) (string, syscall.Errno) {
		return askForPath(func(buffer *uint16, size uint32) (uint32, error) {
			length, _, err := callFinalPath.Call(uintptr(handle), uintptr(unsafe.Pointer(buffer)), uintptr(size), flags)
			return uint32(length), err
		})
	}
	path, errno := ask(0)
	if errno != 0 {
		// The volume may have no drive letter.
		path, errno = ask(volumeByGUID)
	}
	return path, errno
}

func openToAsk(path string, flags uint32) (syscall.Handle, error) {
	const shareAll = syscall.FILE_SHARE_READ | syscall.FILE_SHARE_WRITE | syscall.FILE_SHARE_DELETE
	return syscall.CreateFile(verbatimName(path), 0, shareAll, nil, syscall.OPEN_EXISTING, flags|syscall.FILE_FLAG_BACKUP_SEMANTICS, 0)
}

func finalPath(path string, flags uint32) (string, syscall.Errno) {
	handle, err := openToAsk(path, flags)
	if err != nil {
		return "", windowsErrno(err)
	}
	defer syscall.CloseHandle(handle)
	return handlePath(handle)
}

// readLink takes for a link every name that the system spells otherwise, so that one walk resolves
// all of Windows' aliases.
func readLink(path string) (string, syscall.Errno) {
	// Merely opening a device or a pipe can disturb it.
	if !isOnVolume(path) {
		return "", errnoNotLink
	}
	final, errno := finalPath(path, 0)
	switch {
	case errno == 0 && final != path:
		return final, 0
	case errno == 0:
		return "", errnoNotLink
	}
	if target, isLink := linkTarget(path); isLink {
		return target, 0
	}
	if errno == errnoMissing || errno == syscall.ERROR_PATH_NOT_FOUND {
		return "", errnoMissing
	}
	return "", errnoNotLink
}

// linkTarget reads a symlink or a junction, which may lead nowhere.
func linkTarget(path string) (target string, isLink bool) {
	const tagJunction, flagRelative = 0xa0000003, 1
	handle, err := openToAsk(path, syscall.FILE_FLAG_OPEN_REPARSE_POINT)
	if err != nil {
		return "", false
	}
	defer syscall.CloseHandle(handle)
	// A REPARSE_DATA_BUFFER. A symlink's names follow two words of flags.
	data := new(struct {
		tag                       uint32
		_, _, nameAt, bytes, _, _ uint16
		words                     [syscall.MAXIMUM_REPARSE_DATA_BUFFER_SIZE / 2]uint16
	})
	var size uint32
	err = syscall.DeviceIoControl(handle, syscall.FSCTL_GET_REPARSE_POINT, nil, 0,
		(*byte)(unsafe.Pointer(data)), syscall.MAXIMUM_REPARSE_DATA_BUFFER_SIZE, &size, nil)
	if err != nil || data.tag != tagJunction && data.tag != syscall.IO_REPARSE_TAG_SYMLINK {
		return "", false
	}
	names, isRelative := data.words[:], false
	if data.tag != tagJunction {
		names, isRelative = names[2:], names[0]&flagRelative != 0
	}
	target = syscall.UTF16ToString(names[data.nameAt/2:][:data.bytes/2])
	if isRelative && hasPrefix(target, `\`) {
		volume, _ := splitVolume(replaceByte(toWindowsPath(path), '\\', '/'), false)
		target = toVerbatimPath(volume) + target
	} else if isRelative {
		target = toVerbatimPath(parentPath(path)) + `\` + target
	}
	return fromWindowsPath(target), true
}

// passesNoLink is a cheap proof that path leads where it says. False proves nothing.
func passesNoLink(_ folderHandle, path string, followLast bool) bool {
	if !followLast {
		path = parentPath(path)
	}
	if !isOnVolume(path) {
		return false
	}
	final, _ := finalPath(path, 0)
	return final == path
}

// The hooks make every path absolute, so this is never needed.
func appendFolderPath([]byte, folderHandle) ([]byte, bool) { return nil, false }

func folderPath(folder folderHandle) (string, syscall.Errno) {
	if folder == currentFolder {
		return portablePath("."), 0
	}
	return folder, 0
}

func hasAttribute(path string, attribute uint32) bool {
	attributes, err := syscall.GetFileAttributes(verbatimName(path))
	return err == nil && attributes&attribute != 0
}

// isFolderAt is also true of a link to a folder, which is removed as a folder is.
func isFolderAt(from folderHandle, path string) bool {
	return hasAttribute(joinPath(from, path), syscall.FILE_ATTRIBUTE_DIRECTORY)
}

// openFolder follows no link at the end of path.
func openFolder(folder folderHandle, path string) (folderHandle, syscall.Errno) {
	if !isFolderAt(folder, path) {
		return "", syscall.ENOTDIR
	}
	// Folders that a cloud service keeps are reparse points too, and are no links.
	if path = joinPath(folder, path); hasAttribute(path, syscall.FILE_ATTRIBUTE_REPARSE_POINT) {
		if _, isLink := linkTarget(path); isLink {
			return "", syscall.ELOOP
		}
	}
	return path, 0
}

func closeFolder(folderHandle) {}

func listFolder(folder folderHandle) (entries []folderEntry, errno syscall.Errno) {
	// Go's structure is two characters shorter than the system's.
	var found struct {
		syscall.Win32finddata
		_ [2]uint16
	}
	search, _, err := callFindFirstFile.Call(uintptr(unsafe.Pointer(verbatimName(folder+"/*"))), uintptr(unsafe.Pointer(&found)))
	if syscall.Handle(search) == syscall.InvalidHandle && err == syscall.ERROR_ACCESS_DENIED {
		return nil, syscall.EACCES
	} else if syscall.Handle(search) == syscall.InvalidHandle {
		return nil, windowsErrno(err)
	}
	defer syscall.FindClose(syscall.Handle(search))
	for err = nil; err == nil; err = syscall.FindNextFile(syscall.Handle(search), &found.Win32finddata) {
		if name := syscall.UTF16ToString(found.FileName[:]); name != "." && name != ".." {
			entries = append(entries, folderEntry{name, found.FileAttributes&syscall.FILE_ATTRIBUTE_DIRECTORY != 0})
		}
	}
	if err != syscall.ERROR_NO_MORE_FILES {
		return nil, windowsErrno(err)
	}
	return entries, 0
}

// The environment has no other copy than the one that Unsetenv changes.
func eraseFromInitialEnvironment(map[string]*listEntry) {}
