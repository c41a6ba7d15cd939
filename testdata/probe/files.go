package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

func init() {
	steps["read"] = func(a []string) (any, error) {
		text, err := os.ReadFile(os.ExpandEnv(a[0]))
		return fmt.Sprintf("%q", text), err
	}
	steps["list"] = func(a []string) (any, error) { return os.ReadDir(a[0]) }
	steps["stat"] = func(a []string) (any, error) { return os.Stat(a[0]) }
	steps["write"] = plain(func(a []string) error { return os.WriteFile(os.ExpandEnv(a[0]), []byte("written"), 0o644) })
	steps["mkdir"] = plain(func(a []string) error { return os.MkdirAll(a[0], 0o755) })
	steps["remove"] = plain(func(a []string) error { return os.Remove(a[0]) })
	steps["remove-all"] = plain(func(a []string) error { return os.RemoveAll(a[0]) })
	steps["rename"] = plain(func(a []string) error { return os.Rename(a[0], a[1]) })
	steps["link"] = plain(func(a []string) error { return os.Link(a[0], a[1]) })
	steps["symlink"] = plain(func(a []string) error { return os.Symlink(a[0], a[1]) })
	steps["chmod"] = plain(func(a []string) error { return os.Chmod(a[0], 0o600) })
	steps["chown"] = plain(func(a []string) error { return os.Chown(a[0], os.Getuid(), os.Getgid()) })
	steps["chtimes"] = plain(func(a []string) error { return os.Chtimes(a[0], time.Unix(1, 0), time.Unix(1, 0)) })
	steps["truncate"] = plain(func(a []string) error { return os.Truncate(a[0], 1) })
	steps["chdir"] = plain(func(a []string) error { return os.Chdir(a[0]) })
	steps["chmod-handle"] = plain(func(a []string) error { return must(os.Open(a[0])).Chmod(0o600) })
	steps["root-remove"] = plain(func(a []string) error { return must(os.OpenRoot(a[0])).Remove(a[1]) })
	steps["read-truncating"] = func(a []string) (any, error) { return syscall.Open(a[0], syscall.O_RDONLY|syscall.O_TRUNC, 0) }
	steps["temp-file"] = func([]string) (any, error) {
		file, err := os.CreateTemp("", "probe")
		if err != nil {
			return nil, err
		}
		return file.Name(), file.Close()
	}
	steps["crowd"] = crowd
	steps["deep"] = plain(deep)
}

// crowd writes one allowed and one other file from each of many goroutines, and counts the refusals.
func crowd(args []string) (any, error) {
	const size = 2000
	failures := make([]error, 2*size)
	var group sync.WaitGroup
	for i := range failures {
		group.Add(1)
		go func() {
			defer group.Done()
			failures[i] = os.WriteFile(filepath.Join(args[i%2], fmt.Sprint("file", i)), nil, 0o644)
		}()
	}
	group.Wait()
	var counts [2]int
	for i, err := range failures {
		if os.IsPermission(err) {
			counts[i%2]++
		}
	}
	return counts, nil
}

// deep descends past PATH_MAX, and works on its arguments there.
func deep(args []string) error {
	name := strings.Repeat("d", 200)
	for range 25 {
		if err := errors.Join(os.Mkdir(name, 0o755), os.Chdir(name)); err != nil {
			return err
		}
	}
	return os.WriteFile(args[0], nil, 0o644)
}
