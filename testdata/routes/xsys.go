//go:build linux && xsys

package main

import (
	"maps"

	"golang.org/x/sys/unix"
)

// These are in every release of golang.org/x/sys since 2019.
func init() {
	times, exactTimes := make([]unix.Timeval, 2), make([]unix.Timespec, 2)
	to := func(port int) unix.Sockaddr { return &unix.SockaddrInet4{Addr: loopback, Port: port} }
	maps.Copy(steps, map[string]func(string) error{
		"Open":   func(d string) error { return last(unix.Open(d+"file", unix.O_RDONLY, 0)) },
		"Openat": func(d string) error { return last(unix.Openat(handle(d+"tree"), "../file", unix.O_RDWR, 0)) },
		"Creat":  func(d string) error { return last(unix.Creat("new", 0o644)) },
		"Mkdir":  func(d string) error { return unix.Mkdir(d+"new", 0o755) },
		"Mkfifo": func(d string) error { return unix.Mkfifo(d+"new", 0o644) },
		"Unlink": func(d string) error { return unix.Unlink(d + "file") },
		"Rmdir":  func(d string) error { return unix.Rmdir(d + "empty") },
		"Rename": func(d string) error { return unix.Rename(d+"file", d+"new") },
		"Renameat2": func(d string) error {
			return unix.Renameat2(handle(d), "file", handle(d), "other", unix.RENAME_EXCHANGE)
		},
		"Link":     func(d string) error { return unix.Link(d+"file", d+"new") },
		"Symlink":  func(d string) error { return unix.Symlink("file", d+"new") },
		"Truncate": func(d string) error { return unix.Truncate(d+"file", 1) },

		"Chmod":     func(d string) error { return unix.Chmod(d+"file", 0o600) },
		"Fchmod":    func(d string) error { return unix.Fchmod(handle(d+"file"), 0o600) },
		"Chown":     func(d string) error { return unix.Chown(d+"file", -1, unix.Getgid()) },
		"Lchown":    func(d string) error { return unix.Lchown(d+"link", -1, unix.Getgid()) },
		"Fchown":    func(d string) error { return unix.Fchown(handle(d+"file"), -1, unix.Getgid()) },
		"Utime":     func(d string) error { return unix.Utime(d+"file", &unix.Utimbuf{}) },
		"Utimes":    func(d string) error { return unix.Utimes(d+"file", times) },
		"Futimes":   func(d string) error { return unix.Futimes(handle(d+"file"), times) },
		"Futimesat": func(d string) error { return unix.Futimesat(handle(d), "file", times) },
		"UtimesNanoAt": func(d string) error {
			return unix.UtimesNanoAt(handle(d), "link", exactTimes, unix.AT_SYMLINK_NOFOLLOW)
		},

		"Setxattr":     func(d string) error { return unix.Setxattr(d+"file", "user.a", nil, 0) },
		"Lsetxattr":    func(d string) error { return unix.Lsetxattr(d+"link", "user.a", nil, 0) },
		"Fsetxattr":    func(d string) error { return unix.Fsetxattr(handle(d+"file"), "user.a", nil, 0) },
		"Removexattr":  func(d string) error { return unix.Removexattr(d+"file", "user.a") },
		"Lremovexattr": func(d string) error { return unix.Lremovexattr(d+"link", "user.a") },
		"Fremovexattr": func(d string) error { return unix.Fremovexattr(handle(d+"file"), "user.a") },
		"Getxattr":     func(d string) error { return last(unix.Getxattr(d+"file", "user.a", nil)) },
		"Llistxattr":   func(d string) error { return last(unix.Llistxattr(d+"link", nil)) },
		"InotifyAddWatch": func(d string) error {
			watcher, _ := unix.InotifyInit1(0)
			return last(unix.InotifyAddWatch(watcher, d+"tree", unix.IN_CREATE))
		},

		"Kill":   func(string) error { return unix.Kill(bystander, unix.SIGCONT) },
		"Tgkill": func(string) error { return unix.Tgkill(bystander, bystander, unix.SIGCONT) },

		"Connect": func(string) error { return unix.Connect(stream(), to(tcpPort)) },
		"Connect-unix": func(string) error {
			return unix.Connect(socket(unix.AF_UNIX, unix.SOCK_STREAM), &unix.SockaddrUnix{Name: unixSocket})
		},
		"Sendto":  func(string) error { return unix.Sendto(datagram(), nil, 0, to(udpPort)) },
		"Sendmsg": func(string) error { return unix.Sendmsg(datagram(), []byte{1}, nil, to(udpPort), 0) },
		"Bind":    func(string) error { return unix.Bind(stream(), to(0)) },
	})
}
