package runtime

import "syscall"

// isKernelFamily is true of the families that only talk to the kernel.
func isKernelFamily(family int) bool {
	return family == syscall.AF_UNSPEC || family == syscall.AF_ROUTE || family == syscall.AF_SYSTEM
}

func isMultipath(socketHandle) bool { return false }
