package runtime

import (
	"sync"
	"syscall"
)

// The broker is the gofence that judges commands, asks for approvals, and writes the audit log and
// undo's journal.
// launcher/src/broker/mod.rs lists the requests, and frame.rs gives their encoding.

const (
	brokerProtocol = "1"
	// brokerVariable is how "gofence run" hands over its channel and the run's scratch folder.
	brokerVariable = "GOFENCE_BROKER"
)

var broker struct {
	// The lock keeps each request together with its reply.
	sync.Mutex
	channel   brokerChannel
	connected bool
	// failure is why a broker that was once there can no longer be used.
	failure error
}

// These are set by attachBroker, and never change.
var (
	// underRun is true if the broker is the "gofence run" that started this program.
	underRun bool
	// initialEnvironment is for a broker that starts later: it judges what the program has changed.
	initialEnvironment []string
)

// attachBroker runs at start, before any variable is hidden.
func attachBroker() {
	if value, found := syscall.Getenv(brokerVariable); found {
		syscall.Unsetenv(brokerVariable)
		address, scratch := cut(value, ':')
		broker.channel, underRun = inheritChannel(address)
		broker.connected = underRun
		if underRun && start.scratchName != "" {
			start.scratchName = portablePath(scratch)
		}
	}
	if !underRun {
		initialEnvironment = syscall.Environ()
	}
}

// outcomeFromBroker has a denial asked about and recorded. It may change the denial's reason.
func outcomeFromBroker(d *denial) outcome {
	needsBroker := underRun || policy.auditLog || policy.interactive && d.kind == kindUnlisted
	// Only the broker knows whether the agent preset would allow it.
	wantsHint := policy.suggestsAgent && d.kind == kindUnlisted && !policy.auditMode
	if !needsBroker && !wantsHint {
		return outcomeAlone(d)
	}
	folder, _ := folderPath(currentFolder)
	reply, _, err := askBroker("settle", d.operation, d.kind, d.target, d.rule, d.source, d.reason, d.hint, systemPath(folder))
	if err != nil {
		if needsBroker {
			d.reason += ", and " + err.Error()
			if policy.interactive && d.kind == kindUnlisted || policy.auditMode {
				d.hint = adviceWithoutBroker(err, d.hint)
			}
		}
		return outcomeDenied
	}
	switch reply.take() {
	case "approved":
		return outcomeApproved
	case "audited":
		return outcomeAudited
	}
	*d = *reply.takeDenial()
	return outcomeDenied
}

// askBroker sends a request and waits for the reply, starting the broker if there is none yet.
func askBroker(request ...string) (brokerReply, []systemHandle, error) {
	broker.Lock()
	defer broker.Unlock()
	if !broker.connected {
		if err := connectBroker(); err != nil {
			return nil, nil, err
		}
	}
	if broker.failure == nil {
		if reply, handles, answered := exchangeFrames(broker.channel, request); answered {
			return reply, handles, nil
		}
		broker.failure = lostBroker{}
	}
	return nil, nil, broker.failure
}

// BeforeExit runs when main returns or os.Exit is called. It lets a bare binary's broker speak, and
// leave the program's group, before anybody sees the program end. After a panic it does that later.
func BeforeExit() {
	// Another goroutine may be waiting for an approval.
	if underRun || !policy.announce && !policy.relaysOutput || !broker.TryLock() {
		return
	}
	defer broker.Unlock()
	if broker.connected && broker.failure == nil {
		exchangeFrames(broker.channel, []string{"exiting"})
	}
}

// tellBroker sends a request that has no reply, about a command that the broker has allowed.
func tellBroker(handles []systemHandle, request ...string) (sent bool) {
	broker.Lock()
	defer broker.Unlock()
	return broker.channel.sendBytes(encodeFrame(request), handles)
}

func connectBroker() error {
	channel, detach, err := startBroker(policy.gofence, initialEnvironment)
	if err != nil {
		return plainError("the gofence that built this program cannot be started (" + policy.gofence + ": " + err.Error() + ")")
	}
	reply, _, answered := exchangeFrames(channel, helloRequest())
	if answered && reply.take() == "ready" {
		detach()
		broker.channel, broker.connected = channel, true
		return nil
	}
	channel.closeChannel()
	detach()
	if why := reply.take(); why != "" {
		return plainError(why)
	}
	return plainError(policy.gofence + " is not a gofence that is compatible with this program")
}

func helloRequest() []string {
	rules := livePathRules()
	folder := rules.realWorkspace
	if folder == "" {
		folder = start.startFolder
	}
	links := make([]string, len(rules.links))
	for i, link := range rules.links {
		links[i] = systemPath(link)
	}
	return appendList([]string{
		"hello", brokerProtocol, linkedWhole, formatNumber(syscall.Getpid(), 10),
		systemPath(folder), systemPath(start.home), systemPath(start.temp), start.searchPath, systemPath(start.scratchName),
	}, links)
}

func appendList(fields, list []string) []string {
	return append(append(fields, formatNumber(len(list), 10)), list...)
}

// brokerReply is the fields of a reply that have not been read yet.
type brokerReply []string

func (r *brokerReply) take() (field string) {
	if len(*r) > 0 {
		field, *r = (*r)[0], (*r)[1:]
	}
	return field
}

func (r *brokerReply) takeList() (list []string) {
	for count := parseNumber(r.take(), 10); count > 0 && len(*r) > 0; count-- {
		list = append(list, r.take())
	}
	return list
}

func (r *brokerReply) takeDenial() *denial {
	return &denial{
		operation: r.take(), kind: r.take(), target: r.take(), rule: r.take(),
		source: r.take(), reason: r.take(), hint: r.take(),
	}
}

// lostBroker is the error once a broker has been there, and is gone.
type lostBroker struct{}

func (lostBroker) Error() string { return "the gofence that served this program has stopped" }

// adviceWithoutBroker is the hint for what failed for want of a broker. One that was killed says
// nothing about the program or the installation.
func adviceWithoutBroker(cause error, ifNeverStarted string) string {
	if _, wasLost := cause.(lostBroker); wasLost {
		return "Nothing is wrong with the program or the policy. Look at what it has done so far, and run it again for the rest. If that happens again, tell the user."
	}
	return ifNeverStarted
}

// plainError stands in for errors.New: inside package syscall, "errors" names something else.
type plainError string

func (e plainError) Error() string { return string(e) }
