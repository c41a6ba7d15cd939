package main

import (
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// call makes any system call. After its number, each argument is a number, s:TEXT, words:A,B,… for a
// structure of 64-bit fields, open:PATH for a descriptor that reads, or udp: for a socket.
func call(args []string) error {
	var words [7]uintptr
	var pinned runtime.Pinner
	defer pinned.Unpin()
	for i, arg := range args {
		var number int
		var err error
		switch kind, value, _ := strings.Cut(arg, ":"); kind {
		case "s":
			text := append([]byte(value), 0)
			pinned.Pin(&text[0])
			words[i] = uintptr(unsafe.Pointer(&text[0]))
			continue
		case "words":
			fields := new([32]uint64)
			for j, field := range strings.Split(value, ",") {
				if fields[j], err = strconv.ParseUint(field, 10, 64); err != nil {
					return err
				}
			}
			pinned.Pin(fields)
			words[i] = uintptr(unsafe.Pointer(fields))
			continue
		case "open":
			number, err = syscall.Open(value, syscall.O_RDONLY, 0)
		case "udp":
			number, err = syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
		default:
			number, err = strconv.Atoi(arg)
		}
		if err != nil {
			return err
		}
		words[i] = uintptr(number)
	}
	if _, _, errno := syscall.Syscall6(words[0], words[1], words[2], words[3], words[4], words[5], words[6]); errno != 0 {
		return errno
	}
	return nil
}
