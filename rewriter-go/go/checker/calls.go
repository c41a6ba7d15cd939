package main

import (
	"go/ast"
	"go/types"
	"os"
	"path/filepath"
	"strconv"
)

// call is one place where the program calls a sensitive function, or takes it as a value.
type call struct {
	Source   string `json:"source"`
	Function string `json:"function"`
	Action   action `json:"action"`
	// Operands is nil when the source does not tell.
	Operands []string `json:"operands"`
}

// facts are what the program does anywhere that can change the meaning of a constant.
type facts struct {
	ChangesFolder bool `json:"changesFolder"`
	SetsVariables bool `json:"setsVariables"`
	// The same for the commands that it starts.
	SetsCommandFolder    bool `json:"setsCommandFolder"`
	SetsCommandVariables bool `json:"setsCommandVariables"`
	editsCommands        bool
	reroutesHTTP         bool
}

func (p *program) noteFacts(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.Ident:
		switch fullName(p.info.Uses[node]) {
		case "os.Chdir", "os.File.Chdir", "syscall.Chdir", "syscall.Fchdir":
			p.ChangesFolder = true
		case "os.Setenv", "os.Unsetenv", "os.Clearenv", "syscall.Setenv":
			p.SetsVariables = true
		}
	case *ast.KeyValueExpr:
		p.noteField(node.Key)
	case *ast.AssignStmt:
		for _, target := range node.Lhs {
			p.noteField(target)
		}
	}
	return true
}

func (p *program) noteField(target ast.Expr) {
	if element, isElement := target.(*ast.IndexExpr); isElement {
		target = element.X
	}
	field, isVariable := p.info.Uses[lastName(target)].(*types.Var)
	if !isVariable || field.Pkg() == nil {
		return
	}
	switch field.Pkg().Path() + "." + field.Name() {
	case "os/exec.Dir", "os.Dir", "syscall.Dir":
		p.SetsCommandFolder = true
	case "os/exec.Env", "os.Env", "syscall.Env":
		p.SetsCommandVariables = true
	case "os/exec.Path", "os/exec.Args":
		p.editsCommands = true
	case "net/http.Transport", "net/http.DefaultTransport", "net/http.DefaultClient", "net/http.URL":
		p.reroutesHTTP = true
	}
}

// lastName is the name in `name` or `x.name`, and otherwise nil.
func lastName(expression ast.Expr) *ast.Ident {
	switch expression := ast.Unparen(expression).(type) {
	case *ast.Ident:
		return expression
	case *ast.SelectorExpr:
		return expression.Sel
	}
	return nil
}

func (p *program) calls() []call {
	calls := []call{}
	called := map[*ast.Ident]bool{}
	for _, file := range p.files {
		name := nameInModule(p.positions.File(file.Pos()).Name())
		add := func(at ast.Node, found call) {
			found.Source = name + ":" + strconv.Itoa(p.positions.PositionFor(at.Pos(), false).Line)
			calls = append(calls, found)
		}
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.CallExpr:
				if found, isSensitive := p.describe(node); isSensitive {
					called[lastName(node.Fun)] = true
					add(lastName(node.Fun), found)
				}
			case *ast.Ident:
				function := fullName(p.info.Uses[node])
				if found, isSensitive := lookUp(function); isSensitive && !called[node] {
					add(node, call{Function: function, Action: found.action})
				}
			}
			return true
		})
	}
	return calls
}

func (p *program) describe(expression *ast.CallExpr) (call, bool) {
	at := p.site(expression)
	found, isSensitive := lookUp(at.function)
	if !isSensitive {
		return call{}, false
	}
	described := call{Function: at.function, Action: found.action}
	if found.operands != nil {
		described.Operands = found.operands(at)
	}
	if flags, isOpen := at.openFlags(); isOpen && flags&writingFlags == 0 {
		described.Action = read
	}
	return described, true
}

// nameInModule names a file as the gate does: from its module's root, or else by its base name.
func nameInModule(file string) string {
	for folder := filepath.Dir(file); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return file[len(folder)+1:]
		}
	}
	return filepath.Base(file)
}
