//go:build unix

package runtime

// Unix spells paths and variables' names as the checks do. spelling_windows.go has the other case.

func portablePath(path string) string { return path }

func isAbsoluteAsWritten(path string) bool { return isAbsolute(path) }

func systemPath(path string) string { return path }

func variableKey(name string) string { return name }
