//go:build linux && !xsys

package main

import (
	"maps"
	"syscall"
)

func init() {
	times := make([]syscall.Timeval, 2)
	to := func(port int) syscall.Sockaddr { return &syscall.SockaddrInet4{Addr: loopback, Port: port} }
	maps.Copy(steps, map[string]func(string) error{
		"Open":        func(d string) error { return last(syscall.Open(d+"file", syscall.O_WRONLY, 0)) },
		"Openat":      func(d string) error { return last(syscall.Openat(handle(d+"tree"), "../file", syscall.O_RDWR, 0)) },
		"Creat":       func(d string) error { return last(syscall.Creat(d+"new", 0o644)) },
		"Mkdirat":     func(d string) error { return syscall.Mkdirat(handle(d), "new", 0o755) },
		"Mkfifo":      func(d string) error { return syscall.Mkfifo(d+"new", 0o644) },
		"Unlinkat":    func(d string) error { return syscall.Unlinkat(handle(d), "file") },
		"Rmdir":       func(d string) error { return syscall.Rmdir(d + "empty") },
		"Renameat":    func(d string) error { return syscall.Renameat(handle(d), "file", handle(d+"tree"), "new") },
		"Fchmodat":    func(d string) error { return syscall.Fchmodat(handle(d), "file", 0o600, 0) },
		"Fchownat":    func(d string) error { return syscall.Fchownat(handle(d), "file", -1, syscall.Getgid(), 0) },
		"Utime":       func(d string) error { return syscall.Utime(d+"file", &syscall.Utimbuf{}) },
		"Utimes":      func(d string) error { return syscall.Utimes(d+"file", times) },
		"Futimes":     func(d string) error { return syscall.Futimes(handle(d+"file"), times) },
		"Futimesat":   func(d string) error { return syscall.Futimesat(handle(d), "file", times) },
		"Setxattr":    func(d string) error { return syscall.Setxattr(d+"file", "user.a", nil, 0) },
		"Removexattr": func(d string) error { return syscall.Removexattr(d+"file", "user.a") },
		"Getxattr":    func(d string) error { return last(syscall.Getxattr(d+"file", "user.a", nil)) },
		"Listxattr":   func(d string) error { return last(syscall.Listxattr(d+"file", nil)) },
		"InotifyAddWatch": func(d string) error {
			watcher, _ := syscall.InotifyInit()
			return last(syscall.InotifyAddWatch(watcher, d+"tree", syscall.IN_CREATE))
		},

		"ForkExec": func(string) error { return last(syscall.ForkExec("/bin/true", []string{"true"}, nil)) },
		"Kill":     func(string) error { return syscall.Kill(bystander, syscall.SIGCONT) },
		"Tgkill":   func(string) error { return syscall.Tgkill(bystander, bystander, syscall.SIGCONT) },

		"Connect": func(string) error { return syscall.Connect(stream(), to(tcpPort)) },
		"Sendto":  func(string) error { return syscall.Sendto(datagram(), nil, 0, to(udpPort)) },
		"Sendmsg": func(string) error { return syscall.Sendmsg(datagram(), []byte{1}, nil, to(udpPort), 0) },
		"Bind":    func(string) error { return syscall.Bind(stream(), to(0)) },
	})
}
