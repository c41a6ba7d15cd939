package runtime

import "sync/atomic"

// scratchMade is set once the folder exists, or once it is clear that it cannot.
var scratchMade atomic.Bool

// makeScratch waits until the program first asks for the folder's name, as most never do.
// Goroutines may race here: making a folder twice does no harm.
func makeScratch() {
	if start.scratchName == "" || scratchMade.Load() {
		return
	}
	if advice := makeScratchFolders(parentPath(start.scratchName), start.scratchName); advice != "" {
		printLine(visible("gofence: cannot make the scratch folder " + systemPath(start.scratchName) + "; " + advice))
	}
	scratchMade.Store(true)
}
