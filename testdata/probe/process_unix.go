//go:build unix

package main

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

func init() {
	steps["kill-raw"] = plain(func(a []string) error { return syscall.Kill(must(strconv.Atoi(a[0])), syscall.SIGKILL) })
	steps["kill-orphan"] = plain(func(a []string) error {
		printed := must(exec.Command(a[0]).Output())
		return syscall.Kill(must(strconv.Atoi(strings.TrimSpace(string(printed)))), syscall.SIGKILL)
	})
	steps["kill-own-group"] = func([]string) (any, error) {
		child := exec.Command("sleep", "600")
		child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := child.Start(); err != nil {
			return nil, err
		}
		if err := syscall.Kill(-child.Process.Pid, syscall.SIGTERM); err != nil {
			return nil, err
		}
		return child.Wait(), nil
	}
}
