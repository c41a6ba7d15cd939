//go:build linux

package main

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"
)

var longAgo = time.Unix(1e9, 0)

var (
	openFlags = map[string]int{
		"read":      os.O_RDONLY,
		"no-follow": os.O_RDONLY | syscall.O_NOFOLLOW,
		"write":     os.O_WRONLY | os.O_CREATE | os.O_TRUNC,
		"exclusive": os.O_WRONLY | os.O_CREATE | os.O_EXCL,
	}
	changes = map[string]func(path, second string) error{
		"truncate":  func(path, _ string) error { return os.Truncate(path, 1) },
		"chmod":     func(path, _ string) error { return os.Chmod(path, 0o700) },
		"chtimes":   func(path, _ string) error { return os.Chtimes(path, longAgo, longAgo) },
		"mkdir":     func(path, _ string) error { return os.Mkdir(path, 0o755) },
		"remove":    func(path, _ string) error { return os.Remove(path) },
		"removeAll": func(path, _ string) error { return os.RemoveAll(path) },
		"symlink":   func(path, _ string) error { return os.Symlink("f", path) },
		"rename":    syscall.Rename,
		"link":      os.Link,
	}
	operationNames = slices.Concat(slices.Sorted(maps.Keys(openFlags)), slices.Sorted(maps.Keys(changes)))
)

type outcome struct {
	// Opened is where an open really went, from the tree's top.
	Opened          string
	Error           string
	Denied, Missing bool
}

func actAll(folder string, trials []trial) (outcomes []outcome) {
	for number, t := range trials {
		result, err := t.act(top(folder, number))
		var errno syscall.Errno
		if errors.As(err, &errno) {
			result.Error, result.Denied = errno.Error(), strings.Contains(err.Error(), "gofence: ")
			// With two paths, the other one may be refused first.
			result.Missing = errors.Is(err, fs.ErrNotExist) && t.Operation != "rename" && t.Operation != "link"
		} else {
			must(err)
		}
		outcomes = append(outcomes, result)
	}
	return outcomes
}

func (t trial) act(top string) (outcome, error) {
	must(os.Chdir(top + t.From))
	path := spell(top, t.Path)
	if t.ThroughProc && !strings.HasPrefix(path, "/") {
		path = "/proc/self/cwd/" + path
	}
	flags, opens := openFlags[t.Operation]
	if !opens {
		return outcome{}, changes[t.Operation](path, spell(top, t.Second))
	}
	file, err := os.OpenFile(path, flags, 0o644)
	if err != nil {
		return outcome{}, err
	}
	defer file.Close()
	return outcome{Opened: strings.TrimPrefix(nameOf(file.Fd()), top) + "/"}, nil
}
