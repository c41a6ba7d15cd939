package inject

import (
	"go/build"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	hooksFolder   = "../../hooks"
	runtimeFolder = "../../../runtime-go/go"
)

func goOutput(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("go", args...).Output()
	if err != nil {
		t.Fatalf("go %v: %v", args, err)
	}
	return strings.TrimSpace(string(output))
}

func supportedTargets() (targets []Target) {
	for _, pair := range supported {
		system, arch, _ := strings.Cut(pair, "/")
		targets = append(targets, Target{OS: system, Arch: arch, Version: runtime.Version()})
	}
	return targets
}

// requestFor lists the files in folder that the go command would compile for target.
func requestFor(pkg, folder string, target Target) Request {
	context := build.Default
	context.GOOS, context.GOARCH, context.CgoEnabled = target.OS, target.Arch, false
	request := Request{Package: pkg, Target: target, Hooks: hooksFolder, Runtime: runtimeFolder}
	found, _ := context.ImportDir(folder, 0)
	for _, name := range found.GoFiles {
		request.Files = append(request.Files, filepath.Join(folder, name))
	}
	return request
}

// systemPackages reads the toolchain's own source.
func systemPackages(t *testing.T, target Target) []Request {
	source := filepath.Join(goOutput(t, "env", "GOROOT"), "src")
	requests := []Request{requestFor("syscall", filepath.Join(source, "syscall"), target)}
	err := fs.WalkDir(os.DirFS(source), "internal/syscall", func(pkg string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if request := requestFor(pkg, filepath.Join(source, pkg), target); len(request.Files) > 0 {
			requests = append(requests, request)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return requests
}

func unaccountedIn(t *testing.T, request Request) []string {
	t.Helper()
	hooks, err := request.hooksByFunction()
	if err != nil {
		t.Fatal(err)
	}
	routes, err := (&rewriting{Request: request, pending: hooks}).unaccountedRoutes()
	if err != nil {
		t.Fatal(err)
	}
	return namesOf(routes)
}

func routesIn(t *testing.T, request Request) []string {
	t.Helper()
	files, err := parseSources(request.Files)
	if err != nil {
		t.Fatal(err)
	}
	return namesOf(readCallGraph(files).routes())
}

func TestEveryRouteIsHookedOrExempt(t *testing.T) {
	for _, target := range supportedTargets() {
		for _, request := range systemPackages(t, target) {
			routes := routesIn(t, request)
			t.Logf("%s, %s: %d routes: %s", target, request.Package, len(routes), strings.Join(routes, " "))
			if request.Package == "syscall" && !(slices.Contains(routes, "connect") && slices.Contains(routes, "bind")) {
				t.Errorf("%s: the search misses known routes", target)
			}
			if names := unaccountedIn(t, request); len(names) > 0 {
				t.Errorf("%s, %s: neither hooked nor exempt: %s", target, request.Package, strings.Join(names, " "))
			}
			if _, err := Rewrite(request); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestEveryExemptionNamesAFunction(t *testing.T) {
	for _, target := range supportedTargets() {
		for _, request := range systemPackages(t, target) {
			exemptions, err := readExemptions(request.Hooks, request.Package, target)
			files, parseErr := parseSources(request.Files)
			if err != nil || parseErr != nil {
				t.Fatal(err, parseErr)
			}
			names := namesOf(readCallGraph(files).nodes)
			for _, e := range exemptions {
				if !e.optional && !slices.ContainsFunc(names, e.matches) {
					t.Errorf("%s, %s: nothing is called %s", target, request.Package, e.pattern)
				}
			}
		}
	}
}

func TestNewerGoWorksUnlessItHasANewRoute(t *testing.T) {
	const raw = "{ Syscall(1, 0, 0, 0); return nil }"
	for code, wanted := range map[string]string{
		"func Count(fd int) error " + raw:                                     "",
		"func Twice(path string) error { Unlink(path); return Unlink(path) }": "",
		"func unused(path string) error " + raw:                               "",

		"func Shred(path string) error " + raw:                                       "Shred",
		"func Dial(to *RawSockaddrAny) error " + raw:                                 "Dial",
		"func Stop(pid int) error " + raw:                                            "Stop",
		"func Shred(path string) error":                                              "Shred",
		"func Fixed() { BytePtrFromString(`/a`); RawSyscall(1, 0, 0, 0) }":           "Fixed",
		"func shred(path *byte) error " + raw + "; var Shred = shred":                "shred",
		"//go:linkname shred\nfunc shred(path string) error " + raw:                  "shred",
		"type T int; func (T) Shred(path string) error " + raw:                       "T.Shred",
		"func Around(path string) error { return fchmodat(_AT_FDCWD, path, 0o777) }": "fchmodat",
	} {
		request := systemPackages(t, Target{OS: "linux", Arch: "amd64", Version: "go1.99.0"})[0]
		added := filepath.Join(t.TempDir(), "added.go")
		if err := os.WriteFile(added, []byte("package syscall\n"+code+"\n"), 0o666); err != nil {
			t.Fatal(err)
		}
		request.Files = append(request.Files, added)
		_, err := Rewrite(request)
		if wanted == "" && err != nil || wanted != "" && (err == nil || !strings.Contains(err.Error(), "covers: "+wanted+";")) {
			t.Errorf("%s\nwanted %q to be named, got: %v", code, wanted, err)
		}
	}
}
