//go:build linux && !xsys && go1.25

package main

import (
	"maps"
	"os"
)

func init() {
	maps.Copy(steps, map[string]func(string) error{
		"Root.Chmod":     func(d string) error { return root(d).Chmod("file", 0o600) },
		"Root.Chown":     func(d string) error { return root(d).Chown("file", -1, os.Getgid()) },
		"Root.Lchown":    func(d string) error { return root(d).Lchown("link", -1, os.Getgid()) },
		"Root.Chtimes":   func(d string) error { return root(d).Chtimes("file", epoch, epoch) },
		"Root.Link":      func(d string) error { return root(d).Link("file", "tree/new") },
		"Root.Symlink":   func(d string) error { return root(d).Symlink("file", "new") },
		"Root.Rename":    func(d string) error { return root(d).Rename("file", "tree/new") },
		"Root.MkdirAll":  func(d string) error { return root(d).MkdirAll("new/deeper", 0o755) },
		"Root.RemoveAll": func(d string) error { return root(d).RemoveAll("tree") },
		"Root.WriteFile": func(d string) error { return root(d).WriteFile("new", nil, 0o644) },
	})
}
