package main

import (
	"go/build"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// A misspelt row would hide its function's calls, so each is looked up in Go's own record of its API.
func TestEveryRowNamesAFunction(t *testing.T) {
	lists, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "api", "go1*.txt"))
	declaration := regexp.MustCompile(`(?m)^pkg ([\w/]+)[^,\n]*, (?:func|method \(\*?(\w+)\)) (\w+)\(`)
	exists := map[string]bool{}
	for _, list := range lists {
		text, err := os.ReadFile(list)
		if err != nil {
			t.Fatal(err)
		}
		for _, found := range declaration.FindAllStringSubmatch(string(text), -1) {
			exists[strings.Replace(strings.Join(found[1:], "."), "..", ".", 1)] = true
		}
	}
	// Most methods of os.Root came in Go 1.25.
	lacksRoot := !slices.Contains(build.Default.ReleaseTags, "go1.25")
	for name := range table {
		if !exists[name] && !(lacksRoot && strings.HasPrefix(name, "os.Root.")) {
			t.Errorf("Go has no %s", name)
		}
	}
}
