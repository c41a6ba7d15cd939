//go:build unix && !linux

package runtime

import "syscall"

// No handles travel here, and Go ignores SIGPIPE on anything but stdout and stderr.
const channelSendFlags, channelReceiveFlags = 0, 0

// runConfined has no kernel confinement to apply on this system; the broker has said so.
func runConfined(_ *commandPermit, _ *syscall.SysProcAttr, begin func() (int, error)) (int, error) {
	return begin()
}
