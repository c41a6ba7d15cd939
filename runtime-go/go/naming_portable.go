//go:build !linux

package runtime

// Only on Linux are paths followed past the system's limit.
func noteOpened(string) {}

func isFolderPath(path string) bool { return isFolderAt(currentFolder, path) }

// realStart is the root, since the system's name for a folder may pass what is a link to the rules.
func realStart(string) string { return "/" }
