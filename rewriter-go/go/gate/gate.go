// Package gate lists what a source file uses that a policy's imports key may refuse.
// It judges nothing: the link step does, so that compiled packages do not depend on the policy.
package gate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"
)

// Embed stands in Use.Import for a //go:embed line, whose patterns are in Use.Usage.
const Embed = "//go:embed"

// Use is one import, or something that counts as one.
type Use struct {
	Import string
	// Usage is what the code does, such as `import "unsafe"` or `//go:linkname`.
	Usage string
	Line  int
}

// File parses one file and lists its uses.
func File(filename string) ([]Use, error) {
	files, syntax, err := parse(filename)
	if err != nil {
		return nil, err
	}
	return Uses(files, syntax), nil
}

// Generated lists the uses in a file that cgo or cover made, as they stand in its original.
func Generated(filename string) (original string, uses []Use, err error) {
	files, syntax, err := parse(filename)
	if err != nil {
		return "", nil, err
	}
	clause := files.Position(syntax.Package)
	shift := clause.Line - files.PositionFor(syntax.Package, false).Line
	for _, use := range Uses(files, syntax) {
		// Both tools put the imports that they add on the package clause's line.
		if use.Line += shift; use.Line == clause.Line && isAdded(syntax, use.Import) {
			continue
		}
		uses = append(uses, use)
	}
	if strings.HasSuffix(filename, ".cgo1.go") {
		restoreC(files, syntax, shift, uses)
	}
	return clause.Filename, uses, nil
}

func isAdded(syntax *ast.File, imported string) bool {
	return slices.ContainsFunc(syntax.Imports, func(spec *ast.ImportSpec) bool {
		return spec.Path.Value == strconv.Quote(imported) && spec.Name != nil && strings.HasPrefix(spec.Name.Name, "_")
	})
}

// restoreC undoes cgo's turning `import "C"` into a blank import of unsafe.
func restoreC(files *token.FileSet, syntax *ast.File, shift int, uses []Use) {
	for _, spec := range syntax.Imports {
		if spec.Name == nil || spec.Name.Name != "_" || spec.Path.Value != `"unsafe"` {
			continue
		}
		line := files.PositionFor(spec.Path.Pos(), false).Line + shift
		if at := slices.Index(uses, Use{"unsafe", `import "unsafe"`, line}); at >= 0 {
			uses[at] = Use{"C", `import "C"`, line}
		}
	}
}

func parse(filename string) (*token.FileSet, *ast.File, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, filename, nil, parser.ParseComments|parser.SkipObjectResolution)
	return files, syntax, err
}

// Uses takes a file that was parsed with its comments.
func Uses(files *token.FileSet, syntax *ast.File) (uses []Use) {
	add := func(at ast.Node, imported, usage string) {
		uses = append(uses, Use{imported, usage, files.PositionFor(at.Pos(), false).Line})
	}
	rawCallers := map[string]string{}
	for _, spec := range syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		add(spec.Path, imported, "import "+strconv.Quote(imported))
		if imported == "syscall" || imported == "golang.org/x/sys/unix" || imported == "golang.org/x/sys/windows" {
			name := path.Base(imported)
			if spec.Name != nil {
				name = spec.Name.Name
			}
			rawCallers[name] = path.Base(imported)
		}
	}
	for _, group := range syntax.Comments {
		for _, comment := range group.List {
			if strings.HasPrefix(comment.Text, "//go:linkname ") {
				add(comment, "unsafe", "//go:linkname")
			} else if patterns, isEmbed := strings.CutPrefix(comment.Text, Embed); isEmbed {
				add(comment, Embed, strings.TrimSpace(patterns))
			}
		}
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if name, isName := node.X.(*ast.Ident); isName && rawCallers[name.Name] != "" && isRawCall(node.Sel.Name) {
				add(node, "unsafe", rawCallers[name.Name]+"."+node.Sel.Name)
			}
			ast.Inspect(node.X, visit)
			return false
		case *ast.Ident:
			if rawCallers["."] != "" && isRawCall(node.Name) {
				add(node, "unsafe", rawCallers["."]+"."+node.Name)
			}
		}
		return true
	}
	if len(rawCallers) > 0 {
		ast.Inspect(syntax, visit)
	}
	return uses
}

// isRawCall is true of the functions that reach the system with no check on the way.
func isRawCall(name string) bool {
	switch strings.TrimSuffix(strings.TrimRight(name, "0123456789N"), "NoError") {
	case "Syscall", "RawSyscall", "AllThreadsSyscall", "LoadDLL", "MustLoadDLL", "NewLazyDLL", "NewLazySystemDLL":
		return true
	}
	return false
}
