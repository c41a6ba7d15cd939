package inject

import "fmt"

// The wrapper has this package offer its Add function to syscall.
const exitHookPackage = "internal/runtime/exithook"

const exitHookUse = `package syscall

import _ "unsafe"

type %[1]sexit_hook struct {
	run          func()
	runOnFailure bool
}

//go:linkname %[1]sadd_exit_hook %[2]s.Add
func %[1]sadd_exit_hook(%[1]sexit_hook)

func init() { %[1]sadd_exit_hook(%[1]sexit_hook{%[3]s, true}) }
`

// exitHookFiles has BeforeExit called. Go keeps the means private, so a release that nobody has tried
// goes without, and a bare binary's undo line then follows its exit.
func (r Request) exitHookFiles() []File {
	if minorVersion(r.Target.Version) > newestKnownMinor {
		return nil
	}
	return []File{{Name: "exit_hook.go", Text: fmt.Sprintf(exitHookUse, prefix, exitHookPackage, graftedName("BeforeExit"))}}
}
