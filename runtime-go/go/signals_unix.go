//go:build unix

package runtime

import (
	"sync"
	"syscall"
)

// children holds the pids that this process started. A child's group outlives the child.
var children sync.Map

func rememberChild(pid int) { children.Store(pid, true) }

// CheckSignal guards kill, with kill's meaning of pid. Signal 0 only asks whether a process exists.
func CheckSignal(pid, signal int) error {
	if !enforcing || policy.allowSignals || signal == 0 {
		return nil
	}
	target := "process " + formatNumber(pid, 10)
	switch {
	case pid == -1:
		target = "every process"
	case pid > 0 && isOwnProcess(pid):
		return nil
	case pid <= 0:
		group := -pid
		if pid == 0 {
			group = syscall.Getpgrp()
		}
		if isOwnGroup(group) {
			return nil
		}
		target = "process group " + formatNumber(group, 10)
	}
	if pid != -1 && syscall.Kill(pid, 0) == syscall.ESRCH {
		return syscall.ESRCH
	}
	return askOrDeny(opSignal, target, wording{name: "foreignProcess"})
}

// CheckSignalProcess guards os.Process, which has its own errors for one that is gone or released.
func CheckSignalProcess(pid, signal int) error {
	if pid <= 0 {
		return nil
	}
	if err := CheckSignal(pid, signal); err != syscall.ESRCH {
		return err
	}
	return nil
}

// isDescendant is true of this process too.
func isDescendant(pid int) bool {
	self := syscall.Getpid()
	for ancestor := pid; ancestor > 0; ancestor = parentProcess(ancestor) {
		if ancestor == self {
			return true
		}
	}
	return false
}

// isOwnProcess is true of this process and all that it has started.
func isOwnProcess(pid int) bool {
	if isDescendant(pid) {
		return true
	}
	// An orphan has lost its ancestors, but not the group of the child that it came from, nor the broker's mark.
	group, err := syscall.Getpgid(pid)
	return err == nil && (isOrphanedGroup(group) || brokerOwns(pid))
}

func brokerOwns(pid int) bool {
	broker.Lock()
	connected := broker.connected
	broker.Unlock()
	if !connected {
		return false
	}
	reply, _, err := askBroker("owns", formatNumber(pid, 10))
	return err == nil && reply.take() == "yes"
}

func isOwnGroup(group int) bool { return isOrphanedGroup(group) || isOwnProcess(group) }

// isOrphanedGroup is true of a group whose leader was a child and is gone. The system reuses no
// number while a group has it.
func isOrphanedGroup(group int) bool {
	_, wasChild := children.Load(group)
	return wasChild && syscall.Kill(group, 0) == syscall.ESRCH
}

// SignalJob has the broker signal one of the workspace's background jobs, and says whether pid, in
// kill's meaning, named one. Under "gofence run" Landlock would not let the program do that itself.
func SignalJob(pid, signal int) (sent bool) {
	if !enforcing || !policy.jobs || policy.allowSignals || signal == 0 && !underRun {
		return false
	}
	if pid == 0 || pid == -1 || isDescendant(max(pid, -pid)) {
		return false
	}
	reply, _, err := askBroker("signalJob", formatNumber(pid, 10), formatNumber(signal, 10))
	return err == nil && reply.take() == "yes"
}
