package main

import "syscall"

func init() {
	steps["short-name"] = func(a []string) (any, error) {
		short := make([]uint16, syscall.MAX_PATH)
		_, err := syscall.GetShortPathName(must(syscall.UTF16PtrFromString(a[0])), &short[0], syscall.MAX_PATH)
		return syscall.UTF16ToString(short), err
	}
}
