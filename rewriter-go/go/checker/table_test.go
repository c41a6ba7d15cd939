package main

import (
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var declaration = regexp.MustCompile(`(?m)^func (?:\(\w+ \*?(\w+)\) )?(\w+)\(`)

// declaredIn gives a standard package's functions and methods, on any system, as the table spells them.
func declaredIn(t *testing.T, pkg string) (names []string) {
	files, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", pkg, "*.go"))
	for _, file := range files {
		if strings.HasSuffix(file, "_test.go") {
			continue
		}
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range declaration.FindAllStringSubmatch(string(text), -1) {
			names = append(names, strings.Replace(pkg+"."+found[1]+"."+found[2], "..", ".", 1))
		}
	}
	return names
}

// A misspelt row would hide its function's calls, so each is looked up in Go's source.
func TestEveryRowNamesAFunction(t *testing.T) {
	// Most methods of os.Root came in Go 1.25.
	lacksRoot := !slices.Contains(build.Default.ReleaseTags, "go1.25")
	declared := map[string][]string{}
	for name := range table {
		parent, rest := path.Split(name)
		last, _, _ := strings.Cut(rest, ".")
		pkg := parent + last
		if declared[pkg] == nil {
			declared[pkg] = declaredIn(t, pkg)
		}
		if !slices.Contains(declared[pkg], name) && !(lacksRoot && strings.HasPrefix(name, "os.Root.")) {
			t.Errorf("Go has no %s", name)
		}
	}
}
