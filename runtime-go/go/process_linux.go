package runtime

import (
	"runtime"
	"syscall"
	"unsafe"
)

// Landlock and seccomp bind one thread and whatever it starts. So a command is confined by starting
// it from a thread that is given up for the purpose. launcher/src/confine/linux/mod.rs is the twin.

const channelSendFlags, channelReceiveFlags = syscall.MSG_NOSIGNAL, syscall.MSG_CMSG_CLOEXEC

// threadConfinement is the broker's plan for one command.
type threadConfinement struct {
	rulesets    []systemHandle
	filter      string
	filterFlags int
	// needsMemoryProxy is true where only an ancestor may read the command's memory, as under Yama.
	needsMemoryProxy bool
}

func runConfined(permit *commandPermit, sys *syscall.SysProcAttr, begin func() (int, error)) (pid int, err error) {
	defer closeHandles(permit.handles)
	fields := &permit.confinement
	plan := threadConfinement{permit.handles, fields.take(), parseNumber(fields.take(), 10), fields.take() != ""}
	if len(plan.rulesets) == 0 && plan.filter == "" {
		return begin()
	}
	// The two goroutines take turns. The confined thread cannot send the listener itself, since its
	// sendmsg would wait for the very supervisor that needs the listener.
	listener, turn := lostHandle, make(chan bool)
	onSpareThread(func() {
		listener, err = plan.applyToThread()
		turn <- true
		if !<-turn {
			return
		}
		pid, err = begin()
		child, outlivesThread := pid, err != nil || sys == nil || sys.Pdeathsig == 0
		turn <- true
		if !outlivesThread {
			awaitExit(child)
		}
	})
	<-turn
	if err == nil && listener != lostHandle {
		err = handOver(listener, permit.number, plan.needsMemoryProxy)
	}
	if err != nil {
		turn <- false
		if _, wasLost := err.(lostBroker); wasLost {
			return 0, unjudged(permit.program, sourceLine(), err)
		}
		return 0, plainError("gofence: cannot confine the command: " + err.Error())
	}
	turn <- true
	<-turn
	return pid, err
}

// onSpareThread runs work in the background, on a thread that ends with it.
func onSpareThread(work func()) {
	var attempt func(locked chan<- bool)
	attempt = func(locked chan<- bool) {
		runtime.LockOSThread()
		close(locked)
		if syscall.Gettid() != syscall.Getpid() {
			work()
			return
		}
		// The main thread never ends, so hold it until another goroutine has another thread.
		next := make(chan bool)
		go attempt(next)
		<-next
		runtime.UnlockOSThread()
	}
	go attempt(make(chan bool))
}

// applyToThread gives the filter's listener, or lostHandle if it has none.
func (c *threadConfinement) applyToThread() (listener systemHandle, err error) {
	const setNoNewPrivileges, sysLandlockRestrictSelf, setModeFilter, newListener = 38, 446, 1, 8
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivileges, 1, 0, 0, 0, 0); errno != 0 {
		return lostHandle, errno
	}
	for _, ruleset := range c.rulesets {
		if ruleset == lostHandle {
			return lostHandle, syscall.EMFILE
		}
		if _, _, errno := syscall.RawSyscall(sysLandlockRestrictSelf, uintptr(ruleset), 0, 0); errno != 0 {
			return lostHandle, errno
		}
	}
	if c.filter == "" {
		return lostHandle, nil
	}
	steps := make([]syscall.SockFilter, len(c.filter)/syscall.SizeofSockFilter)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&steps[0])), len(steps)*syscall.SizeofSockFilter), c.filter)
	program := syscall.SockFprog{Len: uint16(len(steps)), Filter: &steps[0]}
	result, _, errno := syscall.Syscall(seccompCall(), setModeFilter, uintptr(c.filterFlags), uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return lostHandle, errno
	} else if c.filterFlags&newListener == 0 {
		return lostHandle, nil
	}
	return systemHandle(result), nil
}

// seccompCall is missing from package syscall on amd64. The broker's filter is for its own
// architecture, so on any other the call gets a number that fails.
func seccompCall() uintptr {
	switch runtime.GOARCH {
	case "amd64":
		return 317
	case "arm64":
		return 277
	}
	return ^uintptr(0)
}

// handOver keeps no copy of the listener, so that the command's calls fail if the supervisor dies.
func handOver(listener systemHandle, number string, needsMemoryProxy bool) error {
	handles := []systemHandle{listener}
	defer func() { closeHandles(handles) }()
	if needsMemoryProxy {
		const setChildSubreaper = 36
		ours, theirs, err := newChannel()
		if err != nil {
			return err
		}
		handles = append(handles, theirs)
		// An orphan must stay our descendant.
		syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0)
		go serveMemoryProxy(ours)
	}
	if !tellBroker(handles, "listener", number) {
		return lostBroker{}
	}
	return nil
}

// serveMemoryProxy opens the memory of each thread that the supervisor names, until that hangs up.
func serveMemoryProxy(supervisor brokerChannel) {
	defer supervisor.closeChannel()
	for {
		request, _, received := receiveFrame(supervisor)
		if !received {
			return
		}
		var handles []systemHandle
		if memory, errno := rawOpen(currentFolder, "/proc/"+request.take()+"/mem", syscall.O_RDWR); errno == 0 {
			handles = append(handles, memory)
		}
		supervisor.sendBytes(encodeFrame(nil), handles)
		closeHandles(handles)
	}
}

// awaitExit keeps the parent thread alive, whose end is what Pdeathsig reports. It reaps nothing.
func awaitExit(pid int) {
	const byPid = 1
	var info [128]byte
	for errno := syscall.EINTR; errno == syscall.EINTR; {
		_, _, errno = syscall.Syscall6(syscall.SYS_WAITID, byPid, uintptr(pid), uintptr(unsafe.Pointer(&info)),
			syscall.WEXITED|syscall.WNOWAIT, 0, 0)
	}
}
