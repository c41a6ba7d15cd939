package runtime

import "syscall"

type socketHandle = int

// isKernelFamily is true of the families that only talk to the kernel.
func isKernelFamily(family int) bool {
	return family == syscall.AF_UNSPEC || family == syscall.AF_ROUTE || family == syscall.AF_SYSTEM
}

func isDatagram(handle socketHandle) bool {
	kind, _ := syscall.GetsockoptInt(handle, syscall.SOL_SOCKET, syscall.SO_TYPE)
	return kind == syscall.SOCK_DGRAM
}

func isMultipath(socketHandle) bool { return false }
