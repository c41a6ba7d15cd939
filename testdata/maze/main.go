//go:build linux

// Command maze compares the sandbox's verdicts with where the kernel really goes.
//
//	maze compare SEED COUNT FOLDER SANDBOXED
//
// A plain build makes COUNT random trees twice over, does one random operation in each of the first,
// and has the sandboxed build do the same in the second. That build's policy allows only "./*/in".
package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

func main() {
	if os.Args[1] == "act" {
		var trials []trial
		must(json.NewDecoder(os.Stdin).Decode(&trials))
		must(json.NewEncoder(os.Stdout).Encode(actAll(value(os.Getwd()), trials)))
		return
	}
	random := rand.New(rand.NewSource(value(strconv.ParseInt(os.Args[2], 10, 64))))
	plain, fenced := os.Args[4]+"/plain", os.Args[4]+"/fenced"
	var trials []trial
	var before []snapshot
	for number := range value(strconv.Atoi(os.Args[3])) {
		trials = append(trials, newTrial(random, top(plain, number)))
		trials[number].plant(top(fenced, number))
		before = append(before, takeSnapshot(top(plain, number)))
	}
	expected, got := actAll(plain, trials), actSandboxed(os.Args[5], fenced, trials)
	counts := map[string]int{}
	for number, trial := range trials {
		kernel := witness{expected[number], before[number].changes(takeSnapshot(top(plain, number)))}
		sandbox := witness{got[number], before[number].changes(takeSnapshot(top(fenced, number)))}
		class, agrees := judge(kernel, sandbox)
		if counts[class]++; !agrees {
			counts["wrong"]++
			fmt.Fprintf(os.Stderr, "trial %d (%s): %+v\n  kernel:  %+v\n  sandbox: %+v\n", number, class, trial, kernel, sandbox)
		}
	}
	must(json.NewEncoder(os.Stdout).Encode(counts))
}

func top(folder string, number int) string { return folder + "/" + strconv.Itoa(number) }

func actSandboxed(program, folder string, trials []trial) (outcomes []outcome) {
	command := exec.Command(program, "act")
	command.Dir, command.Stdin = folder, strings.NewReader(string(value(json.Marshal(trials))))
	must(json.Unmarshal(value(command.Output()), &outcomes))
	return outcomes
}

// witness is what one side did.
type witness struct {
	outcome
	changes snapshot
}

func judge(kernel, sandbox witness) (class string, agrees bool) {
	same := sandbox.outcome == kernel.outcome && maps.Equal(sandbox.changes, kernel.changes)
	refused := sandbox.Denied && len(sandbox.changes) == 0
	touched := slices.Collect(maps.Keys(kernel.changes))
	if kernel.Opened != "" {
		touched = append(touched, kernel.Opened)
	}
	switch {
	case slices.ContainsFunc(touched, func(path string) bool { return !strings.HasPrefix(path+"/", "/in/") }):
		return "outside", refused
	case len(touched) > 0:
		return "inside", same
	case kernel.Missing:
		return "missing", same
	}
	// Nothing shows where a call went that changed nothing, so it may be refused or not.
	return "idle", same || refused || kernel.Error != "" && sandbox.Error != "" && len(sandbox.changes) == 0
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func value[T any](result T, err error) T {
	must(err)
	return result
}
