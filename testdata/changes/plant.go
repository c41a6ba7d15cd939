package main

import (
	"io/fs"
	"os"
	"slices"
	"syscall"
)

// plant fills the current folder. Whatever fails is left out.
func plant() {
	for range 30 {
		_, folders := listed(".")
		path := pick(folders) + "/" + pick(names)
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		switch random.Intn(12) {
		case 0, 1, 2, 3:
			os.Mkdir(path, 0o755)
		case 4:
			os.Symlink(linkTarget(), path)
		case 5, 6:
			os.Link(existing(), path)
		case 7:
			syscall.Mkfifo(path, 0o640)
		default:
			os.WriteFile(path, content(size()), 0o644)
		}
	}
	paths, _ := listed(".")
	slices.Reverse(paths)
	for _, path := range append(paths, ".") {
		setOwnTime(path, past())
		info, err := os.Lstat(path)
		if err != nil || info.Mode()&fs.ModeSymlink != 0 || path == "." {
			continue
		}
		if random.Intn(4) == 0 {
			syscall.Setxattr(path, "user.a", content(5), 0)
		}
		if random.Intn(4) == 0 {
			os.Chmod(path, mode())
		}
	}
}
