package runtime

import (
	"syscall"
	"unsafe"
)

// unlinkFiles removes the files of a tree that has been judged and kept, and leaves RemoveAll the
// folders and all that fails. Its own steps would each ask the kernel for their folder's path.
func unlinkFiles(top string) {
	// RemoveAll gives up if it cannot open the folder above.
	if above, errno := openFolder(currentFolder, parentPath(top)); errno == 0 {
		_, name := cutLast(top, '/')
		unlinkBeneath(above, name, top)
		closeFolder(above)
	}
}

func unlinkBeneath(above folderHandle, name, path string) {
	folder, errno := openFolder(above, name)
	if errno != 0 {
		return
	}
	defer closeFolder(folder)
	entries, _ := listFolder(folder)
	for _, entry := range entries {
		var buffer [256]byte
		if inner := joinPath(path, entry.name); entry.mayBeFolder {
			unlinkBeneath(folder, entry.name, inner)
		} else if livePathRules().judge(inner, accessWrite).allows() {
			syscall.Syscall(syscall.SYS_UNLINKAT, uintptr(folder), uintptr(unsafe.Pointer(terminated(buffer[:], entry.name))), 0)
		}
	}
}
