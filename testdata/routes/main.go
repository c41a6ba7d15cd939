//go:build linux

// Command routes takes every way to the system once, each in a folder of its own.
//
//	routes prepare ARENA
//	routes take ARENA TCP-PORT UDP-PORT UNIX-SOCKET BYSTANDER-PID
//
// Each step starts by making a folder called "step", which marks it both in a trace and in an audit log.
package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// steps get a folder that holds file, other, link (to file), empty/ and tree/inner/file.
var steps = map[string]func(d string) error{}

// The peers, which the test started.
var (
	tcpPort, udpPort, bystander int
	unixSocket                  string
	loopback                    = [4]byte{127, 0, 0, 1}
)

func main() {
	mode, arena := os.Args[1], os.Args[2]
	if mode == "take" {
		tcpPort, udpPort, unixSocket, bystander = number(os.Args[3]), number(os.Args[4]), os.Args[5], number(os.Args[6])
	}
	for _, name := range slices.Sorted(maps.Keys(steps)) {
		folder := filepath.Join(arena, name)
		if mode == "prepare" {
			prepare(folder)
			continue
		}
		must(os.Chdir(folder))
		os.Mkdir(folder+"/step", 0o755)
		fmt.Printf("%s: %v\n", name, steps[name](folder+"/"))
	}
}

func prepare(folder string) {
	must(os.MkdirAll(folder+"/tree/inner", 0o755))
	must(os.Mkdir(folder+"/empty", 0o755))
	for _, name := range []string{"file", "other", "tree/inner/file"} {
		must(os.WriteFile(folder+"/"+name, []byte(name), 0o644))
	}
	must(os.Symlink("file", folder+"/link"))
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func number(text string) int {
	value, err := strconv.Atoi(text)
	must(err)
	return value
}

func last[T any](_ T, err error) error { return err }

// handle opens for reading, which every policy of the test lets through.
func handle(path string) int {
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	must(err)
	return fd
}

func socket(family, kind int) int {
	fd, err := syscall.Socket(family, kind|syscall.SOCK_CLOEXEC, 0)
	must(err)
	return fd
}

func stream() int   { return socket(syscall.AF_INET, syscall.SOCK_STREAM) }
func datagram() int { return socket(syscall.AF_INET, syscall.SOCK_DGRAM) }
