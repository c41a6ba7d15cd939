package inject

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"slices"
	"strings"
)

// source is a parsed file, and the changes to make to its text.
type source struct {
	path    string
	text    []byte
	syntax  *ast.File
	lines   *token.File
	splices []splice
}

type splice struct {
	from, to int
	text     string
}

func parseSource(path string, text []byte) (*source, error) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	return &source{path: path, text: text, syntax: syntax, lines: files.File(syntax.Pos())}, nil
}

func parseSources(paths []string) (files []*source, err error) {
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		file, err := parseSource(path, text)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (s *source) between(from, to token.Pos) string {
	return string(s.text[s.lines.Offset(from):s.lines.Offset(to)])
}

func (s *source) textOf(node ast.Node) string { return s.between(node.Pos(), node.End()) }

func (s *source) replace(from, to token.Pos, text string) {
	s.splices = append(s.splices, splice{s.lines.Offset(from), s.lines.Offset(to), text})
}

func (s *source) spliced() string {
	slices.SortStableFunc(s.splices, func(a, b splice) int { return a.from - b.from })
	var out strings.Builder
	done := 0
	for _, change := range s.splices {
		out.Write(s.text[done:change.from])
		out.WriteString(change.text)
		done = change.to
	}
	out.Write(s.text[done:])
	return out.String()
}
