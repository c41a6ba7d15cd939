package runtime

import (
	"syscall"
	"unsafe"
)

func homeFolder() string {
	home, _ := syscall.Getenv("USERPROFILE")
	return portablePath(home)
}

func localAppDataFolder() string { return folderInVariable("LOCALAPPDATA") }

func tempFolder() string {
	temp, _ := askForPath(func(buffer *uint16, size uint32) (uint32, error) { return syscall.GetTempPath(size, buffer) })
	return temp
}

// The temp folder is already the user's own, so the name needs no user's number.
func scratchParent(temp string) string { return joinPath(temp, "gofence") }

func newRunName() string {
	var now syscall.Filetime
	syscall.GetSystemTimeAsFileTime(&now)
	return formatNumber(syscall.Getpid(), 16) + "-" + formatNumber(int(now.LowDateTime), 16)
}

// Windows reads the first two, and tools that come from Unix read the third.
var scratchVariables = [...]string{"TMP", "TEMP", "TMPDIR"}

func nameScratch(folder string) {
	for _, name := range scratchVariables {
		syscall.Setenv(name, systemPath(folder))
	}
}

func namesScratch(variable string) bool {
	for _, name := range scratchVariables {
		if len(variable) == len(name) && upperASCII(variable) == name {
			return true
		}
	}
	return false
}

// makeScratchFolders gives advice if it fails.
func makeScratchFolders(parent, scratch string) (advice string) {
	for _, folder := range [...]string{parent, scratch} {
		callCreateDirectory.Call(uintptr(unsafe.Pointer(verbatimName(folder))), 0)
	}
	if _, errno := openFolder(currentFolder, scratch); errno != 0 {
		return "set TMP to a writable folder"
	}
	return ""
}
