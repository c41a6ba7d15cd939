package main

import (
	"io/fs"
	"os"
	"strings"
	"time"
)

// Few names, so that changes collide.
var names = []string{"a", "b", "c", "line\nbreak", "caf\xe9"}

// temp stands for the temp folder, whose path differs from run to run.
const temp = "$TMPDIR"

func resolve(path string) string {
	return strings.Replace(path, temp, os.TempDir(), 1)
}

// listed gives what is beneath a folder, from the top down, except for most of a burst.
func listed(folder string) (paths, folders []string) {
	folders = []string{folder}
	entries, _ := os.ReadDir(resolve(folder))
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, "burst") || strings.HasPrefix(name, "gofence") {
			continue
		}
		path := folder + "/" + entry.Name()
		paths = append(paths, path)
		if entry.IsDir() {
			inner, innerFolders := listed(path)
			paths, folders = append(paths, inner...), append(folders, innerFolders...)
		}
	}
	return paths, folders
}

// existing is most often there.
func existing() string {
	paths, _ := listed(".")
	if len(paths) == 0 || random.Intn(8) == 0 {
		return anywhere()
	}
	return pick(paths)
}

// anywhere is a name in a folder, or now and then beneath a link or a file.
func anywhere() string {
	paths, folders := listed(".")
	if len(paths) > 0 && random.Intn(8) == 0 {
		return pick(paths) + "/" + pick(names)
	}
	return pick(folders) + "/" + pick(names)
}

func inTemp() string {
	return temp + "/" + pick(names[:2])
}

func linkTarget() string {
	if random.Intn(3) == 0 {
		return pick(names) + "/" + pick(names)
	}
	return pick(names)
}

// size is on either side of the limit up to which undo always copies.
func size() int {
	return pick([]int{0, 1, 7, 7, 300, 5000, 70_000, 300_000})
}

func content(size int) []byte {
	bytes := make([]byte, size)
	random.Read(bytes)
	return bytes
}

func mode() fs.FileMode {
	if *closing && random.Intn(2) == 0 {
		return pick([]fs.FileMode{0, 0o100, 0o200, 0o300, 0o400, 0o500, 0o555, 0o600})
	}
	return pick([]fs.FileMode{0o700, 0o755, 0o741, 0o777, 0o750 | fs.ModeSetgid, 0o711 | fs.ModeSticky})
}

func past() time.Time {
	return time.Unix(random.Int63n(1_500_000_000), random.Int63n(1_000_000_000))
}
