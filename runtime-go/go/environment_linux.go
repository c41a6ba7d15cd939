package runtime

import (
	"syscall"
	"unsafe"
)

// eraseFromInitialEnvironment blanks variables in the block that the kernel put on the first stack.
// Unsetenv changes only Go's copy, while /proc/self/environ shows this block.
func eraseFromInitialEnvironment(names map[string]*listEntry) {
	// proc(5) numbers these fields from 1; readProcessFields starts at the third.
	const envStart, envEnd = 50 - 3, 51 - 3
	fields := readProcessFields("self")
	if len(fields) <= envEnd {
		return
	}
	low, high := parseNumber(fields[envStart], 10), parseNumber(fields[envEnd], 10)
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

// readProcessFields gives the fields of /proc/PID/stat that follow the command's name.
func readProcessFields(pid string) (fields []string) {
	_, rest := cutLast(readSmallFile("/proc/"+pid+"/stat"), ')')
	for _, rest = cut(rest, ' '); rest != ""; {
		var field string
		field, rest = cut(rest, ' ')
		fields = append(fields, field)
	}
	return fields
}

// readSmallFile gives the start of a file in /proc, or nothing.
func readSmallFile(path string) string {
	fd, errno := rawOpen(currentFolder, path, syscall.O_RDONLY)
	if errno != 0 {
		return ""
	}
	defer syscall.Close(fd)
	var buffer [2048]byte
	length, _ := syscall.Read(fd, buffer[:])
	return string(buffer[:max(length, 0)])
}
