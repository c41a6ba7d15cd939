package main

import (
	"go/ast"
	"go/constant"
	"os"
	"path/filepath"
	"strings"
)

const writingFlags = int64(os.O_WRONLY | os.O_RDWR | os.O_APPEND | os.O_CREATE | os.O_TRUNC)

// site is a call whose function is resolved.
type site struct {
	*program
	function string
	// arguments leaves out the receiver of a method expression.
	arguments []ast.Expr
	spreads   bool
}

func (p *program) site(expression *ast.CallExpr) site {
	callee := p.definition(expression.Fun)
	at := site{p, fullName(p.info.Uses[lastName(callee)]), expression.Args, expression.Ellipsis.IsValid()}
	if method, isSelected := callee.(*ast.SelectorExpr); isSelected && p.info.Types[method.X].IsType() && len(at.arguments) > 0 {
		at.arguments = at.arguments[1:]
	}
	return at
}

// argument is nil where one call's results fill several parameters.
func (s site) argument(position int) ast.Expr {
	if position >= len(s.arguments) {
		return nil
	}
	return s.arguments[position]
}

// rest is the value of the variadic parameter that starts at position.
func (s site) rest(position int) ([]string, bool) {
	if s.spreads {
		return s.list(s.argument(position))
	}
	return s.allTexts(s.arguments[min(position, len(s.arguments)):])
}

func at(positions ...int) operands {
	return func(s site) (values []string) {
		for _, position := range positions {
			value, isKnown := s.text(s.argument(position))
			if !isKnown {
				return nil
			}
			values = append(values, value)
		}
		return values
	}
}

func every(s site) []string {
	values, _ := s.rest(0)
	return values
}

func joined(s site) []string {
	if values := every(s); values != nil {
		return []string{filepath.Join(values...)}
	}
	return nil
}

func (s site) openFlags() (flags int64, isKnown bool) {
	if !strings.HasSuffix(s.function, ".OpenFile") && s.function != "syscall.Open" && !strings.HasSuffix(s.function, "/unix.Open") {
		return 0, false
	}
	return s.integer(1)
}

func (s site) integer(position int) (int64, bool) {
	value := s.info.Types[s.definition(s.argument(position))].Value
	if value == nil {
		return 0, false
	}
	return constant.Int64Val(constant.ToInt(value))
}

func opened(s site) []string {
	if _, isKnown := s.openFlags(); !isKnown {
		return nil
	}
	return at(0)(s)
}

func temporary(s site) []string {
	values := at(0, 1)(s)
	if values == nil || values[0] == "" && s.SetsVariables {
		return nil
	}
	if values[0] == "" {
		values[0] = s.Temp
	}
	if !strings.Contains(values[1], "*") {
		values[1] += "*"
	}
	return []string{filepath.Join(values...)}
}

func command(position int) operands {
	return func(s site) []string {
		name := at(position)(s)
		arguments, isKnown := s.rest(position + 1)
		if name == nil || !isKnown || s.editsCommands {
			return nil
		}
		return append(name, arguments...)
	}
}

// process is for the functions that take a path, which is not looked up on PATH, and an argv.
func process(s site) []string {
	path := at(0)(s)
	argv, isKnown := s.list(s.argument(1))
	if path == nil || !isKnown || len(argv) == 0 {
		return nil
	}
	if filepath.Base(path[0]) == path[0] {
		path[0] = "./" + path[0]
	}
	return append(path, argv[1:]...)
}

// foreignProcess knows the two pids that can never be the program's own. Signal 0 sends nothing.
func foreignProcess(s site) []string {
	pid, _ := s.integer(0)
	if signal, _ := s.integer(1); signal == 0 {
		return nil
	}
	return map[int64][]string{1: {"process 1"}, -1: {"every process"}}[pid]
}

// variableName is unknown in a program that sets variables, since those are never hidden.
func variableName(s site) []string {
	if s.SetsVariables {
		return nil
	}
	return at(0)(s)
}

// socket is for a network followed by an address.
func socket(position int) operands {
	return func(s site) []string {
		values := at(position, position+1)(s)
		switch {
		case values == nil:
			return nil
		case strings.HasPrefix(values[0], "unix"):
			return []string{"unix:" + values[1]}
		}
		return values[1:]
	}
}

func loopback(site) []string {
	return []string{"127.0.0.1:0"}
}

func location(s site) []string {
	return s.url(0)
}

// requested follows a request back to where it was made.
func requested(s site) []string {
	made, isCall := s.definition(s.argument(0)).(*ast.CallExpr)
	if !isCall {
		return nil
	}
	switch maker := s.site(made); maker.function {
	case "net/http.NewRequest":
		return maker.url(1)
	case "net/http.NewRequestWithContext":
		return maker.url(2)
	}
	return nil
}

// url needs only the start of its argument, up to the end of the host.
func (s site) url(position int) []string {
	text, isWhole := s.prefix(s.argument(position))
	scheme, rest, _ := strings.Cut(text, "://")
	if scheme != "http" && scheme != "https" || s.reroutesHTTP {
		return nil
	}
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		return []string{scheme + "://" + rest[:end]}
	} else if isWhole {
		return []string{text}
	}
	return nil
}
