package runtime

// CheckClockTuning guards adjtimex and clock_adjtime, which only read under two values of modes.
func CheckClockTuning(call string, modes uint32) error {
	const readPendingOffset = 0xa001 // ADJ_OFFSET_SS_READ
	if modes == 0 || modes == readPendingOffset {
		return nil
	}
	return CheckSystemChange(call)
}
