package runtime

import (
	"syscall"
	"unsafe"
)

const createSuspended = 0x4

// CheckCreateProcess guards CreateProcess, which it is handed as begin. It judges the command line
// that the child gets, so SysProcAttr.CmdLine is covered.
func CheckCreateProcess(program, commandLine *uint16, attributes *syscall.SecurityAttributes, flags uint32, block, folder *uint16,
	created *syscall.ProcessInformation, begin func(uint32, *uint16) error) error {
	if !enforcing || attributes == &brokerAttributes {
		return begin(flags, block)
	}
	environment := readEnvironmentBlock(block, flags&syscall.CREATE_UNICODE_ENVIRONMENT != 0)
	if !needsPermit(environment) {
		return begin(flags, block)
	}
	argv := splitCommandLine(wideString(commandLine))
	if argv == nil {
		argv = []string{wideString(program)}
	}
	// Without a program the system searches for the first word. The judge then knows only its name.
	command := plannedCommand{program: argv[0], folder: namedPath(folder), argv: argv, environment: environment}
	if program != nil {
		command.program = systemPath(namedPath(program))
	}
	permit, err := requestPermit(command)
	if err != nil {
		return err
	}
	if err := begin(flags|createSuspended|syscall.CREATE_UNICODE_ENVIRONMENT, environmentBlock(permit.environment)); err != nil {
		permit.reportNotStarted()
		return err
	}
	// It waits until the broker has put it in a job, so that nothing it starts is left outside.
	permit.reportStarted(int(created.ProcessId))
	askBroker("sync")
	if flags&createSuspended == 0 {
		callResumeThread.Call(uintptr(created.Thread))
	}
	return nil
}

// readEnvironmentBlock reads strings up to an empty one. No block means this process's own.
func readEnvironmentBlock(block *uint16, isWide bool) (environment []string) {
	if block == nil {
		return syscall.Environ()
	}
	for next := unsafe.Pointer(block); ; {
		pair, size := "", 0
		if isWide {
			characters := wideCharacters((*uint16)(next))
			pair, size = syscall.UTF16ToString(characters), 2*len(characters)+2
		} else {
			for *(*byte)(unsafe.Add(next, size)) != 0 {
				size++
			}
			pair, size = string(unsafe.Slice((*byte)(next), size)), size+1
		}
		if pair == "" {
			return environment
		}
		environment, next = append(environment, pair), unsafe.Add(next, size)
	}
}

func environmentBlock(environment []string) *uint16 {
	var block []uint16
	for _, pair := range environment {
		characters, _ := syscall.UTF16FromString(pair)
		block = append(block, characters...)
	}
	return &append(block, 0, 0)[0]
}
