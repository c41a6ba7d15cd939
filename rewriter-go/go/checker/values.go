package main

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"path"
	"path/filepath"
	"strings"
)

// longestText stops a chain of doublings from filling the memory.
const longestText = 1 << 20

// variable is what the source shows of one. If it never changes, it is as good as a constant.
type variable struct {
	value   ast.Expr
	changes bool
	uses    int
}

// variable gives a blank record for anything that is not one.
func (p *program) variable(name ast.Expr) *variable {
	identifier, _ := ast.Unparen(name).(*ast.Ident)
	object, isVariable := p.info.ObjectOf(identifier).(*types.Var)
	if !isVariable {
		return &variable{}
	}
	if p.variables[object] == nil {
		// Another package may assign to it.
		isShared := object.Exported() && object.Pkg().Name() != "main"
		p.variables[object] = &variable{changes: isShared}
	}
	return p.variables[object]
}

func (p *program) noteAssignments(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.Ident:
		if p.info.Uses[node] != nil {
			p.variable(node).uses++
		}
	case *ast.ValueSpec:
		for position, name := range node.Names {
			p.define(name, position, node.Values)
		}
	case *ast.AssignStmt:
		for position, target := range node.Lhs {
			if name, isName := target.(*ast.Ident); isName && p.info.Defs[name] != nil {
				p.define(name, position, node.Rhs)
			} else {
				p.variable(target).changes = true
			}
		}
	case *ast.IncDecStmt:
		p.variable(node.X).changes = true
	case *ast.RangeStmt:
		p.variable(node.Key).changes = true
		p.variable(node.Value).changes = true
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			p.variable(node.X).changes = true
		}
	}
	return true
}

// define lets a call with several results stand for the first of them.
func (p *program) define(name *ast.Ident, position int, values []ast.Expr) {
	if position < len(values) {
		p.variable(name).value = values[position]
	}
}

// definition follows variables that never change to the expression that set them.
func (p *program) definition(expression ast.Expr) ast.Expr {
	for {
		found := p.variable(expression)
		if found.changes || found.value == nil {
			return ast.Unparen(expression)
		}
		expression = found.value
	}
}

// text is the value of a string, if the source fixes it.
func (p *program) text(expression ast.Expr) (string, bool) {
	expression = p.definition(expression)
	known, isSeen := p.texts[expression]
	if !isSeen {
		if value, isKnown := p.evaluate(expression); isKnown && len(value) <= longestText {
			known = &value
		}
		p.texts[expression] = known
	}
	if known == nil {
		return "", false
	}
	return *known, true
}

func (p *program) evaluate(expression ast.Expr) (string, bool) {
	if value := p.info.Types[expression].Value; value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	switch expression := expression.(type) {
	case *ast.BinaryExpr:
		parts, isKnown := p.allTexts([]ast.Expr{expression.X, expression.Y})
		return strings.Join(parts, ""), isKnown && expression.Op == token.ADD
	case *ast.CallExpr:
		return p.site(expression).result()
	}
	return "", false
}

// result knows the functions with which programs usually build a path.
func (s site) result() (string, bool) {
	arguments, isKnown := s.rest(0)
	if !isKnown {
		return "", false
	}
	switch s.function {
	case "path/filepath.Join":
		return filepath.Join(arguments...), true
	case "path.Join":
		return path.Join(arguments...), true
	case "os.TempDir":
		return s.Temp, !s.SetsVariables
	case "os.UserHomeDir":
		return s.Home, !s.SetsVariables && s.Home != ""
	case "os.Getenv":
		return s.Home, !s.SetsVariables && s.Home != "" && arguments[0] == "HOME"
	}
	return "", false
}

// prefix is as much of the start of a string as the source fixes.
func (p *program) prefix(expression ast.Expr) (text string, isWhole bool) {
	if text, isWhole = p.text(expression); isWhole {
		return text, true
	}
	switch expression := p.definition(expression).(type) {
	case *ast.BinaryExpr:
		if text, isWhole = p.prefix(expression.X); isWhole {
			more, _ := p.prefix(expression.Y)
			text += more
		}
	case *ast.CallExpr:
		if at := p.site(expression); at.function == "fmt.Sprintf" {
			format, _ := p.text(at.argument(0))
			text, _, _ = strings.Cut(format, "%")
		}
	}
	return text, false
}

func (p *program) allTexts(expressions []ast.Expr) (texts []string, isKnown bool) {
	for _, expression := range expressions {
		text, isKnown := p.text(expression)
		if !isKnown {
			return nil, false
		}
		texts = append(texts, text)
	}
	return texts, true
}

// list is the value of a slice of strings. Any other use of a variable could change its elements.
func (p *program) list(expression ast.Expr) ([]string, bool) {
	if found := p.variable(expression); found.uses == 1 && !found.changes {
		expression = found.value
	}
	literal, isLiteral := ast.Unparen(expression).(*ast.CompositeLit)
	if !isLiteral {
		return nil, false
	}
	return p.allTexts(literal.Elts)
}
