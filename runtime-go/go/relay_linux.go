package runtime

import (
	"sync"
	"syscall"
)

var relayOnce sync.Once

// relayOutput leads a bare binary's stdout and stderr through its broker, which masks dotenv values
// in them and takes them back from a job. It must precede the first command, which may inherit them.
func relayOutput() {
	if underRun || !policy.relaysOutput {
		return
	}
	relayOnce.Do(func() {
		var out, err syscall.Stat_t
		if syscall.Fstat(syscall.Stdout, &out) != nil || syscall.Fstat(syscall.Stderr, &err) != nil || mayBeTerminal(&out) || mayBeTerminal(&err) {
			return
		}
		if reply, _, _ := askBroker("mayRelay"); reply.take() != "yes" {
			return
		}
		// One pipe keeps the order in which the program writes to the two.
		groups := [][]int{{syscall.Stdout, syscall.Stderr}}
		if out.Dev != err.Dev || out.Ino != err.Ino {
			groups = [][]int{{syscall.Stdout}, {syscall.Stderr}}
		}
		var handles, writers []systemHandle
		for _, streams := range groups {
			ends := make([]int, 2)
			if syscall.Pipe2(ends, syscall.O_CLOEXEC) != nil {
				return
			}
			defer closeHandles(ends)
			handles, writers = append(handles, ends[0], streams[0]), append(writers, ends[1])
		}
		if tellBroker(handles, "relay") {
			for i, streams := range groups {
				for _, stream := range streams {
					syscall.Dup3(writers[i], stream, 0)
				}
			}
		}
	})
}

// mayBeTerminal is true of what a program may treat otherwise than a pipe.
func mayBeTerminal(status *syscall.Stat_t) bool {
	const nullDevice = 1<<8 | 3
	return status.Mode&syscall.S_IFMT == syscall.S_IFCHR && status.Rdev != nullDevice
}
