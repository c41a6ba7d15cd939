package runtime

import "syscall"

// isKernelFamily is true of the families that only talk to the kernel, as net.Interfaces does.
func isKernelFamily(family int) bool {
	return family == syscall.AF_UNSPEC || family == syscall.AF_NETLINK || family == syscall.AF_ALG
}

func isMultipath(handle socketHandle) bool {
	const protocolMPTCP = 262
	protocol, _ := syscall.GetsockoptInt(handle, syscall.SOL_SOCKET, syscall.SO_PROTOCOL)
	return protocol == protocolMPTCP
}
