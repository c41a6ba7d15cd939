//go:build !linux

package runtime

// unlinkFiles is a shortcut that only Linux has.
func unlinkFiles(string) {}
