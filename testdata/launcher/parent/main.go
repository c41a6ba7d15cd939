// Parent starts commands in the ways that Go programs do. It is built with and without the sandbox.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

func main() {
	switch args := os.Args[2:]; os.Args[1] {
	case "behaviour":
		streamsAndFiles()
		signalsAndGroups()
		failures()
		manyAtOnce()
	case "run":
		command := exec.Command(args[0], args[1:]...)
		command.Stdout = os.Stdout
		var stderr strings.Builder
		command.Stderr = &stderr
		if err := command.Start(); err != nil {
			fmt.Println("start:", errors.Is(err, fs.ErrPermission), os.IsPermission(err), err)
			return
		}
		fmt.Printf("wait: %v, stderr: %q\n", command.Wait(), stderr.String())
	case "carry-on":
		exec.Command(args[0], args[1:]...).Run()
		fmt.Println(exec.Command("touch", "touched").Run())
		fmt.Println(os.WriteFile("written", nil, 0o644))
	case "leave":
		fmt.Println("start:", exec.Command(args[0], args[1:]...).Start())
	case "exec":
		path, _ := exec.LookPath(args[0])
		fmt.Println("exec:", syscall.Exec(path, args, os.Environ()))
	case "exec-as-named":
		fmt.Println("exec:", syscall.Exec(args[0], args, os.Environ()))
	case "write":
		for _, path := range args {
			fmt.Println("write:", os.WriteFile(path, []byte("new"), 0o644))
		}
	case "write-at-once":
		var writers sync.WaitGroup
		for _, path := range args {
			writers.Add(1)
			go func() { defer writers.Done(); os.WriteFile(path, []byte("new"), 0o644) }()
		}
		writers.Wait()
	case "hold-60MB-and-start":
		held := make([]byte, 60_000_000)
		for at := 0; at < len(held); at += 1000 {
			held[at] = 1
		}
		for range 300 {
			exec.Command("true").Run()
		}
		fmt.Println("held", held[0])
	case "sibling":
		sleeper := exec.Command("sleep", "60")
		sleeper.Start()
		fmt.Println(exec.Command("./job", strconv.Itoa(sleeper.Process.Pid)).Run(), sleeper.Wait())
	}
}

func streamsAndFiles() {
	reader, writer, _ := os.Pipe()
	command := exec.Command("sh", "-c", `cat; basename "$PWD"; echo "$GREETING"; echo extra >&3; echo err >&2; exit 7`)
	command.Stdin, command.Dir, command.Env = strings.NewReader("in\n"), "sub", []string{"GREETING=hi", "PATH=" + os.Getenv("PATH")}
	command.ExtraFiles = []*os.File{writer}
	output, err := command.CombinedOutput()
	writer.Close()
	extra, _ := io.ReadAll(reader)
	fmt.Printf("%q %q %v\n", output, extra, err)

	command = exec.Command("cat", "/proc/self/cmdline")
	command.Args[0] = "renamed"
	output, err = command.Output()
	fmt.Printf("%q %v\n", output, err)

	output, err = exec.Command("ls", "/proc/self/fd").Output()
	fmt.Printf("%q %v\n", output, err)

	command = exec.Command("readlink", "/proc/self")
	output, _ = command.Output()
	fmt.Println("pid is the command's:", strings.TrimSpace(string(output)) == strconv.Itoa(command.Process.Pid))
}

func signalsAndGroups() {
	command := exec.Command("sleep", "60")
	command.Start()
	fmt.Println(command.Process.Kill(), command.Wait())

	command = exec.Command("sh", "-c", "echo ready; sleep 60")
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, _ := command.StdoutPipe()
	command.Start()
	bufio.NewReader(stdout).ReadString('\n')
	fmt.Println(syscall.Kill(-command.Process.Pid, syscall.SIGTERM), command.Wait())

	command = exec.Command("sleep", "0.2")
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	fmt.Println("with Pdeathsig:", command.Run())

	limited, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	fmt.Println(exec.CommandContext(limited, "sleep", "60").Run() != nil)
}

func failures() {
	fmt.Println(exec.Command("./missing").Run())
	fmt.Println(exec.Command("./README.md").Run())
	_, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
	fmt.Println("other children:", err)
}

// manyAtOnce would hang if a start ever waited for a goroutine that its own vfork had frozen.
func manyAtOnce() {
	runtime.GOMAXPROCS(1)
	results := make(chan error)
	for range 20 {
		go func() { runtime.GC(); results <- exec.Command("cat", "README.md").Run() }()
	}
	for range 20 {
		fmt.Print(<-results)
	}
	fmt.Println()
}
