package runtime

// parentProcess gives a number below 1 if there is none.
func parentProcess(pid int) int {
	if fields := readProcessFields(formatNumber(pid, 10)); len(fields) > 1 {
		return parseNumber(fields[1], 10)
	}
	return 0
}
