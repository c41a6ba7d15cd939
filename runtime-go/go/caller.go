package runtime

import "runtime"

// Who made a call, read from the stack. Only a call that the rules refuse pays for this.

// eachCaller visits the stack from the inside out, until visit gives false.
func eachCaller(visit func(pkg string, frame runtime.Frame) bool) {
	counters := make([]uintptr, 96)
	// A walk of a deep tree puts any number of frames above the program's own.
	count := runtime.Callers(2, counters)
	for ; count == len(counters); count = runtime.Callers(2, counters) {
		counters = make([]uintptr, 4*count)
	}
	frames := runtime.CallersFrames(counters[:count])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if !visit(packageOf(frame.Function), frame) {
			return
		}
	}
}

func packageOf(function string) string {
	function, _ = cut(function, '[')
	_, last := cutLast(function, '/')
	name, _ := cut(last, '.')
	// The toolchain escapes a dot in a package's last name.
	return function[:len(function)-len(last)] + unescape(name)
}

// sourceLine gives the innermost place in the program's own code, such as "main.go:12".
// It goes by the file, as the closure of an inlined function is named after the function's caller.
func sourceLine() (source string) {
	eachCaller(func(_ string, frame runtime.Frame) bool {
		folder, file := cutLast(frame.File, '/')
		for _, own := range policy.ownFolders {
			if folder == own {
				source = file + ":" + formatNumber(frame.Line, 10)
			}
		}
		return source == ""
	})
	return source
}

// isPlumbing is true of the packages that pass a caller's path or address on to the system.
func isPlumbing(pkg string) bool {
	return pkg == "syscall" || pkg == "os" || pkg == "internal/poll" || hasPrefix(pkg, "internal/syscall/")
}

// standardLibraryNeeds is true if the standard library chose the path for itself: resolver files,
// CA roots, time zones and the like, and the files that "go test" asks of a test binary.
func standardLibraryNeeds(access accessKind) (needs bool) {
	eachCaller(func(pkg string, frame runtime.Frame) bool {
		switch pkg {
		case "os":
			// RemoveAll opens the tree's parent, and Hostname may read a file in /proc.
			needs = access == accessRead && (frame.Function == "os.__cpe_real_removeAll" || frame.Function == "os.hostname")
		case "net", "time", "mime", "os/user", "crypto/x509", "crypto/internal/sysrand", "runtime/pprof", "internal/sysinfo":
			needs = access == accessRead
		case "testing", "testing/internal/testdeps", "internal/fuzz":
			needs = policy.testBinary
		default:
			needs = hasPrefix(pkg, "internal/coverage")
		}
		return !needs && isPlumbing(pkg)
	})
	return needs
}

// calledWithin is true if one of functions made the call through nothing but package net and plumbing.
func calledWithin(functions ...string) (within bool) {
	eachCaller(func(pkg string, frame runtime.Frame) bool {
		for _, function := range functions {
			within = within || hasPrefix(frame.Function, function)
		}
		return !within && (pkg == "net" || isPlumbing(pkg))
	})
	return within
}
