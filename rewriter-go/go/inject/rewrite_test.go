package inject

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const sample = `package sample

func Remove(dir, name string) (n int, err error) { return first, nil }

func (h *Handle) Close(
	force bool,
) error {
	return second
}
`

func rewriteSample(t *testing.T, rows string) ([]File, error) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range map[string]string{
		"sample.go":        sample,
		"hooks/a.hooks":    "[sample]\n" + rows,
		"runtime/check.go": "package runtime\n\nfunc CheckIt(path string) error { return nil }\n",
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return Rewrite(Request{
		Package: "sample", Files: []string{filepath.Join(folder, "sample.go")},
		Target: Target{OS: "linux", Arch: "amd64", Version: "go1.25.1"},
		Hooks:  filepath.Join(folder, "hooks"), Runtime: filepath.Join(folder, "runtime"),
	})
}

func TestChecksGoInAndNoPositionMoves(t *testing.T) {
	files, err := rewriteSample(t, "Remove: @check_it($1)\nHandle.Close: { return $real(!$0) }\n")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"if __cpe_err := __cpe_check_it(name); __cpe_err != nil { return *new(int), __cpe_err }",
		"return h.__cpe_real_Close(!force)",
	} {
		if !strings.Contains(files[0].Text, want) {
			t.Errorf("no %q in\n%s", want, files[0].Text)
		}
	}
	if want := "//go:linkname __cpe_check_it syscall.__cpe_check_it"; !strings.Contains(files[1].Text, want) {
		t.Errorf("no %q in\n%s", want, files[1].Text)
	}
	before, after := markPositions(t, files[0].Original, sample), markPositions(t, "copy.go", files[0].Text)
	if len(before) != 2 || !slices.Equal(before, after) {
		t.Errorf("positions were %v, and are %v", before, after)
	}
}

func markPositions(t *testing.T, name, text string) (positions []string) {
	files := token.NewFileSet()
	syntax, err := parser.ParseFile(files, name, text, 0)
	if err != nil {
		t.Fatal(err)
	}
	ast.Inspect(syntax, func(node ast.Node) bool {
		if mark, isName := node.(*ast.Ident); isName && (mark.Name == "first" || mark.Name == "second") {
			positions = append(positions, files.Position(mark.Pos()).String())
		}
		return true
	})
	return positions
}

func TestARowWithoutAPlaceFailsAndNamesTheGoVersion(t *testing.T) {
	for _, rows := range []string{"Gone: @check_it($0)", "Remove: @check_it($2)", "Remove: @check_nothing($0)"} {
		if _, err := rewriteSample(t, rows); err == nil || !strings.Contains(err.Error(), "go1.25.1") {
			t.Errorf("%s: got %v", rows, err)
		}
	}
}

func TestRowsForOtherTargetsAreLeftOut(t *testing.T) {
	files, err := rewriteSample(t, "Gone if go1.26: @check_it($0)\nGone if windows: @check_it($0)\nGone?: @check_it($0)")
	if err != nil || len(files) != 0 {
		t.Errorf("got %v, %v", files, err)
	}
}
