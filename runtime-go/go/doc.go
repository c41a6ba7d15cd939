// Package runtime holds the checks that a sandboxed program makes before it touches the system.
//
// It builds and tests as an ordinary package, but ships grafted into package syscall, where it is
// live before any other init. That sets its rules:
//
//   - It imports only what syscall does: errors, runtime, sync, sync/atomic, unsafe, and syscall.
//   - The rewriter renames every identifier that is spelt like a top-level one (CheckOpen becomes
//     __cpe_check_open), so none may be spelt like a field or method of another package.
//   - The exported functions are those that the hook table calls. Their signatures use no type of
//     this package.
//   - A call to a hooked function of syscall comes back through its hook.
//
// Every hook that lets the program change the file system ends in beforeChange.
package runtime
