package inject

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Hook is one row of the table. hooks/portable.hooks gives the format.
type Hook struct {
	Package string
	// Function is Name or Type.Name.
	Function string
	Optional bool
	Code     string
}

// ReadHooks gives the rows of every hook table in folder that apply to target.
func ReadHooks(folder string, target Target) (hooks []Hook, err error) {
	rows, err := readTables(folder, ".hooks", target)
	for _, row := range rows {
		name, optional := strings.CutSuffix(row.head, "?")
		hooks = append(hooks, Hook{Package: row.pkg, Function: name, Optional: optional, Code: row.body})
	}
	return hooks, err
}

// tableRow is "head: body" in the section of pkg.
type tableRow struct {
	pkg, head, body string
}

func readTables(folder, extension string, target Target) (all []tableRow, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != extension {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		rows, err := parseTable(string(text), target)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name(), err)
		}
		all = append(all, rows...)
	}
	return all, nil
}

func parseTable(text string, target Target) (rows []tableRow, err error) {
	var pkg string
	var sectionApplies bool
	for _, line := range joinContinuations(text) {
		if header, isHeader := strings.CutPrefix(line, "["); isHeader {
			if pkg, sectionApplies, err = conditional(strings.TrimSuffix(header, "]"), target); err != nil {
				return nil, err
			}
			continue
		}
		head, body, isRow := strings.Cut(line, ": ")
		if !isRow || pkg == "" {
			return nil, fmt.Errorf("%q is neither a section nor a row in one", line)
		}
		head, applies, err := conditional(head, target)
		if err != nil {
			return nil, err
		}
		if applies && sectionApplies {
			rows = append(rows, tableRow{pkg, head, body})
		}
	}
	return rows, nil
}

func conditional(text string, target Target) (name string, applies bool, err error) {
	name, expression, _ := strings.Cut(text, " if ")
	applies, err = target.satisfies(expression)
	return name, applies, err
}

func joinContinuations(text string) (lines []string) {
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimSpace(line); {
		case trimmed == "" || trimmed[0] == '#':
		case line[0] == ' ' && len(lines) > 0:
			lines[len(lines)-1] += " " + trimmed
		default:
			lines = append(lines, trimmed)
		}
	}
	return lines
}
