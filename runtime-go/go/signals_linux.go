package runtime

// parentProcess gives a number below 1 if there is none.
func parentProcess(pid int) int {
	const parentField = 4
	parent, _ := processNumbers(formatNumber(pid, 10), parentField)
	return parent
}

// SignalJobThread is SignalJob for tgkill. The signal goes to the thread's whole process.
func SignalJobThread(pid, thread, signal int) (sent bool) {
	if !policy.jobs || pid <= 0 || thread <= 0 {
		return false
	}
	_, errno := readLink("/proc/" + formatNumber(pid, 10) + "/task/" + formatNumber(thread, 10))
	return errno == errnoNotLink && SignalJob(pid, signal)
}
