package inject

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A route is a function that hands a path, an address or a process to the system. It is told from
// syntax alone, since a type checker would double the time that the rewriter takes to build.

// callGraph has a package's top-level functions and variables.
type callGraph struct {
	nodes []*callNode
	// usersOf has the nodes that mention each name, whether or not they mean the top-level one.
	usersOf map[string][]*callNode
	// linknames has the other name of each function in a //go:linkname line, which may be empty.
	linknames map[string]string
}

type callNode struct {
	// name is spelt as the tables do.
	name string
	file *source
	// function is nil for a variable.
	function *ast.FuncDecl
	// callsSystem is true if it makes a raw call, and spellsText if it makes a C string.
	callsSystem, spellsText bool
}

func readCallGraph(files []*source) *callGraph {
	g := &callGraph{usersOf: map[string][]*callNode{}, linknames: map[string]string{}}
	for _, file := range files {
		for line := range strings.Lines(string(file.text)) {
			if names, isLinkname := strings.CutPrefix(line, "//go:linkname "); isLinkname {
				local, other, _ := strings.Cut(strings.TrimSpace(names), " ")
				g.linknames[local] = other
			}
		}
		for _, decl := range file.syntax.Decls {
			g.addDeclaration(file, decl)
		}
	}
	return g
}

func (g *callGraph) addDeclaration(file *source, decl ast.Decl) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		node := &callNode{name: functionName(decl), file: file, function: decl}
		g.nodes = append(g.nodes, node)
		if decl.Body != nil {
			g.noteUses(node, decl.Body)
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			if spec, isValue := spec.(*ast.ValueSpec); isValue && decl.Tok == token.VAR {
				node := &callNode{name: spec.Names[0].Name, file: file}
				g.nodes = append(g.nodes, node)
				for _, value := range spec.Values {
					g.noteUses(node, value)
				}
			}
		}
	}
}

func (g *callGraph) noteUses(user *callNode, code ast.Node) {
	ast.Inspect(code, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.Ident:
			g.usersOf[node.Name] = append(g.usersOf[node.Name], user)
		case *ast.CallExpr:
			callee := lastName(node.Fun)
			user.callsSystem = user.callsSystem || isGateway(callee)
			user.spellsText = user.spellsText || strings.HasSuffix(callee, "PtrFromString")
		}
		return true
	})
}

// lastName gives the Open of both Open and syscall.Open.
func lastName(expression ast.Expr) string {
	switch expression := expression.(type) {
	case *ast.Ident:
		return expression.Name
	case *ast.SelectorExpr:
		return expression.Sel.Name
	}
	return ""
}

// isGateway is true of the functions that take a call's number or address and its raw arguments.
func isGateway(name string) bool {
	return strings.Contains(strings.ToLower(name), "syscall") || name == "Call"
}

// routes gives the package's routes in source order.
func (g *callGraph) routes() (routes []*callNode) {
	for _, node := range g.nodes {
		// Without a body it is assembly, the runtime's, or another name for a function of syscall,
		// which is accounted for there.
		isOpaque := node.function != nil && node.function.Body == nil && !strings.HasPrefix(g.linknames[node.name], "syscall.")
		if (node.callsSystem || isOpaque) && (node.spellsText || node.takesTarget()) {
			routes = append(routes, node)
		}
	}
	return routes
}

var (
	// targetTypes hold text or an address. Text need not be a path, so the tables decide.
	targetTypes = []string{"string", "*byte", "*uint16", "unsafe.Pointer", "Sockaddr", "Msghdr", "Mmsghdr", "WSAMsg",
		"SaEndpoints", "OBJECT_ATTRIBUTES", "NTUnicodeString", "ProcAttr"}
	// A process is a plain number or handle, so only the parameter's name shows it.
	processEndings = []string{"pid", "pgid", "tgid", "pidfd", "process", "processid", "processhandle"}
)

func (n *callNode) takesTarget() bool {
	return n.function != nil && slices.ContainsFunc(fields(n.function.Type.Params), func(parameter field) bool {
		name, kind := strings.ToLower(parameter.Name), n.file.textOf(parameter.Type)
		return name == "tid" ||
			slices.ContainsFunc(processEndings, func(ending string) bool { return strings.HasSuffix(name, ending) }) ||
			slices.ContainsFunc(targetTypes, func(target string) bool { return strings.Contains(kind, target) })
	})
}

// isExposed is true if another package can reach node without passing a function that is listed.
func (g *callGraph) isExposed(node *callNode, isListed func(name string) bool, seen map[*callNode]bool) bool {
	if seen[node] || isListed(node.name) {
		return false
	}
	seen[node] = true
	own := node.name[strings.IndexByte(node.name, '.')+1:]
	if other, isLinked := g.linknames[own]; ast.IsExported(own) || own == "init" || isLinked && (other == "" || node.hasBody()) {
		return true
	}
	return slices.ContainsFunc(g.usersOf[own], func(user *callNode) bool { return g.isExposed(user, isListed, seen) })
}

func (n *callNode) hasBody() bool { return n.function == nil || n.function.Body != nil }
