package runtime

import (
	"syscall"
	"unsafe"
)

// CheckConsoleEvent guards Ctrl-C and Ctrl-Break. A group has its leader's pid, and 0 is the whole console.
func CheckConsoleEvent(group uint32) error {
	if !enforcing || policy.allowSignals || group != 0 && isOwnProcess(group) {
		return nil
	}
	return askOrDeny(opSignal, "process group "+formatNumber(int(group), 10), wording{name: "foreignProcess"})
}

// CheckTerminate guards TerminateProcess.
func CheckTerminate(process uintptr) error {
	const stillActive = 259
	if !enforcing || policy.allowSignals {
		return nil
	}
	// The handle may give no right to ask about its process, and a copy can be given that right.
	self, _ := syscall.GetCurrentProcess()
	var asked syscall.Handle
	target := "a process"
	if syscall.DuplicateHandle(self, syscall.Handle(process), self, &asked, syscall.PROCESS_QUERY_INFORMATION, false, 0) == nil {
		defer syscall.CloseHandle(asked)
		var code uint32
		pid, _, _ := callGetProcessID.Call(uintptr(asked))
		if syscall.GetExitCodeProcess(asked, &code) == nil && code != stillActive || isOwnProcess(uint32(pid)) {
			return nil
		}
		target = "process " + formatNumber(int(pid), 10)
	}
	return askOrDeny(opSignal, target, wording{name: "foreignProcess"})
}

// isOwnProcess is true of this process and its descendants.
func isOwnProcess(pid uint32) bool {
	self, parents := uint32(syscall.Getpid()), parentProcesses()
	for range len(parents) {
		if pid == self {
			return true
		}
		// A process keeps its parent's number after that parent is gone and the number is reused.
		parent := parents[pid]
		if parentStart := startTime(parent); parentStart == 0 || parentStart > startTime(pid) {
			return false
		}
		pid = parent
	}
	return false
}

func parentProcesses() map[uint32]uint32 {
	snapshot, err := syscall.CreateToolhelp32Snapshot(syscall.TH32CS_SNAPPROCESS, 0)
	if err != nil {
		return nil
	}
	defer syscall.CloseHandle(snapshot)
	parents := map[uint32]uint32{}
	entry := syscall.ProcessEntry32{Size: uint32(unsafe.Sizeof(syscall.ProcessEntry32{}))}
	for err = syscall.Process32First(snapshot, &entry); err == nil; err = syscall.Process32Next(snapshot, &entry) {
		parents[entry.ProcessID] = entry.ParentProcessID
	}
	return parents
}

// startTime gives zero for a process that is gone or not to be asked about.
func startTime(pid uint32) int64 {
	const queryLimited = 0x1000
	process, err := syscall.OpenProcess(queryLimited, false, pid)
	if err != nil {
		return 0
	}
	defer syscall.CloseHandle(process)
	var created, unused syscall.Filetime
	if syscall.GetProcessTimes(process, &created, &unused, &unused, &unused) != nil {
		return 0
	}
	return created.Nanoseconds()
}
