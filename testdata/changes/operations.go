package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// An operation says what it tried, and how that went.
type operation func() (string, error)

var operations = []operation{
	opening("create", anywhere, os.O_WRONLY|os.O_CREATE|os.O_EXCL),
	opening("overwrite", anywhere, os.O_WRONLY|os.O_CREATE|os.O_TRUNC),
	opening("overwrite", existing, os.O_WRONLY|os.O_TRUNC),
	opening("open", existing, os.O_RDWR),
	opening("open", existing, os.O_RDONLY),
	opening("append", existing, os.O_WRONLY|os.O_APPEND|os.O_CREATE),
	opening("append", existing, os.O_RDWR|os.O_APPEND),
	opening("overwrite", inTemp, os.O_RDWR|os.O_CREATE),
	useHeld, useHeld, useHeld, burst, swap, intoNewFolder,
	on("truncate", existing, func(path string) error { return os.Truncate(path, int64(size())) }),
	on("unlink", existing, syscall.Unlink),
	on("remove", existing, os.Remove),
	on("rmdir", existing, syscall.Rmdir),
	on("remove all", existing, removeAll),
	on("remove all", inTemp, os.RemoveAll),
	on("mkdir", anywhere, makeFolder),
	on("mkdir", inTemp, makeFolder),
	on("symlink", anywhere, func(path string) error { return os.Symlink(linkTarget(), path) }),
	on("chmod", existing, func(path string) error { return os.Chmod(path, mode()) }),
	on("utimes", existing, func(path string) error { return os.Chtimes(path, past(), past()) }),
	on("lutimes", existing, func(path string) error { return setOwnTime(path, past()) }),
	on("setxattr", existing, func(path string) error { return syscall.Setxattr(path, attribute(), content(4), 0) }),
	on("removexattr", existing, func(path string) error { return syscall.Removexattr(path, attribute()) }),
	between("rename", existing, anywhere, syscall.Rename),
	between("rename", existing, anywhere, os.Rename),
	between("rename", existing, existing, syscall.Rename),
	between("rename", existing, inTemp, syscall.Rename),
	between("rename", inTemp, anywhere, syscall.Rename),
	between("exchange", existing, existing, exchange),
	between("exchange", existing, inTemp, exchange),
	between("link", existing, anywhere, os.Link),
	between("link", existing, inTemp, os.Link),
	between("link", inTemp, anywhere, os.Link),
}

func on(verb string, choose func() string, do func(string) error) operation {
	return func() (string, error) {
		path := choose()
		return fmt.Sprintf("%s %q", verb, path), do(resolve(path))
	}
}

func between(verb string, source, target func() string, do func(_, _ string) error) operation {
	return func() (string, error) {
		from, to := source(), target()
		return fmt.Sprintf("%s %q %q", verb, from, to), do(resolve(from), resolve(to))
	}
}

func makeFolder(path string) error { return os.Mkdir(path, 0o755) }

// removeAll keeps os.RemoveAll from opening a pipe as the folder above, where it would wait for ever.
func removeAll(path string) error {
	if info, err := os.Stat(filepath.Dir(path)); err == nil && !info.IsDir() {
		return syscall.ENOTDIR
	}
	return os.RemoveAll(path)
}

func attribute() string { return "user." + pick(names[:2]) }

func swap() (string, error) {
	one, other, third := existing(), existing(), anywhere()
	return fmt.Sprintf("swap %q %q through %q", one, other, third),
		cmp.Or(syscall.Rename(one, third), syscall.Rename(other, one), syscall.Rename(third, other))
}

func intoNewFolder() (string, error) {
	from, folder := existing(), anywhere()
	to := folder + "/" + pick(names)
	return fmt.Sprintf("mkdir and rename %q %q", from, to), cmp.Or(makeFolder(folder), syscall.Rename(from, to))
}

// burst makes more files in a new folder than the runtime tells undo of.
func burst() (string, error) {
	if !*bursts || random.Intn(2) == 0 {
		return swap()
	}
	folder := anywhere()
	err := makeFolder(folder)
	for number := 0; number < 110 && err == nil; number++ {
		err = os.WriteFile(fmt.Sprint(folder, "/burst", number), content(3), 0o644)
	}
	if err == nil {
		err = cmp.Or(os.WriteFile(folder+"/a", content(3), 0o644), makeFolder(folder+"/b"))
	}
	return fmt.Sprintf("burst %q", folder), err
}
