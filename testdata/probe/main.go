// Command probe does what its arguments say, so that one program serves many tests.
// Steps are separated by "+"; each prints its result or its error, and any error makes the status 1.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// A step takes its arguments and gives what to print.
type step func(args []string) (any, error)

var steps = map[string]step{}

func main() {
	status := 0
	for args := os.Args[1:]; len(args) > 0; {
		end := slices.Index(append(args[:len(args):len(args)], "+"), "+")
		result, err := steps[args[0]](args[1:end])
		if err != nil {
			status = 1
			fmt.Printf("%s failed: %v [is:%t os:%t missing:%t]\n", args[0], err,
				errors.Is(err, fs.ErrPermission), os.IsPermission(err), os.IsNotExist(err))
		} else {
			fmt.Printf("%s ok: %v\n", args[0], result)
		}
		args = args[min(end+1, len(args)):]
	}
	os.Exit(status)
}

func plain(do func(args []string) error) step {
	return func(args []string) (any, error) { return "", do(args) }
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
