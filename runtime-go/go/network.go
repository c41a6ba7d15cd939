package runtime

import (
	"sync"
	"sync/atomic"
	"syscall"
)

// One connection passes up to four hooks: the HTTP request, the dial, the look-up and connect.
// The upper ones know the name and the caller's line; the lowest is the one that nothing passes by.

var (
	boundHosts *hostRules
	hostsOnce  sync.Once
)

func liveHostRules() *hostRules {
	hostsOnce.Do(func() { boundHosts = readHostRules(linkedHosts, policy.allowNetwork) })
	return boundHosts
}

var contacts struct {
	sync.RWMutex
	// namesOf has the names whose look-up gave each address.
	namesOf map[ipAddress][]string
	// excused has what an upper hook let through by approval or in audit mode, so that the lower
	// ones do not ask or report again.
	excused map[endpoint]bool
}

// hostEndpoint takes a host as the program wrote it, and its address if it is one.
func hostEndpoint(host string, ip []byte, port int) endpoint {
	if len(ip) != 0 || host == "" {
		return endpoint{address: addressOf(ip), hasAddress: true, port: port}
	}
	for hasSuffix(host, ".") {
		host = host[:len(host)-1]
	}
	return endpoint{name: lowerASCII(host), port: port}
}

func isExcusedHost(e endpoint) bool {
	contacts.RLock()
	defer contacts.RUnlock()
	return contacts.excused[e]
}

// refusedHost gives why a connection is refused, unless the program or one of its commands listens there.
func refusedHost(e endpoint) wording {
	why := liveHostRules().judgeConnect(e)
	if why.name != "" && isOwnListener(e) {
		return wording{}
	}
	if !why.allows() {
		return reviewedHost(e, why)
	}
	return why
}

func askOrDenyHost(e endpoint, why wording) error {
	if why.name == unopenedPort {
		return nil
	}
	if err := askOrDeny(opConnect, e.text(), why); err != nil {
		return err
	}
	contacts.Lock()
	defer contacts.Unlock()
	if contacts.excused == nil {
		contacts.excused = map[endpoint]bool{}
	}
	contacts.excused[e] = true
	e.port = noPort
	contacts.excused[e] = true
	return nil
}

// CheckRequest guards each HTTP request: a redirect's, one on a pooled connection, and one through
// a proxy, whose target no lower hook sees. mayBeSocket is true for a transport with its own dialer
// and no proxy, whose URL may only be a label for a unix socket, or for a server in memory.
func CheckRequest(host string, ip []byte, port string, mayBeSocket bool) error {
	if !enforcing {
		return nil
	}
	e := hostEndpoint(host, ip, parseNumber(port, 10))
	why := refusedHost(e)
	if why.allows() || why.entry == nil && mayBeSocket && (liveHostRules().allowsSome("u") || hasOwnSocketFile() || hasMemoryServer.Load()) {
		return nil
	}
	return askOrDenyHost(e, why)
}

var hasMemoryServer atomic.Bool

// NoteMemoryServer precedes httptest.NewTestServer, whose client names example.com and dials nothing.
func NoteMemoryServer() { hasMemoryServer.Store(true) }

// CheckDial guards a dial before its host is looked up.
func CheckDial(host string, ip []byte, port string) error {
	if !enforcing {
		return nil
	}
	e := hostEndpoint(host, ip, parseNumber(port, 10))
	why := refusedHost(e)
	if e.hasAddress && !why.allows() {
		e, why = refusedAddress(e)
	}
	if why.allows() || isResolversOwn() || isExcusedHost(e) && calledWithin("net/http.") {
		return nil
	}
	return askOrDenyHost(e, why)
}

// CheckLookup guards a question to the resolver, which would itself carry a name to the network.
func CheckLookup(host string, ip []byte) error {
	e := hostEndpoint(host, ip, noPort)
	if !enforcing || host == "" || e.name == "localhost" || e.address == loopback4 || e.address == loopback6 {
		return nil
	}
	why := liveHostRules().judgeConnect(e)
	if why.allows() || isExcusedHost(e) {
		return nil
	}
	return askOrDenyHost(e, why)
}

// NoteAddress records one answer of a look-up, since connect sees only addresses.
func NoteAddress(host string, ip []byte) {
	if !enforcing || len(ip) == 0 {
		return
	}
	name, address := hostEndpoint(host, nil, noPort).name, addressOf(ip)
	contacts.Lock()
	defer contacts.Unlock()
	for _, known := range contacts.namesOf[address] {
		if known == name {
			return
		}
	}
	if contacts.namesOf == nil {
		contacts.namesOf = map[ipAddress][]string{}
	}
	contacts.namesOf[address] = append(contacts.namesOf[address], name)
}

// refusedAddress allows an address under any name that led to it. It gives what to blame.
func refusedAddress(e endpoint) (endpoint, wording) {
	contacts.RLock()
	names := contacts.namesOf[e.address]
	contacts.RUnlock()
	if len(names) == 0 {
		return e, refusedHost(e)
	}
	var why wording
	for _, name := range names {
		named := e
		named.name = name
		if why = refusedHost(named); why.allows() {
			break
		}
		// An approval of a name does not reach an address that a rule denies.
		if (why.entry == nil || policy.auditMode) && isExcusedHost(endpoint{name: name, port: e.port}) {
			return e, wording{}
		}
	}
	return e, why
}

// checkDestination guards connect, and sending to an address.
func checkDestination(e endpoint) error {
	var why wording
	if e.socket != "" {
		why = refusedHost(e)
	} else {
		e, why = refusedAddress(e)
	}
	if why.allows() || isResolversOwn() || isExcusedHost(e) && calledWithin("net.(*sysDialer).dialSerial") {
		return nil
	}
	if why.name == unopenedPort {
		return syscall.ECONNREFUSED
	}
	return askOrDeny(opConnect, e.text(), why)
}

// isResolversOwn is true of the connection to the system's name server, and of the probes that sort
// its answers. A program's own Resolver.Dial is not among them.
func isResolversOwn() bool { return calledWithin("net.(*Resolver).dial", "net.srcAddrs") }
