package runtime

import (
	"sync"
	"syscall"
)

const (
	opRead    = "read"
	opWrite   = "write"
	opConnect = "connect"
	opListen  = "listen"
	opEnv     = "env"
	opSignal  = "signal"
)

// A denial is the error that a refused call returns. It is never a bare EACCES, which RemoveAll
// takes as a reason to go on to a folder's contents.
type denial struct {
	operation, kind, target, rule, source, reason, hint string
}

func (d *denial) Error() string { return d.message("denied") }

// Unwrap makes errors.Is(err, fs.ErrPermission) hold.
func (d *denial) Unwrap() error { return syscall.EACCES }

// message is the twin of Denial::message in policy-core/src/denial.rs.
func (d *denial) message(verdict string) string {
	source := ""
	if d.source != "" {
		source = " (" + d.source + ")"
	}
	return visible("gofence: " + d.operation + " " + verdict + ": " + d.target + source + ": " + d.reason + ". " + d.hint)
}

// UnwrapDenial lets os.IsPermission, which ignores Unwrap, see a denial for what it is.
func UnwrapDenial(err error) error {
	if _, isDenial := err.(*denial); isDenial {
		return syscall.EACCES
	}
	return err
}

// askOrDeny acts on a refusal: it is put to the user, reported and printed, as the policy says.
// It gives nil if the operation may go ahead after all.
func askOrDeny(operation, target string, why wording) error {
	d := &denial{operation: operation, target: cloned(target), source: sourceLine()}
	if operation == opRead || operation == opWrite {
		d.target = systemPath(d.target)
	}
	d.kind, d.rule, d.reason, d.hint = why.spellOut()
	switch outcomeFromBroker(d) {
	case outcomeApproved:
		return nil
	case outcomeAudited:
		printOnce(d.message("would be denied"))
		return nil
	}
	printOnce(d.Error())
	return d
}

type outcome int

const (
	outcomeDenied outcome = iota
	outcomeApproved
	// outcomeAudited is allowed by "mode: audit".
	outcomeAudited
)

// outcomeAlone is the outcome of a policy that has nobody to ask and no log to write.
func outcomeAlone(d *denial) outcome {
	if policy.auditMode && d.kind != kindInvariant && d.operation != opEnv {
		return outcomeAudited
	}
	return outcomeDenied
}

// mostPrinted is where a flood of denials gives way to counts.
const mostPrinted = 20

var printed struct {
	sync.Mutex
	lines                 map[string]bool
	unprinted, nextReport int
}

// printOnce is there because generated code often drops errors.
func printOnce(line string) {
	printed.Lock()
	defer printed.Unlock()
	switch {
	case printed.lines[line]:
	case len(printed.lines) < mostPrinted:
		if printed.lines == nil {
			printed.lines, printed.nextReport = map[string]bool{}, 100
		}
		printed.lines[line] = true
		printLine(line)
	default:
		if printed.unprinted++; printed.unprinted == 1 {
			printLine("gofence: more denials follow; they are counted, not printed")
		} else if printed.unprinted == printed.nextReport {
			printLine("gofence: " + formatNumber(printed.unprinted, 10) + " more denials so far, such as: " + line[len("gofence: "):])
			printed.nextReport *= 10
		}
	}
}

func printLine(line string) { syscall.Write(syscall.Stderr, []byte(line+"\n")) }
