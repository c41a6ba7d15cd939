package main

import (
	"fmt"
	"os"
	"syscall"
)

const punchHole = 0x3

// held are the files that stay open across later operations.
var held []*os.File

func opening(verb string, choose func() string, flags int) operation {
	return func() (string, error) {
		path := choose()
		what := fmt.Sprintf("%s %q %#x", verb, path, flags)
		file, err := os.OpenFile(resolve(path), flags|syscall.O_NONBLOCK, 0o644)
		if err != nil {
			return what, err
		}
		if info, err := file.Stat(); err != nil || info.Mode()&os.ModeNamedPipe != 0 {
			return what, file.Close()
		}
		if random.Intn(2) == 0 {
			held = append(held, file)
			return fmt.Sprint(what, " as ", len(held)-1), nil
		}
		defer file.Close()
		how, err := use(file)
		return what + ", " + how, err
	}
}

func useHeld() (string, error) {
	if len(held) == 0 {
		return opening("append", existing, os.O_RDWR|os.O_APPEND)()
	}
	number := random.Intn(len(held))
	how, err := use(held[number])
	return fmt.Sprint(how, " on ", number), err
}

func use(file *os.File) (string, error) {
	descriptor := int(file.Fd())
	switch random.Intn(10) {
	case 0:
		_, err := syscall.Pwrite(descriptor, content(9), int64(size()/2))
		return "pwrite", err
	case 1:
		return "ftruncate", file.Truncate(int64(size()))
	case 2:
		return "fallocate", syscall.Fallocate(descriptor, pick([]uint32{0, punchHole}), int64(size()/2), 5000)
	case 3, 4:
		return "mmap", writeMapped(file)
	case 5:
		return "fchmod", file.Chmod(mode())
	default:
		_, err := file.Write(content(size()))
		return "write", err
	}
}

func writeMapped(file *os.File) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	bytes, err := syscall.Mmap(int(file.Fd()), 0, int(info.Size()), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err != nil {
		return err
	}
	bytes[len(bytes)/2]++
	return syscall.Munmap(bytes)
}
