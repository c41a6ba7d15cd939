//go:build unix

package runtime

import (
	"syscall"
	"unsafe"
)

// What Linux and macOS answer alike to the file checks.

// folderHandle is a descriptor that relative paths start from.
type folderHandle = int

const (
	errnoMissing   = syscall.ENOENT
	errnoNotLink   = syscall.EINVAL
	errnoIsFolder  = syscall.EISDIR
	errnoNotFolder = syscall.ENOTDIR
)

// isFolderAt follows no link at the end of path.
func isFolderAt(from folderHandle, path string) bool {
	folder, errno := openFolder(from, path)
	if errno == 0 {
		closeFolder(folder)
	}
	// The system says "not a folder" before it looks at the right to list one.
	return errno == 0 || errno == syscall.EACCES
}

// appendEntries reads a listing's records, in which only the places of the type and the name differ.
func appendEntries(entries []folderEntry, records []byte, typeAt, nameAt int) []folderEntry {
	const sizeAt = 16
	for len(records) > 0 {
		size := *(*uint16)(unsafe.Pointer(&records[sizeAt]))
		if name, _ := cut(string(records[nameAt:size]), 0); name != "." && name != ".." {
			entries = append(entries, folderEntry{name, records[typeAt] == syscall.DT_DIR || records[typeAt] == syscall.DT_UNKNOWN})
		}
		records = records[size:]
	}
	return entries
}
