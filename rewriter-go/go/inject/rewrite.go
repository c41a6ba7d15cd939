package inject

import (
	"bytes"
	"fmt"
	"go/ast"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Request names one package, and where the hook table and the runtime's source are.
type Request struct {
	Package        string
	Files          []string
	Target         Target
	Hooks, Runtime string
}

// File is a file to compile: in place of Original, or beside the others if that is empty.
type File struct {
	Name, Original, Text string
}

// Rewrite gives the files that differ from the package's own. It fails if any hook has no place.
func Rewrite(request Request) ([]File, error) {
	if err := request.Target.checkSupported(); err != nil {
		return nil, err
	}
	hooks, err := request.hooksByFunction()
	if err != nil {
		return nil, err
	}
	runtime, err := readRuntime(request.Runtime, request.Target)
	if err != nil {
		return nil, err
	}
	r := rewriting{Request: request, runtime: runtime, pending: hooks, called: map[string]bool{}}
	if err := r.accountForRoutes(); err != nil {
		return nil, err
	}
	for _, path := range request.Files {
		if err := r.rewriteFile(path); err != nil {
			return nil, err
		}
	}
	return r.finish()
}

func (request Request) hooksByFunction() (map[string]Hook, error) {
	all, err := ReadHooks(request.Hooks, request.Target)
	hooks := map[string]Hook{}
	for _, hook := range all {
		if _, twice := hooks[hook.Function]; twice && hook.Package == request.Package {
			return nil, fmt.Errorf("the hook table has %s.%s twice", hook.Package, hook.Function)
		} else if hook.Package == request.Package {
			hooks[hook.Function] = hook
		}
	}
	return hooks, err
}

type rewriting struct {
	Request
	runtime *runtimePackage
	// pending has the hooks that have found no place yet.
	pending     map[string]Hook
	called      map[string]bool
	packageName string
	changed     []File
}

func (r *rewriting) rewriteFile(path string) error {
	text, err := os.ReadFile(path)
	if err != nil || !r.mayHoldHook(text) {
		return err
	}
	file, err := parseSource(path, text)
	if err != nil {
		return err
	}
	for _, decl := range file.syntax.Decls {
		function, isFunction := decl.(*ast.FuncDecl)
		if !isFunction || function.Body == nil {
			continue
		}
		if hook, isHooked := r.pending[functionName(function)]; isHooked {
			delete(r.pending, hook.Function)
			if err := (site{file, function, r.runtime, r.called}).apply(hook.Code); err != nil {
				return fmt.Errorf("cannot put a check in %s.%s of %s: %w", r.Package, hook.Function, r.Target, err)
			}
		}
	}
	if len(file.splices) > 0 {
		r.packageName = file.syntax.Name.Name
		r.changed = append(r.changed, File{Name: filepath.Base(path), Original: path, Text: "//line " + path + ":1:1\n" + file.spliced()})
	}
	return nil
}

// mayHoldHook spares most files the parser.
func (r *rewriting) mayHoldHook(text []byte) bool {
	for function := range r.pending {
		if bytes.Contains(text, []byte(" "+function[strings.IndexByte(function, '.')+1:]+"(")) {
			return true
		}
	}
	return false
}

func (r *rewriting) finish() ([]File, error) {
	maps.DeleteFunc(r.pending, func(_ string, hook Hook) bool { return hook.Optional })
	if len(r.pending) > 0 {
		return nil, fmt.Errorf("package %s of %s has no %s to put a check in, so the build stops; "+
			"use a Go release that this gofence supports, or upgrade gofence",
			r.Package, r.Target, strings.Join(sortedKeys(r.pending), ", "))
	}
	if r.Package == "syscall" {
		r.changed = append(r.changed, r.runtime.graft()...)
		return append(r.changed, r.exitHookFiles()...), nil
	}
	if len(r.called) > 0 {
		return append(r.changed, r.runtime.declarations(r.packageName, r.called)), nil
	}
	return r.changed, nil
}

func sortedKeys[V any](all map[string]V) []string { return slices.Sorted(maps.Keys(all)) }
