package runtime

import (
	"sync"
	"syscall"
)

const opExec = "exec"

// plannedCommand is what the broker judges.
type plannedCommand struct {
	program, folder, newRoot string
	argv, environment        []string
}

// A commandPermit is the broker's leave to start one command.
type commandPermit struct {
	number      string
	program     string
	reportsExit bool
	// environment is the command's, less what it must not inherit.
	environment []string
	// confinement and handles mean what each system's runConfined makes of them.
	confinement brokerReply
	handles     []systemHandle
}

// awaitedCommands maps a pid to its permit's number, while the audit log waits for its exit code.
var awaitedCommands sync.Map

// needsPermit is false where the broker would have nothing to do, so that none is started.
func needsPermit(environment []string) bool {
	if !enforcing || !policy.freeCommands {
		return enforcing
	}
	for _, pair := range environment {
		if hasPrefix(pair, "GOFLAGS=") {
			return true
		}
	}
	return false
}

func requestPermit(command plannedCommand) (*commandPermit, error) {
	relayOutput()
	source := sourceLine()
	folder, errno := folderPath(currentFolder)
	if errno != 0 && !isAbsolute(command.folder) {
		return nil, errno
	}
	request := []string{"start", command.program, systemPath(joinPath(folder, command.folder)), source, command.newRoot}
	reply, handles, err := askBroker(appendList(appendList(request, command.argv), command.environment)...)
	if err != nil {
		return nil, unjudged(command.program, source, err)
	}
	forgetUntold()
	if reply.take() != "allowed" {
		return nil, printedDenial(reply.takeDenial())
	}
	hasStartedCommand.Store(true)
	permit := &commandPermit{number: reply.take(), program: command.program, reportsExit: reply.take() != "", handles: handles}
	permit.environment = changedEnvironment(command.environment, reply.takeList())
	permit.confinement = reply
	return permit, nil
}

func unjudged(program, source string, cause error) error {
	return printedDenial(&denial{
		operation: opExec, kind: kindInvariant, target: program, source: source,
		reason: "gofence must judge every command, and " + cause.Error(),
		hint:   adviceWithoutBroker(cause, "Ask the user to install gofence, and build the program again."),
	})
}

func printedDenial(d *denial) error {
	printOnce(d.Error())
	return d
}

// changedEnvironment applies changes, each "NAME=value" or, to remove a variable, "NAME".
func changedEnvironment(environment, changes []string) []string {
	for _, change := range changes {
		name, _ := cut(change, '=')
		var changed []string
		for _, pair := range environment {
			if !hasPrefix(pair, name+"=") {
				changed = append(changed, pair)
			} else if change != name {
				changed = append(changed, change)
			}
		}
		environment = changed
	}
	return environment
}

func (p *commandPermit) reportStarted(pid int) {
	if p.reportsExit {
		awaitedCommands.Store(pid, p.number)
	}
	tellBroker(nil, "started", p.number, formatNumber(pid, 10))
}

func (p *commandPermit) reportNotStarted() { askBroker("ended", p.number) }

// NoteExit follows a successful wait for a process.
func NoteExit(pid int, status syscall.WaitStatus) {
	if !status.Exited() && !status.Signaled() {
		return
	}
	if number, awaited := awaitedCommands.LoadAndDelete(pid); awaited {
		code := status.ExitStatus()
		if status.Signaled() {
			code = 128 + int(status.Signal())
		}
		askBroker("ended", number.(string), formatNumber(code, 10))
	}
}
