//go:build linux

package main

import (
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Every tree has these. In a path or a link's target, a leading "/" stands for the tree's top.
var (
	folders = []string{"/in", "/in/a", "/in/a/a", "/out", "/out/a"}
	files   = []string{"/in/f", "/in/a/f", "/out/f", "/out/a/f"}
	names   = []string{"in", "out", "a", "a", "f", "f", "l", "l", "m", "m", "new", "..", "..", "..", "."}
)

type trial struct {
	// Links maps each link to its target.
	Links     map[string]string
	Operation string
	// From is the current folder.
	From, Path, Second string
	// ThroughProc starts a relative path at /proc/self/cwd.
	ThroughProc bool
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.Intn(len(from))] }

func randomPath(random *rand.Rand) string {
	var path []string
	if random.Intn(3) == 0 {
		path = append(path, pick(random, folders))
	}
	for range 1 + random.Intn(3) {
		path = append(path, pick(random, names))
	}
	return strings.Join(path, "/") + pick(random, []string{"", "", "", "", "", "", "/"})
}

// newTrial plants its tree at top. No path or link in it leaves the tree.
func newTrial(random *rand.Rand, top string) trial {
	t := trial{Links: map[string]string{}, Operation: pick(random, operationNames), From: pick(random, folders), ThroughProc: random.Intn(8) == 0}
	for _, folder := range folders {
		for _, name := range []string{"/l", "/m"} {
			t.Links[folder+name] = pick(random, []string{randomPath(random), pick(random, slices.Concat(folders, files))})
		}
	}
	t.plant(top)
	for t.dropEscapingLinks(top) {
	}
	for _, path := range []*string{&t.Path, &t.Second} {
		// Most random paths lead nowhere, so a few more are tried for one whose folder exists.
		for tries := 0; *path == "" || escapes(top, t.From, *path) || tries < 4 && !hasFolder(top, t.From, *path); tries++ {
			*path = randomPath(random)
		}
	}
	return t
}

func (t trial) plant(top string) {
	for _, folder := range folders {
		must(os.MkdirAll(top+folder, 0o755))
	}
	for _, file := range files {
		must(os.WriteFile(top+file, []byte(file), 0o644))
	}
	for link, target := range t.Links {
		must(os.Symlink(spell(top, target), top+link))
	}
}

func spell(top, path string) string {
	if strings.HasPrefix(path, "/") {
		return top + path
	}
	return path
}

func absolute(top, from, path string) string {
	if strings.HasPrefix(path, "/") {
		return top + path
	}
	return top + from + "/" + path
}

func (t trial) dropEscapingLinks(top string) bool {
	var dropped []string
	for link, target := range t.Links {
		if escapes(top, filepath.Dir(link), target) {
			dropped = append(dropped, link)
		}
	}
	for _, link := range dropped {
		delete(t.Links, link)
		must(os.Remove(top + link))
	}
	return len(dropped) > 0
}

// escapes asks the kernel about each step of the path.
func escapes(top, from, path string) bool {
	path = absolute(top, from, path) + "/"
	for end := len(top); end < len(path); end++ {
		if path[end] != '/' {
			continue
		}
		if place := placeOf(path[:end]); place != "" && !strings.HasPrefix(place+"/", top+"/") {
			return true
		}
	}
	return false
}

func hasFolder(top, from, path string) bool {
	path = absolute(top, from, path)
	return placeOf(path[:strings.LastIndexByte(path, '/')+1]) != ""
}

// placeOf gives nothing for a path that leads nowhere.
func placeOf(path string) string {
	const pathOnly = 0x200000
	fd, err := syscall.Open(path, pathOnly, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	return nameOf(uintptr(fd))
}

func nameOf(fd uintptr) string { return value(os.Readlink("/proc/self/fd/" + strconv.Itoa(int(fd)))) }

// snapshot has the state of each entry of a tree, by its path from the top.
type snapshot map[string]string

func takeSnapshot(top string) snapshot {
	all := snapshot{}
	filepath.Walk(top, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		state := fmt.Sprint(info.Mode(), info.ModTime().Equal(longAgo))
		if target, err := os.Readlink(path); err == nil {
			state += fmt.Sprint(" ", strings.TrimPrefix(target, top), " ", info.Sys().(*syscall.Stat_t).Nlink)
		} else if !info.IsDir() {
			state += fmt.Sprint(" ", string(value(os.ReadFile(path))), " ", info.Sys().(*syscall.Stat_t).Nlink)
		}
		all[strings.TrimPrefix(path, top)] = state
		return nil
	})
	return all
}

// changes has the later state of each entry that differs, which is empty for one that is gone.
func (s snapshot) changes(later snapshot) snapshot {
	changed := snapshot{}
	for _, side := range []snapshot{s, later} {
		for path := range side {
			if s[path] != later[path] {
				changed[path] = later[path]
			}
		}
	}
	return changed
}
