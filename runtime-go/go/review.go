package runtime

import (
	"sync/atomic"
	"syscall"
)

// Some of what is allowed depends on what only the broker knows, such as who made a name in /tmp, or
// which ports the program's commands listen on. Then a refusal here is only a first answer.

var hasStartedCommand atomic.Bool

// unopenedPort is a port of this machine that a running command has yet to open. It is refused as
// the system would refuse it, so that waiting for a server is no denial.
const unopenedPort = "unopenedPort"

func reviewedPath(written string, followLast bool, access accessKind, why wording) wording {
	if !policy.reviewsDenials || why.name == "protected" {
		return why
	}
	if access == accessRead && why.entry != nil && isDotenvRule(why.entry) {
		relayOutput()
	}
	follows := ""
	if followLast {
		follows = "1"
	}
	return reviewed(why, access.operation(), systemPath(cloned(written)), follows)
}

func reviewedHost(e endpoint, why wording) wording {
	isLocal := e.socket != "" || e.isThisHost() || e.isLoopback()
	if why.entry != nil || !(isLocal && hasStartedCommand.Load() || e.socket != "" && policy.reviewsDenials) {
		return why
	}
	if e.hasAddress {
		e.name = ""
	}
	return reviewed(why, opConnect, e.text(), "")
}

func reviewed(why wording, operation, target, follows string) wording {
	reply, _, _ := askBroker("review", operation, target, follows, formatNumber(syscall.Getpid(), 10))
	switch reply.take() {
	case "allowed":
		return wording{}
	case "unopened":
		return wording{name: unopenedPort}
	case "denied":
		why.told = reply.takeDenial()
	}
	return why
}
