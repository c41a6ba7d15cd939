//go:build linux && !xsys

package main

import (
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing/fstest"
	"time"
)

var epoch = time.Unix(1e9, 0)

func file(path string) *os.File {
	opened, err := os.Open(path)
	must(err)
	return opened
}

func root(path string) *os.Root {
	opened, err := os.OpenRoot(path)
	must(err)
	return opened
}

func process() *os.Process {
	found, err := os.FindProcess(bystander)
	must(err)
	return found
}

func init() {
	maps.Copy(steps, map[string]func(string) error{
		"os.ReadFile":       func(d string) error { return last(os.ReadFile(d + "file")) },
		"os.ReadDir":        func(d string) error { return last(os.ReadDir("tree")) },
		"os.WriteFile":      func(d string) error { return os.WriteFile("new", nil, 0o644) },
		"os.Create":         func(d string) error { return last(os.Create(d + "file")) },
		"os.CreateTemp":     func(d string) error { return last(os.CreateTemp(d+"empty", "random")) },
		"os.OpenFile-trunc": func(d string) error { return last(os.OpenFile(d+"file", os.O_TRUNC, 0)) },
		"os.Mkdir":          func(d string) error { return os.Mkdir(d+"new", 0o755) },
		"os.MkdirAll":       func(d string) error { return os.MkdirAll(d+"new/deeper", 0o755) },
		"os.Remove":         func(d string) error { return os.Remove(d + "file") },
		"os.Remove-folder":  func(d string) error { return os.Remove(d + "empty") },
		"os.RemoveAll":      func(d string) error { return os.RemoveAll(d + "tree") },
		"os.Rename":         func(d string) error { return os.Rename(d+"file", "new") },
		"os.Link":           func(d string) error { return os.Link(d+"file", d+"new") },
		"os.Symlink":        func(d string) error { return os.Symlink("file", d+"new") },
		"os.Chmod":          func(d string) error { return os.Chmod(d+"file", 0o600) },
		"os.Chown":          func(d string) error { return os.Chown(d+"file", -1, os.Getgid()) },
		"os.Lchown":         func(d string) error { return os.Lchown(d+"link", -1, os.Getgid()) },
		"os.Chtimes":        func(d string) error { return os.Chtimes(d+"file", epoch, epoch) },
		"os.Truncate":       func(d string) error { return os.Truncate(d+"file", 1) },
		"os.CopyFS":         func(d string) error { return os.CopyFS(d+"new", fstest.MapFS{"a/b": {}}) },
		"os.OpenInRoot":     func(d string) error { return last(os.OpenInRoot(d, "tree/inner/file")) },
		"File.Chmod":        func(d string) error { return file(d + "file").Chmod(0o600) },
		"File.Chown":        func(d string) error { return file(d+"file").Chown(-1, os.Getgid()) },

		"Root.Open":     func(d string) error { return last(root(d).Open("tree/inner/file")) },
		"Root.OpenRoot": func(d string) error { return last(root(d).OpenRoot("tree")) },
		"Root.Create":   func(d string) error { return last(root(d).Create("tree/new")) },
		"Root.Mkdir":    func(d string) error { return root(d).Mkdir("tree/new", 0o755) },
		"Root.Remove":   func(d string) error { return root(d).Remove("tree/inner/file") },

		"fs.ReadFile":   func(d string) error { return last(fs.ReadFile(os.DirFS(d), "file")) },
		"fs.Glob":       func(d string) error { return last(fs.Glob(root(d).FS(), "tree/*/*")) },
		"fs.WalkDir":    func(d string) error { return fs.WalkDir(os.DirFS(d), ".", keepWalking) },
		"filepath.Walk": func(d string) error { return filepath.WalkDir(d, keepWalking) },
		"filepath.Glob": func(d string) error { return last(filepath.Glob(d + "tree/*/*")) },

		"exec.Command":    func(string) error { return exec.Command("/bin/true").Run() },
		"os.StartProcess": func(string) error { return last(os.StartProcess("/bin/true", []string{"true"}, &os.ProcAttr{})) },
		"Process.Signal":  func(string) error { return process().Signal(syscall.SIGCONT) },
	})
}

func keepWalking(_ string, _ fs.DirEntry, err error) error { return err }
