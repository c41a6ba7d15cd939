package inject

import (
	"fmt"
	"go/ast"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

const prefix = "__cpe_"

// runtimePackage is runtime-go, as it builds for one target.
type runtimePackage struct {
	sources []*source
	// topLevel has each top-level name's spelling inside package syscall.
	topLevel map[string]string
	// signatures has the exported functions' parameters and results, by that spelling.
	signatures map[string]string
}

func readRuntime(folder string, target Target) (*runtimePackage, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	r := &runtimePackage{topLevel: map[string]string{}, signatures: map[string]string{}}
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		if builds, err := target.builds(entry.Name(), text); err != nil {
			return nil, err
		} else if !builds {
			continue
		}
		file, err := parseSource(entry.Name(), text)
		if err != nil {
			return nil, err
		}
		r.add(file)
	}
	return r, nil
}

func (r *runtimePackage) add(file *source) {
	r.sources = append(r.sources, file)
	declare := func(name *ast.Ident) {
		if name.Name != "_" {
			r.topLevel[name.Name] = graftedName(name.Name)
		}
	}
	for _, decl := range file.syntax.Decls {
		ast.Inspect(decl, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.GenDecl:
				return true
			case *ast.TypeSpec:
				declare(node.Name)
			case *ast.ValueSpec:
				for _, name := range node.Names {
					declare(name)
				}
			case *ast.FuncDecl:
				if node.Recv == nil {
					declare(node.Name)
				}
				if node.Recv == nil && node.Name.IsExported() {
					r.signatures[graftedName(node.Name.Name)] = file.between(node.Name.End(), node.Type.End())
				}
			}
			return false
		})
	}
}

// graftedName turns CheckOpen into __cpe_check_open.
func graftedName(name string) string {
	var out strings.Builder
	out.WriteString(prefix)
	for at, c := range name {
		if unicode.IsUpper(c) && at > 0 {
			out.WriteByte('_')
		}
		out.WriteRune(unicode.ToLower(c))
	}
	return out.String()
}

// graft gives the runtime's files as files of package syscall. Renaming every identifier of one
// spelling alike, fields and locals included, keeps the meaning without needing types.
func (r *runtimePackage) graft() (files []File) {
	for _, file := range r.sources {
		imported := map[string]bool{}
		for _, spec := range file.syntax.Imports {
			imported[filepath.Base(strings.Trim(spec.Path.Value, `"`))] = true
			if spec.Path.Value == `"syscall"` {
				file.replace(spec.Pos(), spec.End(), `_ "unsafe"`)
			}
		}
		file.replace(file.syntax.Name.Pos(), file.syntax.Name.End(), "syscall")
		for _, decl := range file.syntax.Decls {
			ast.Inspect(decl, func(node ast.Node) bool { return r.rename(file, node, imported) })
		}
		files = append(files, File{Name: "runtime_" + file.path, Text: file.spliced()})
	}
	return append(files, r.entryPoints())
}

func (r *runtimePackage) rename(file *source, node ast.Node, imported map[string]bool) (descend bool) {
	switch node := node.(type) {
	case *ast.SelectorExpr:
		if pkg, isName := node.X.(*ast.Ident); isName && imported[pkg.Name] {
			if pkg.Name == "syscall" {
				file.replace(node.Pos(), node.Sel.Pos(), "")
			}
			return false
		}
	case *ast.Ident:
		if grafted, isTopLevel := r.topLevel[node.Name]; isTopLevel {
			file.replace(node.Pos(), node.End(), grafted)
		}
	}
	return true
}

// entryPoints starts the runtime, and marks its exported functions: the linker lets other packages
// name a function of the standard library only if its own package says so.
func (r *runtimePackage) entryPoints() File {
	var text strings.Builder
	fmt.Fprintf(&text, "package syscall\n\nimport _ \"unsafe\"\n\nfunc init() { %s() }\n\n", graftedName("Initialize"))
	for _, name := range sortedKeys(r.signatures) {
		fmt.Fprintf(&text, "//go:linkname %s\n", name)
	}
	return File{Name: "entry_points.go", Text: text.String()}
}

// declarations lets another package call the named functions, without a new import path.
func (r *runtimePackage) declarations(packageName string, names map[string]bool) File {
	var body strings.Builder
	imports := `"unsafe"`
	for _, name := range sortedKeys(names) {
		if strings.Contains(r.signatures[name], "syscall.") {
			imports = `"syscall"; "unsafe"`
		}
		fmt.Fprintf(&body, "\n//go:linkname %[1]s syscall.%[1]s\nfunc %[1]s%s\n", name, r.signatures[name])
	}
	text := fmt.Sprintf("package %s\n\nimport (%s)\n\nvar _ unsafe.Pointer\n%s", packageName, imports, body.String())
	return File{Name: "declarations.go", Text: text}
}
