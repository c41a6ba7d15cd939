//go:build unix

package runtime

import "syscall"

// CheckStart guards forkExec, which it is handed as begin. The child is the command itself, so its
// pid, argv[0], files, group and errors are plain Go's.
func CheckStart(program string, argv []string, attr *syscall.ProcAttr, begin func(string, []string, *syscall.ProcAttr) (int, error)) (pid int, err error) {
	if attr == &brokerAttributes {
		return begin(program, argv, attr)
	}
	if attr == nil {
		attr = new(syscall.ProcAttr)
	}
	if needsPermit(attr.Env) {
		pid, err = startWithPermit(program, argv, attr, begin)
	} else {
		pid, err = begin(program, argv, attr)
	}
	if err == nil {
		rememberChild(pid)
	}
	return pid, err
}

func startWithPermit(program string, argv []string, attr *syscall.ProcAttr, begin func(string, []string, *syscall.ProcAttr) (int, error)) (int, error) {
	command := plannedCommand{program: program, folder: attr.Dir, argv: argv, environment: attr.Env}
	if attr.Sys != nil {
		command.newRoot = attr.Sys.Chroot
	}
	permit, err := requestPermit(command)
	if err != nil {
		return 0, err
	}
	permitted := *attr
	permitted.Env = permit.environment
	pid, err := runConfined(permit, attr.Sys, func() (int, error) { return begin(program, argv, &permitted) })
	if err != nil {
		permit.reportNotStarted()
		return 0, err
	}
	permit.reportStarted(pid)
	return pid, nil
}

// CheckExec guards replacing this process with a command, which become does.
func CheckExec(program string, argv, environment []string, become func(string, []string, []string) error) error {
	if !needsPermit(environment) {
		return become(program, argv, environment)
	}
	permit, err := requestPermit(plannedCommand{program: program, argv: argv, environment: environment})
	if err != nil {
		return err
	}
	permit.reportsExit = false
	permit.reportStarted(syscall.Getpid())
	_, err = runConfined(permit, nil, func() (int, error) { return 0, become(program, argv, permit.environment) })
	permit.reportNotStarted()
	return err
}
