// Command cpe-harness runs a model's Go code the way CPE's code mode does, and knows nothing of
// gofence: GOFLAGS and GOFENCE_POLICY in its environment are all that sandboxes the code.
//
//	cpe-harness FILE
//
// FILE declares func Run(ctx context.Context) ([]mcp.Content, error). It runs in the current folder.
package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const module = `module code-mode

go 1.24

require github.com/modelcontextprotocol/go-sdk v1.6.1
`

//go:embed main.go.txt
var mainTemplate string

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: cpe-harness FILE")
		os.Exit(2)
	}
	content, err := execute(os.Args[1])
	if err != nil {
		fmt.Fprintln(os.Stderr, "cpe-harness:", err)
		os.Exit(1)
	}
	fmt.Printf("%s\n", content)
}

// execute builds the model's file in a temp folder, runs it here, and returns its content as JSON.
func execute(file string) ([]byte, error) {
	code, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "cpe-code-mode-*")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)

	result := filepath.Join(folder, "content.json")
	program := filepath.Join(folder, "program.exe")
	entry := strings.Replace(mainTemplate, `"RESULT"`, strconv.Quote(result), 1)
	err = errors.Join(
		os.WriteFile(filepath.Join(folder, "go.mod"), []byte(module), 0o644),
		os.WriteFile(filepath.Join(folder, "main.go"), []byte(entry), 0o644),
		os.WriteFile(filepath.Join(folder, "run.go"), code, 0o644),
	)
	if err != nil {
		return nil, err
	}
	if err := run(folder, exec.Command("go", "mod", "tidy")); err != nil {
		return nil, err
	}
	if err := run(folder, exec.Command("go", "build", "-o", program, ".")); err != nil {
		return nil, err
	}
	if err := run("", inOwnGroup(exec.Command(program))); err != nil {
		return nil, err
	}
	return os.ReadFile(result)
}

// run passes the environment on, and lets the command's output through for the model to read.
func run(folder string, command *exec.Cmd) error {
	command.Dir, command.Stdout, command.Stderr = folder, os.Stdout, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(command.Args, " "), err)
	}
	return nil
}
