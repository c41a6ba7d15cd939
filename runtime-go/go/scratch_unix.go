//go:build unix

package runtime

import "syscall"

func homeFolder() string {
	home, _ := syscall.Getenv("HOME")
	return home
}

func localAppDataFolder() string { return "" }

func tempFolder() string {
	if temp, _ := syscall.Getenv("TMPDIR"); temp != "" {
		return temp
	}
	return "/tmp"
}

func scratchParent(temp string) string {
	return joinPath(temp, "gofence-"+formatNumber(syscall.Geteuid(), 10))
}

func newRunName() string {
	var now syscall.Timeval
	syscall.Gettimeofday(&now)
	return formatNumber(syscall.Getpid(), 16) + "-" + formatNumber(int(now.Nano()/1000), 16)
}

func nameScratch(folder string) { syscall.Setenv("TMPDIR", folder) }

func namesScratch(variable string) bool { return variable == "TMPDIR" }

// makeScratchFolders gives advice if it fails.
func makeScratchFolders(parent, scratch string) (advice string) {
	if makePrivateFolder(parent) && makePrivateFolder(scratch) {
		return ""
	}
	return "set TMPDIR to a writable folder, or remove " + parent + " if another user owns it"
}

// makePrivateFolder refuses a link or another user's folder, which anyone can plant in /tmp.
func makePrivateFolder(path string) bool {
	rawMkdir(path, 0o700)
	var status syscall.Stat_t
	return syscall.Lstat(path, &status) == nil && status.Mode&syscall.S_IFMT == syscall.S_IFDIR &&
		int(status.Uid) == syscall.Geteuid() && status.Mode&0o022 == 0
}
