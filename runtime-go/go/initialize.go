package runtime

import "syscall"

// exitCannotWork is gofence's own exit code for "could not do its job".
const exitCannotWork = 125

// startPlace is all that the policy takes from the program's surroundings, read once.
type startPlace struct {
	// startFolder is empty if it cannot be told, and then no rule on the workspace matches.
	startFolder string
	home        string
	temp        string
	searchPath  string
	// stateHome and localAppData are where undo's store may be; each is absolute or empty.
	stateHome, localAppData string
	// scratchName is the scratch folder as TMPDIR names it; empty under the open preset.
	scratchName string
}

// These are set by Initialize, before any other goroutine exists, and never change.
var (
	policy settings
	start  startPlace
	// enforcing is false while Initialize runs, and under "enabled: false".
	enforcing bool
)

// Initialize runs as an init function of package syscall.
func Initialize() {
	if linkedSettings == "" {
		printLine("gofence: this program was linked without its policy; build it again with -toolexec=gofence")
		syscall.Exit(exitCannotWork)
	}
	policy = readSettings(linkedSettings)
	start = readStartPlace()
	attachBroker()
	if policy.disabled {
		printLine("gofence: the sandbox is off: the policy says enabled: false")
		return
	}
	hideVariables()
	if start.scratchName != "" {
		nameScratch(start.scratchName)
		nameTestScratch(systemPath(start.scratchName))
	}
	enforcing = true
}

func readStartPlace() (place startPlace) {
	place.startFolder, _ = folderPath(currentFolder)
	place.searchPath, _ = syscall.Getenv("PATH")
	if place.home = homeFolder(); !isAbsolute(place.home) {
		place.home = policy.builderHome
	}
	place.stateHome, place.localAppData = folderInVariable("XDG_STATE_HOME"), localAppDataFolder()
	place.temp = joinPath(place.startFolder, tempFolder())
	switch temp := cleanPath(place.temp); {
	case policy.open:
	case isScratch(temp):
		// What a sandboxed program starts shares its temp and scratch folders.
		place.temp, place.scratchName = parentPath(parentPath(temp)), temp
	case policy.lastingTemp:
		workspace := resolvePath(workspaceFolder(&policy, &place), true).path
		place.scratchName = scratchParent(temp) + "/" + lastingPrefix + workspaceKey(workspace)
	default:
		place.scratchName = scratchParent(temp) + "/" + newRunName()
	}
	return place
}

func isScratch(folder string) bool {
	parent, name := cutLast(folder, '/')
	owner, time := cut(name, '-')
	return parseNumber(owner, 16) >= 0 && parseNumber(time, 16) >= 0 && parent == scratchParent(parentPath(parent))
}
