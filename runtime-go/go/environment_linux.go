package runtime

import (
	"syscall"
	"unsafe"
)

// eraseFromInitialEnvironment blanks variables in the block that the kernel put on the first stack.
// Unsetenv changes only Go's copy, while /proc/self/environ shows this block.
func eraseFromInitialEnvironment(names map[string]*listEntry) {
	const envStart = 50
	low, high := processNumbers("self", envStart)
	if low <= 0 || high <= low {
		return
	}
	block := unsafe.Slice(*(**byte)(unsafe.Pointer(&low)), high-low)
	for len(block) > 0 {
		pair, _ := cut(unsafe.String(&block[0], len(block)), 0)
		if name, _ := cut(pair, '='); names[name] != nil {
			clear(block[:len(pair)])
		}
		block = block[min(len(pair)+1, len(block)):]
	}
}

// processNumbers gives a field of /proc/PID/stat, counted as in proc(5), and the next. Each is -1
// if it is missing or no number.
func processNumbers(pid string, field int) (first, second int) {
	const afterName = 3
	var buffer smallFile
	_, rest := cutLast(buffer.load("/proc/"+pid+"/stat"), ')')
	for skip := field - afterName + 1; skip > 0; skip-- {
		_, rest = cut(rest, ' ')
	}
	word, rest := cut(rest, ' ')
	next, _ := cut(rest, ' ')
	return parseNumber(word, 10), parseNumber(next, 10)
}

// smallFile fits the 52 numbers of a stat file, and the stack that a program starts with.
type smallFile [1280]byte

// load gives the start of a file in /proc, or nothing.
func (f *smallFile) load(path string) string {
	fd, errno := rawOpen(currentFolder, path, syscall.O_RDONLY)
	if errno != 0 {
		return ""
	}
	defer syscall.Close(fd)
	length, _ := syscall.Read(fd, f[:])
	return unsafe.String(&f[0], max(length, 0))
}
