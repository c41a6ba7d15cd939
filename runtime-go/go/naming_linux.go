package runtime

import (
	"sync"
	"syscall"
)

// The kernel names no open file that lies deeper than PATH_MAX, so its path is looked for.
// It is the twin of policy-core/src/paths/deep/naming.rs.

type fileIdentity struct{ device, inode uint64 }

// A pathHint is a long path of late, which is believed only if it still leads to the file in question.
type pathHint struct {
	path string
	// identity is known for a folder that had to be looked for.
	identity fileIdentity
}

const mostHints = 256

var pathHints struct {
	sync.Mutex
	newestLast []pathHint
}

func rememberPath(hint pathHint) {
	pathHints.Lock()
	defer pathHints.Unlock()
	kept := pathHints.newestLast[:0]
	for _, old := range pathHints.newestLast[max(0, len(pathHints.newestLast)+1-mostHints):] {
		if old != hint {
			kept = append(kept, old)
		}
	}
	pathHints.newestLast = append(kept, hint)
}

// noteOpened is for a real path that is about to be opened: a file has no ".." to be found by.
func noteOpened(path string) {
	if len(path) >= longestPath {
		rememberPath(pathHint{path: cloned(path)})
	}
}

func recallPath(notedAs, wanted fileIdentity) (string, bool) {
	pathHints.Lock()
	defer pathHints.Unlock()
	for i := len(pathHints.newestLast) - 1; i >= 0; i-- {
		if hint := pathHints.newestLast[i]; hint.identity == notedAs && isRealPathOf(hint.path, wanted) {
			return hint.path, true
		}
	}
	return "", false
}

func isRealPathOf(path string, wanted fileIdentity) bool {
	open := func(from folderHandle, step string, flags int) (int, syscall.Errno) {
		return openWithoutLinks(from, step, flags|syscall.O_CLOEXEC, 0)
	}
	folder, rest, errno := approach(path, open)
	if errno != 0 {
		return false
	}
	defer closeFolder(folder)
	file, _ := open(folder, rest, openPathOnly|syscall.O_NOFOLLOW)
	return closesAs(file, wanted)
}

// closesAs closes a descriptor, and tells whether it was of that file.
func closesAs(file int, wanted fileIdentity) bool {
	defer closeFolder(file)
	identity, errno := identityOf(file)
	return errno == 0 && identity == wanted
}

func identityOf(file int) (fileIdentity, syscall.Errno) {
	var status syscall.Stat_t
	errno, _ := syscall.Fstat(file, &status).(syscall.Errno)
	return fileIdentity{uint64(status.Dev), status.Ino}, errno
}

// longTarget gives where a link in /proc leads.
func longTarget(link string) (string, syscall.Errno) {
	file, errno := rawOpen(currentFolder, link, openPathOnly)
	if errno != 0 {
		return "", syscall.ENAMETOOLONG
	}
	defer syscall.Close(file)
	if path, errno := deepFolderPath(file); errno == 0 {
		return path, 0
	}
	if identity, errno := identityOf(file); errno == 0 {
		if path, found := recallPath(fileIdentity{}, identity); found {
			return path, 0
		}
	}
	return "", syscall.ENAMETOOLONG
}

// deepFolderPath climbs to a folder whose path is known, and looks each one up in its parent.
func deepFolderPath(folder folderHandle) (string, syscall.Errno) {
	here, errno := rawOpen(folder, ".", openPathOnly)
	defer func() { closeFolder(here) }()
	// Each has its name for a path.
	var climbed []pathHint
	for buffer := make([]byte, 0, longestPath); errno == 0; {
		var step pathHint
		if step.identity, errno = identityOf(here); errno != 0 {
			break
		}
		if path, found := recallPath(step.identity, step.identity); found {
			return pathDown(path, climbed), 0
		}
		if path, found := appendFolderPath(buffer, here); found {
			return pathDown(cloned(viewOf(path)), climbed), 0
		}
		below := here
		here, errno = openFolder(below, "..")
		syscall.Close(below)
		if errno != 0 {
			break
		}
		if above, _ := identityOf(here); above == step.identity {
			return pathDown("/", climbed), 0
		}
		step.path, errno = nameOfFolder(here, step.identity)
		climbed = append(climbed, step)
	}
	return "", errno
}

func pathDown(path string, climbed []pathHint) string {
	for height := len(climbed) - 1; height >= 0; height-- {
		if path = joinPath(path, climbed[height].path); height < mostHints/2 {
			rememberPath(pathHint{path, climbed[height].identity})
		}
	}
	return path
}

func nameOfFolder(parent folderHandle, wanted fileIdentity) (string, syscall.Errno) {
	entries, errno := listFolder(parent)
	for _, entry := range entries {
		if entry.mayBeFolder {
			if child, _ := rawOpen(parent, entry.name, openPathOnly|syscall.O_NOFOLLOW); closesAs(child, wanted) {
				return entry.name, 0
			}
		}
	}
	return "", max(errno, errnoMissing)
}
