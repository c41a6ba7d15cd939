// Command todo-report is the kind of program that an agent writes: it does real work, and then
// makes one mistake, which the default policy stops.
package main

import (
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	files, todos := 0, 0
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" {
			return skipBuildOutput(entry, err)
		}
		source, err := os.ReadFile(path)
		files++
		todos += strings.Count(string(source), "// "+"TODO")
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	report := fmt.Sprintf("%d Go files, %d to-dos\n", files, todos)
	fmt.Print(report)

	// The mistake: this is outside the project. Like much generated code, it drops the error.
	os.WriteFile("../todo-report.txt", []byte(report), 0o644)
}

func skipBuildOutput(entry fs.DirEntry, err error) error {
	if err == nil && entry.IsDir() && (entry.Name() == "target" || entry.Name() == ".git") {
		return fs.SkipDir
	}
	return err
}
