package main

import (
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"time"
)

// seenAtInit is read before main and before any init function.
var seenAtInit = os.Environ()

func init() {
	steps["environ"] = func([]string) (any, error) { return seenAtInit, nil }
	steps["getenv"] = func(a []string) (any, error) { return "<" + os.Getenv(a[0]) + ">", nil }
	steps["setenv"] = plain(func(a []string) error { return os.Setenv(a[0], a[1]) })
	steps["parent-environ"] = func([]string) (any, error) {
		return os.ReadFile("/proc/" + strconv.Itoa(os.Getppid()) + "/environ")
	}
	steps["zone"] = func(a []string) (any, error) { return time.LoadLocation(a[0]) }
	steps["user"] = func([]string) (any, error) { return user.LookupId("0") }
	steps["kill"] = plain(func(a []string) error { return must(os.FindProcess(must(strconv.Atoi(a[0])))).Kill() })
	steps["sleep"] = plain(func(a []string) error { time.Sleep(must(time.ParseDuration(a[0]))); return nil })
	steps["start-many"] = plain(func(a []string) error {
		for range must(strconv.Atoi(a[0])) {
			child := exec.Command(a[1], a[2:]...)
			child.Stdout = os.Stdout
			if err := child.Start(); err != nil {
				return err
			}
			defer child.Wait()
		}
		return nil
	})
	steps["start-and-kill"] = plain(func(a []string) error {
		child := exec.Command(a[0], a[1:]...)
		if err := child.Start(); err != nil {
			return err
		}
		defer child.Wait()
		return child.Process.Kill()
	})
	steps["exec"] = func(a []string) (any, error) {
		output, err := exec.Command(a[0], a[1:]...).CombinedOutput()
		return string(output), err
	}
}
