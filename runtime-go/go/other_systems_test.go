package runtime

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// otherSystemsRows reads the table that policy-core/src/paths/other_systems.rs runs too.
func otherSystemsRows(t *testing.T, kind string) (rows [][]string) {
	table, err := os.ReadFile("../../testdata/paths/other-systems.tsv")
	for line := range strings.Lines(string(table)) {
		if fields := strings.Split(strings.TrimRight(line, "\r\n"), "\t"); fields[0] == kind {
			rows = append(rows, fields[1:])
		}
	}
	if len(rows) == 0 {
		t.Fatal("no rows of kind", kind, err)
	}
	return rows
}

func TestEveryWindowsSpellingComesToOne(t *testing.T) {
	for _, row := range otherSystemsRows(t, "windows") {
		portable := fromWindowsPath(row[0])
		if shown := toWindowsPath(portable); portable != row[1] || shown != row[2] {
			t.Errorf("%q gave %q and %q", row, portable, shown)
		}
		if again := fromWindowsPath(toVerbatimPath(portable)); isOnVolume(portable) && again != portable {
			t.Errorf("%q came back from the system as %q", portable, again)
		}
	}
}

func TestNamesAreOneWhereTheFileSystemSaysSo(t *testing.T) {
	for _, row := range otherSystemsRows(t, "names") {
		for system, fold := range map[string]func(string) string{"macos": foldCaseAndAccents, "windows": foldCaseAlone} {
			if (fold(row[0]) == fold(row[1])) != strings.Contains(row[2], system) {
				t.Errorf("%s: %+q gave %+q and %+q", system, row, fold(row[0]), fold(row[1]))
			}
		}
	}
}

func TestFoldingKeepsTheMeaningOfGlobs(t *testing.T) {
	for _, row := range otherSystemsRows(t, "glob") {
		for _, fold := range []func(string) string{foldCaseAlone, foldCaseAndAccents} {
			if !matchesGlob(fold(row[0]), fold(row[1])) {
				t.Errorf("%q does not match", row)
			}
		}
	}
}

func TestMacPathsLeadThroughItsLinks(t *testing.T) {
	links := map[string]string{}
	for _, row := range otherSystemsRows(t, "link") {
		links[row[0]] = row[1]
	}
	openFiles := map[int]string{1: "/Users/me/build.log", 5: "/Users/me/.zshrc"}
	pathOf := func(fd int) (string, syscall.Errno) {
		if openFiles[fd] == "" {
			return "", syscall.EBADF
		}
		return openFiles[fd], 0
	}
	linkAt := func(path string) (string, syscall.Errno) {
		if target, isLink := macLink(path, pathOf); isLink {
			return target, 0
		} else if links[path] != "" {
			return links[path], 0
		}
		return "", errnoNotLink
	}
	// Unlike the judge, the runtime can ask what a descriptor has open.
	for _, row := range append(otherSystemsRows(t, "macos"), []string{"/dev/fd/5", "/Users/me/.zshrc"}) {
		place := resolveWith(row[0], true, linkAt)
		if place.stream {
			place.path = "stream"
		}
		if place.path != row[1] {
			t.Errorf("%q gave %q", row, place.path)
		}
	}
}

func TestWindowsCommandLinesSplitAsDocumented(t *testing.T) {
	for line, argv := range map[string][]string{
		``:                                nil,
		`git  status	-s `:                 {"git", "status", "-s"},
		`"C:\Program Files\git.exe" push`: {`C:\Program Files\git.exe`, "push"},
		`"C:\tools\" a`:                   {`C:\tools\`, "a"},
		`p "a b c" d ""`:                  {"p", "a b c", "d", ""},
		`p "ab\"c" "\\" d`:                {"p", `ab"c`, `\`, "d"},
		`p a\\\b d"e f"g h\`:              {"p", `a\\\b`, "de fg", `h\`},
		`p a\\\"b c`:                      {"p", `a\"b`, "c"},
		`p a\\\\"b c" d`:                  {"p", `a\\b c`, "d"},
		`p a"b"" c d`:                     {"p", `ab" c d`},
	} {
		if got := splitCommandLine(line); !slices.Equal(got, argv) {
			t.Errorf("%s gave %q", line, got)
		}
	}
}
