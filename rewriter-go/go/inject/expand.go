package inject

import (
	"fmt"
	"go/ast"
	"strconv"
	"strings"
)

const errorName = prefix + "err"

// site is one function that a hook goes into.
type site struct {
	file     *source
	function *ast.FuncDecl
	runtime  *runtimePackage
	// called collects the runtime's functions that the package's hooks use.
	called map[string]bool
}

// functionName spells a declaration as the table does.
func functionName(function *ast.FuncDecl) string {
	if function.Recv == nil || len(function.Recv.List) != 1 {
		return function.Name.Name
	}
	receiver := function.Recv.List[0].Type
	if pointer, isPointer := receiver.(*ast.StarExpr); isPointer {
		receiver = pointer.X
	}
	if name, isName := receiver.(*ast.Ident); isName {
		return name.Name + "." + function.Name.Name
	}
	return ""
}

// apply keeps all that it adds on the line of the function's opening brace.
func (s site) apply(code string) error {
	statements, err := s.statements(code)
	if err == nil {
		statements, err = s.expand(statements)
	}
	if err != nil {
		return err
	}
	f := s.function
	if strings.Contains(code, "$real") {
		header := s.file.between(f.Pos(), f.Name.Pos()) + s.realName() + s.file.between(f.Name.End(), f.Body.Lbrace)
		statements += " }; " + header + "{"
	} else {
		statements += ";"
	}
	head := f.Body.Lbrace + 1
	position := s.file.lines.Position(head)
	s.file.replace(head, head, fmt.Sprintf(" %s/*line :%d:%d*/", statements, position.Line, position.Column))
	return nil
}

func (s site) realName() string { return prefix + "real_" + s.function.Name.Name }

func (s site) statements(code string) (string, error) {
	if strings.HasPrefix(code, "{") {
		return code, nil
	}
	call, results, hasResults := strings.Cut(code, " else ")
	if !hasResults {
		var types []string
		for _, field := range fields(s.function.Type.Results) {
			types = append(types, s.file.textOf(field.Type))
		}
		if len(types) == 0 || types[len(types)-1] != "error" {
			return "", fmt.Errorf("its last result is not an error")
		}
		for _, name := range types[:len(types)-1] {
			results += "*new(" + name + "), "
		}
		results += "$err"
	}
	return "if $err := " + call + "; $err != nil { return " + results + " }", nil
}

// expand replaces each $name and @name.
func (s site) expand(code string) (string, error) {
	var out strings.Builder
	for {
		at := strings.IndexAny(code, "$@")
		if at < 0 {
			return out.String() + code, nil
		}
		length := 1 + strings.IndexFunc(code[at+1:]+" ", func(c rune) bool {
			return c != '_' && (c < 'a' || c > 'z') && (c < '0' || c > '9')
		})
		meaning, err := s.meaning(code[at : at+length])
		if err != nil {
			return "", err
		}
		out.WriteString(code[:at] + meaning)
		code = code[at+length:]
	}
}

func (s site) meaning(word string) (string, error) {
	switch name := prefix + word[1:]; {
	case word[0] == '@' && s.runtime.signatures[name] == "":
		return "", fmt.Errorf("the runtime has no %s", word)
	case word[0] == '@':
		s.called[name] = true
		return name, nil
	case word == "$err":
		return errorName, nil
	case word == "$name":
		return strconv.Quote(s.file.syntax.Name.Name + "." + functionName(s.function)), nil
	case word == "$recv":
		return nameAt(s.function.Recv, 0)
	case word == "$real" && s.function.Recv == nil:
		return s.realName(), nil
	case word == "$real":
		receiver, err := nameAt(s.function.Recv, 0)
		return receiver + "." + s.realName(), err
	}
	position, err := strconv.Atoi(word[1:])
	if err != nil {
		return "", fmt.Errorf("%s means nothing", word)
	}
	return nameAt(s.function.Type.Params, position)
}

type field struct {
	Name string
	Type ast.Expr
}

// fields gives one element per parameter or result, however they are grouped.
func fields(list *ast.FieldList) (all []field) {
	if list == nil {
		return nil
	}
	for _, group := range list.List {
		if len(group.Names) == 0 {
			all = append(all, field{"_", group.Type})
		}
		for _, name := range group.Names {
			all = append(all, field{name.Name, group.Type})
		}
	}
	return all
}

func nameAt(list *ast.FieldList, position int) (string, error) {
	if all := fields(list); position < len(all) && all[position].Name != "_" {
		return all[position].Name, nil
	}
	return "", fmt.Errorf("it has no named parameter %d", position)
}
