package runtime

import "syscall"

type socketHandle = syscall.Handle

func isKernelFamily(family int) bool { return family == syscall.AF_UNSPEC }

func isDatagram(handle socketHandle) bool {
	const optionType = 0x1008
	kind, _ := syscall.GetsockoptInt(handle, syscall.SOL_SOCKET, optionType)
	return kind == syscall.SOCK_DGRAM
}

func isMultipath(socketHandle) bool { return false }
