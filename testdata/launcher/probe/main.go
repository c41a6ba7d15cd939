// Probe makes one system call that no base tool does, and prints how it went. It is built with plain Go.
package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"
)

// So main stays on the first thread.
func init() { runtime.LockOSThread() }

func main() {
	if err := attempt(os.Args[1], os.Args[2:]); err != nil {
		fmt.Println("failed:", err)
		os.Exit(1)
	}
	fmt.Println("done")
}

func attempt(action string, args []string) error {
	switch action {
	case "send":
		connection, err := net.Dial(args[0], args[1])
		if err == nil {
			_, err = connection.Write([]byte("hello"))
		}
		return err
	case "sendto", "sendmsg":
		port, _ := strconv.Atoi(args[0])
		to := &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}, Port: port}
		socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM, 0)
		if err != nil {
			return err
		} else if action == "sendto" {
			return syscall.Sendto(socket, []byte("hello"), 0, to)
		}
		return syscall.Sendmsg(socket, []byte("hello"), nil, to, 0)
	case "serve-self":
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		return attempt("send", []string{args[0], listener.Addr().String()})
	case "serve":
		// It opens its port only once it is told to, and serves until its input ends.
		os.Stdin.Read(make([]byte, 1))
		listener, err := net.Listen(args[0], args[1])
		if err != nil {
			return err
		}
		go http.Serve(listener, http.NotFoundHandler())
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	case "get":
		response, err := http.Get(args[0])
		if err == nil {
			_, err = io.Copy(os.Stdout, response.Body)
		}
		return err
	case "fchmod":
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		return file.Chmod(0o600)
	case "make-and-fchmod":
		old, err := os.Open(args[1])
		if err != nil {
			return err
		}
		made, err := os.Create(args[0])
		if err != nil {
			return err
		}
		return errors.Join(made.Chmod(0o400), old.Chmod(0o400))
	case "openat2":
		var how [3]uint64
		path, _ := syscall.BytePtrFromString(args[0])
		here := -100
		fd, _, errno := syscall.Syscall6(437, uintptr(here), uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(&how)), 24, 0, 0)
		if errno != 0 {
			return errno
		}
		_, err := io.Copy(os.Stdout, os.NewFile(fd, ""))
		return err
	case "call":
		return call(args)
	case "io_uring":
		var parameters [120]byte
		if _, _, errno := syscall.Syscall(425, 1, uintptr(unsafe.Pointer(&parameters)), 0); errno != 0 {
			return errno
		}
		return nil
	case "hold-200MB-without-main-thread":
		go func() {
			time.Sleep(200 * time.Millisecond)
			fmt.Println(attempt("hold-200MB", nil))
			os.Exit(1)
		}()
		syscall.Syscall(syscall.SYS_EXIT, 0, 0, 0)
	case "hold-200MB":
		memory := make([]byte, 200e6)
		for i := 0; i < len(memory); i += 4096 {
			memory[i] = 1
		}
		time.Sleep(time.Minute)
		return fmt.Errorf("nothing stopped %d bytes", len(memory))
	}
	return fmt.Errorf("unknown action %q", action)
}
