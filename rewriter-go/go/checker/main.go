// Command checker lists a program's sensitive calls for `gofence check`, with their arguments where
// the source fixes them. It judges nothing.
//
// It is apart from the rewriter so that a first build does not wait for go/types. Like the rewriter
// it speaks in fields ended by NUL: one request in JSON, then one answer in JSON and "done".
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"runtime"
)

const exitRefused = 3

type request struct {
	// Exports gives the compiled archive of every package that the program uses.
	Exports map[string]string
	// Packages gives the files of each package that is the program's own code.
	Packages map[string][]string
	// Home and Temp are what os.UserHomeDir and os.TempDir will return.
	Home, Temp string
}

type answer struct {
	Calls []call `json:"calls"`
	facts
}

func main() {
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitRefused)
	}
}

func serve() error {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var asked request
	if err := json.Unmarshal(bytes.TrimSuffix(input, []byte{0}), &asked); err != nil {
		return err
	}
	loaded, err := load(asked)
	if err != nil {
		return err
	}
	output, err := json.Marshal(answer{loaded.calls(), loaded.facts})
	if err != nil {
		return err
	}
	_, err = os.Stdout.Write(append(output, "\x00done\x00"...))
	return err
}

// program is the type-checked own code of a program.
type program struct {
	request
	facts
	positions *token.FileSet
	files     []*ast.File
	info      *types.Info
	variables map[*types.Var]*variable
	texts     map[ast.Expr]*string
}

func load(asked request) (*program, error) {
	p := &program{
		request:   asked,
		positions: token.NewFileSet(),
		info: &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{},
			Defs:  map[*ast.Ident]types.Object{},
			Uses:  map[*ast.Ident]types.Object{},
		},
		variables: map[*types.Var]*variable{},
		texts:     map[ast.Expr]*string{},
	}
	open := func(path string) (io.ReadCloser, error) { return os.Open(asked.Exports[path]) }
	imports := importer.ForCompiler(p.positions, "gc", open)
	for path, names := range asked.Packages {
		if err := p.addPackage(path, names, imports); err != nil {
			return nil, err
		}
	}
	for _, file := range p.files {
		ast.Inspect(file, p.noteAssignments)
		ast.Inspect(file, p.noteFacts)
	}
	return p, nil
}

func (p *program) addPackage(path string, names []string, imports types.Importer) error {
	var files []*ast.File
	usesC := false
	for _, name := range names {
		file, err := parser.ParseFile(p.positions, name, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			usesC = usesC || spec.Path.Value == `"C"`
		}
		files = append(files, file)
	}
	config := types.Config{
		Importer:    imports,
		Sizes:       types.SizesFor("gc", runtime.GOARCH),
		FakeImportC: true,
		Error:       func(error) {},
	}
	// The package has compiled, so an error comes from C's missing types, or else hides calls.
	if _, err := config.Check(path, p.positions, files, p.info); err != nil && !usesC {
		return fmt.Errorf("cannot resolve the types of %s: %w", path, err)
	}
	p.files = append(p.files, files...)
	return nil
}
