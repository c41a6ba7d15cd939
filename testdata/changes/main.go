// Command changes makes a random tree, and random changes to it, from a seed.
//
//	changes -seed N -plant
//	changes -seed N -steps N [-child PROGRAM] [-closing] [-bursts=false] [-mark STEP]
//
// It prints each change and its outcome. No link that it makes leads upwards, so it stays within the
// current folder and the temp folder.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math/rand"
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

var (
	seed     = flag.Int64("seed", 0, "decides everything")
	planting = flag.Bool("plant", false, "make a starting tree")
	steps    = flag.Int("steps", 0, "how many changes to try")
	child    = flag.String("child", "", "a plain build of this program, which makes some of the changes")
	closing  = flag.Bool("closing", false, "also close files and folders to their owner")
	bursts   = flag.Bool("bursts", true, "also fill new folders with many files")
	mark     = flag.Int("mark", -1, "print \"mark\" before this step, and wait for input after the last")

	random *rand.Rand
)

func main() {
	flag.Parse()
	random = rand.New(rand.NewSource(*seed))
	if *planting {
		plant()
		return
	}
	for step := range *steps {
		if step == *mark {
			fmt.Println("mark")
		}
		if *child != "" && random.Intn(6) == 0 {
			report("child", runChild())
			continue
		}
		report(pick(operations)())
	}
	if *mark >= 0 {
		os.Stdin.Read(make([]byte, 1))
	}
}

func runChild() error {
	command := exec.Command(*child, "-seed", strconv.Itoa(random.Int()), "-steps", "4",
		fmt.Sprint("-closing=", *closing), fmt.Sprint("-bursts=", *bursts))
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}

func report(what string, err error) {
	var number syscall.Errno
	switch {
	case err == nil:
		fmt.Println(what, "=> ok")
	case errors.As(err, &number):
		fmt.Println(what, "=>", number)
	case errors.Is(err, fs.ErrPermission):
		fmt.Println(what, "=> denied")
	default:
		fmt.Println(what, "=> failed")
	}
}

func pick[T any](choices []T) T {
	return choices[random.Intn(len(choices))]
}
