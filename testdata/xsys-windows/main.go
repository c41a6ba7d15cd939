//go:build windows

// Command xsys-windows tries to change the folder that it is given, through golang.org/x/sys/windows
// and os.Root, and prints whether each call was denied.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

func main() {
	name := func(file string) *uint16 { return windows.StringToUTF16Ptr(os.Args[1] + `\` + file) }
	handle, err := windows.CreateFile(name("a"), windows.GENERIC_WRITE, 0, nil, windows.CREATE_ALWAYS, 0, 0)
	windows.CloseHandle(handle)
	results := []error{
		err,
		windows.CreateDirectory(name("folder"), nil),
		windows.SetFileAttributes(name("first"), windows.FILE_ATTRIBUTE_NORMAL),
		windows.MoveFileEx(name("first"), name("moved"), 0),
		windows.DeleteFile(name("second")),
	}
	root, err := os.OpenRoot(os.Args[1])
	if err != nil {
		panic(err)
	}
	for _, err := range append(results, root.Mkdir("in-root", 0o755), root.WriteFile("b", nil, 0o644), root.Rename("third", "renamed")) {
		switch {
		case err == nil:
			fmt.Print("ok ")
		case errors.Is(err, fs.ErrPermission):
			fmt.Print("denied ")
		default:
			fmt.Printf("(%v) ", err)
		}
	}
}
