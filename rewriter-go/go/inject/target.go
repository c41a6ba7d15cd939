// Package inject puts the hook table's checks at the head of a package's functions, and grafts the
// runtime into package syscall. It splices text where go/ast says, so no other position moves.
package inject

import (
	"fmt"
	"go/build/constraint"
	"slices"
	"strconv"
	"strings"
)

// Target is what a package is being compiled for.
type Target struct {
	OS, Arch string
	// Version is the toolchain's own, such as "go1.26.3".
	Version string
}

var (
	// supported has the systems whose hook rows and runtime files exist.
	supported = []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64", "windows/amd64", "windows/arm64"}
	// fileSuffixes are the systems and processors that the runtime's file names may end in.
	fileSuffixes = []string{"linux", "darwin", "windows", "amd64", "arm64"}
)

func (t Target) String() string { return t.Version + " " + t.OS + "/" + t.Arch }

func (t Target) checkSupported() error {
	if !slices.Contains(supported, t.OS+"/"+t.Arch) {
		return fmt.Errorf("there are no checks for %s/%s; build for one of %s", t.OS, t.Arch, strings.Join(supported, ", "))
	}
	return nil
}

// minorVersion reads the 26 of "go1.26.3" or "go1.26rc1".
func minorVersion(version string) int {
	_, rest, _ := strings.Cut(version, "go1.")
	digits := strings.IndexFunc(rest+".", func(c rune) bool { return c < '0' || c > '9' })
	minor, _ := strconv.Atoi(rest[:digits])
	return minor
}

func (t Target) hasTag(tag string) bool {
	if strings.HasPrefix(tag, "go1.") {
		return minorVersion(tag) <= minorVersion(t.Version)
	}
	return tag == t.OS || tag == t.Arch || tag == "unix" && t.OS != "windows"
}

// satisfies evaluates a //go:build expression. An empty one holds.
func (t Target) satisfies(expression string) (bool, error) {
	if expression == "" {
		return true, nil
	}
	parsed, err := constraint.Parse("//go:build " + expression)
	if err != nil {
		return false, fmt.Errorf("constraint %q: %w", expression, err)
	}
	return parsed.Eval(t.hasTag), nil
}

// builds is true if the go command would compile this runtime file.
func (t Target) builds(name string, source []byte) (bool, error) {
	stem, isGo := strings.CutSuffix(name, ".go")
	if !isGo || strings.HasSuffix(stem, "_test") {
		return false, nil
	}
	for _, suffix := range strings.Split(stem, "_")[1:] {
		if slices.Contains(fileSuffixes, suffix) && !t.hasTag(suffix) {
			return false, nil
		}
	}
	first, _, _ := strings.Cut(string(source), "\n")
	if expression, has := strings.CutPrefix(first, "//go:build "); has {
		return t.satisfies(strings.TrimSpace(expression))
	}
	return true, nil
}
