//go:build linux

// Command deep works on a tree that is deeper than PATH_MAX: deep STEP TOP [NAME].
// The tree is a chain of folders in TOP.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

const levels = 45

var link = strings.Repeat("d", 200)

func main() {
	steps := map[string]func(top, name string) error{
		"make": makeChain, "read": read, "write": write, "chmod": chmodHandle, "everyday": everyday,
		"walk": walk, "openat": openat, "root-remove": removeInRoot,
		"remove-all": func(top, _ string) error { return os.RemoveAll(top) },
		"rename":     os.Rename,
	}
	if err := steps[os.Args[1]](os.Args[2], append(os.Args, "")[3]); err != nil {
		fmt.Println("failed:", strings.ReplaceAll(err.Error(), link+"/", ""))
		os.Exit(1)
	}
}

func descend(top string, makes bool) error {
	for name, level := top, 0; level <= levels; name, level = link, level+1 {
		if makes {
			if err := os.Mkdir(name, 0o755); err != nil {
				return err
			}
		}
		if err := os.Chdir(name); err != nil {
			return err
		}
	}
	return nil
}

func atBottom(top string, work func() error) error {
	if err := descend(top, false); err != nil {
		return err
	}
	return work()
}

func makeChain(top, name string) error {
	if err := descend(top, true); err != nil {
		return err
	}
	return os.WriteFile(name, []byte("made\n"), 0o644)
}

func read(top, name string) error {
	return atBottom(top, func() error {
		text, err := os.ReadFile(name)
		fmt.Print(string(text))
		return err
	})
}

func write(top, name string) error {
	return atBottom(top, func() error { return os.WriteFile(name, []byte("written\n"), 0o644) })
}

func chmodHandle(top, name string) error {
	return atBottom(top, func() error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		return errors.Join(file.Chmod(0o700), file.Close())
	})
}

func everyday(top, name string) error {
	return atBottom(top, func() error {
		return errors.Join(
			os.MkdirAll("a/b", 0o755),
			os.Link(name, "a/b/hard"),
			os.Symlink("hard", "a/b/soft"),
			os.Chmod("a/b/soft", 0o600),
			os.Chtimes(name, time.Unix(1, 0), time.Unix(1, 0)),
			os.Truncate(name, 2),
			os.Rename("a", "c"),
			os.RemoveAll("c"),
			// A folder of this name is a Python environment, and holds no secret.
			os.Mkdir(".env", 0o755),
			os.Remove(".env"),
		)
	})
}

func walk(top, _ string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	return fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := fs.ReadFile(root.FS(), path)
		fmt.Print(string(text))
		return err
	})
}

func removeInRoot(top, name string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	return root.Remove(strings.Repeat(link+"/", levels) + name)
}

func openat(top, name string) error {
	fd, err := syscall.Open(top, syscall.O_RDONLY, 0)
	for level := 0; level < levels && err == nil; level++ {
		fd, err = syscall.Openat(fd, link, syscall.O_RDONLY, 0)
	}
	if err == nil {
		_, err = syscall.Openat(fd, name, syscall.O_WRONLY|syscall.O_CREAT, 0o644)
	}
	return err
}
