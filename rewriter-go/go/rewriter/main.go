// Command rewriter is the Go half of the toolexec wrapper.
//
// It reads its arguments from stdin and writes its answer to stdout, both as fields ended by NUL,
// since a package may have more files than a command line has room for:
//
//	inject PACKAGE OS ARCH VERSION HOOKS RUNTIME OUT FILE...   gives pairs: original (or empty), new file
//	gate WORK FILE...                                          gives fours: file, line, import, usage
//
// The answer ends with the field "done". A refusal goes to stderr, with exit status 3.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gofence/rewriter/gate"
	"gofence/rewriter/inject"
)

const exitRefused = 3

func main() {
	answer, err := serve()
	if err == nil {
		_, err = os.Stdout.WriteString(strings.Join(append(answer, "done"), "\x00") + "\x00")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(exitRefused)
	}
}

func serve() ([]string, error) {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		return nil, err
	}
	switch args := strings.Split(strings.TrimSuffix(string(input), "\x00"), "\x00"); {
	case args[0] == "gate" && len(args) > 1:
		return listUses(args[1], args[2:])
	case args[0] == "inject" && len(args) > 7:
		target := inject.Target{OS: args[2], Arch: args[3], Version: args[4]}
		return rewrite(inject.Request{Package: args[1], Target: target, Hooks: args[5], Runtime: args[6], Files: args[8:]}, args[7])
	}
	return nil, errors.New("the rewriter got a request that it does not know")
}

// listUses takes the files in the folder work for the toolchain's own.
func listUses(work string, files []string) (answer []string, err error) {
	for _, file := range files {
		var uses []gate.Use
		if filepath.Dir(file) == work {
			file, uses, err = gate.Generated(file)
		} else {
			uses, err = gate.File(file)
		}
		if err != nil {
			return nil, err
		}
		if filepath.Dir(file) == work {
			continue
		}
		// A file with no uses is listed too, since it tells whose the package is.
		for _, use := range append(uses, gate.Use{}) {
			answer = append(answer, file, strconv.Itoa(use.Line), use.Import, use.Usage)
		}
	}
	return answer, nil
}

func rewrite(request inject.Request, out string) (answer []string, err error) {
	files, err := inject.Rewrite(request)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		path := filepath.Join(out, file.Name)
		if err := os.WriteFile(path, []byte(file.Text), 0o666); err != nil {
			return nil, err
		}
		answer = append(answer, file.Original, path)
	}
	return answer, nil
}
