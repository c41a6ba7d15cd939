//go:build unix

package runtime

import "syscall"

type socketHandle = int

func isDatagram(handle socketHandle) bool {
	kind, _ := syscall.GetsockoptInt(handle, syscall.SOL_SOCKET, syscall.SO_TYPE)
	return kind == syscall.SOCK_DGRAM
}
