package runtime

import (
	"sync"
	"sync/atomic"
)

// The broker keeps what a change would destroy, so each is told to it first. That costs a round
// trip, which is spared where the broker has said that it need not know.

var untold struct {
	sync.Mutex
	// folders hold nothing that undo would keep.
	folders map[string]bool
	// removals are the trees that RemoveAll is at work on, which the broker has kept whole.
	removals map[string]int
	// epoch tells whether folders were forgotten while the broker was being asked.
	epoch int
}

var (
	// nothingIsKept is set once it is clear that no broker keeps this program's changes.
	nothingIsKept atomic.Bool
	// hasAppended is set once a descriptor may be open whose file was kept only by its length.
	hasAppended atomic.Bool
)

// changeNames are as launcher/src/broker/requests.rs reads them.
var changeNames = [...]string{
	changeCreate: "create", changeMakeFolder: "create", changeOverwrite: "overwrite", changeAppend: "append",
	changeMetadata: "metadata", changeRemove: "remove", changeRemoveTree: "removeTree",
	changeRename: "rename", changeExchange: "exchange", changeHardLink: "link",
}

// keepForUndo has an allowed change journalled. It gives an error if the change must not go ahead.
func keepForUndo(c fileChange) error {
	if policy.undo == "" || nothingIsKept.Load() || changeNames[c.kind] == "" || c.target.place.stream {
		return nil
	}
	if c.kind == changeAppend {
		hasAppended.Store(true)
	}
	if isTransient(c.target.place.path) && (c.source == nil || isTransient(c.source.place.path)) {
		return nil
	}
	epoch, isExempt := checkUntold(c)
	if isExempt {
		return nil
	}
	target, source := systemPath(cloned(c.target.place.path)), ""
	if c.source != nil {
		source = systemPath(cloned(c.source.place.path))
	}
	reply, _, err := askBroker("keep", changeNames[c.kind], target, source)
	if err != nil {
		return goOnUnkept(target, err)
	}
	switch reply.take() {
	case "kept":
		noteUntold(portablePath(reply.take()), epoch)
		return nil
	case "elsewhere":
		nothingIsKept.Store(true)
		return nil
	}
	refusal := reply.takeDenial()
	refusal.source = sourceLine()
	return printedDenial(refusal)
}

// isTransient saves starting a broker for a device or a scratch file.
func isTransient(path string) bool {
	rules := livePathRules()
	return rules.isOpenDevice(path) || rules.realScratch != "" && isWithin(path, rules.realScratch)
}

// goOnUnkept is for a change that no broker could be told of. If there has been one, its journal
// would be trusted to be whole, so the change is refused.
func goOnUnkept(target string, cause error) error {
	if _, wasLost := cause.(lostBroker); wasLost || policy.undo == "require" {
		return printedDenial(&denial{
			operation: opWrite, kind: kindInvariant, target: target, source: sourceLine(),
			reason: "this could not be undone, since " + cause.Error(),
			hint:   adviceWithoutBroker(cause, "Stop and tell the user."),
		})
	}
	if !nothingIsKept.Swap(true) {
		printLine(visible("gofence: this program's changes are not saved, and cannot be undone: " + cause.Error()))
	}
	return nil
}

func checkUntold(c fileChange) (epoch int, isExempt bool) {
	untold.Lock()
	defer untold.Unlock()
	path := c.target.place.path
	if c.source == nil && len(untold.folders)+len(untold.removals) > 0 {
		if c.kind == changeRemove && untold.removals[path] > 0 {
			return 0, true
		}
		for folder, _ := cutLast(path, '/'); folder != ""; folder, _ = cutLast(folder, '/') {
			if untold.folders[folder] || c.kind == changeRemove && untold.removals[folder] > 0 {
				return 0, true
			}
		}
	}
	// These can put another folder in an exempt one's place, or bring an old file into it.
	if c.source != nil || c.kind == changeRemoveTree || c.kind == changeRemove && untold.folders[path] {
		untold.folders = nil
		untold.epoch++
	}
	return untold.epoch, false
}

func noteUntold(folder string, epoch int) {
	untold.Lock()
	defer untold.Unlock()
	if folder != "" && epoch == untold.epoch {
		if untold.folders == nil {
			untold.folders = map[string]bool{}
		}
		untold.folders[folder] = true
	}
}

// forgetUntold is for when a command starts, which may move things without the program's knowing.
func forgetUntold() {
	untold.Lock()
	defer untold.Unlock()
	untold.folders = nil
	untold.epoch++
}

func noteRemoval(top string, change int) {
	untold.Lock()
	defer untold.Unlock()
	untold.removals = counted(untold.removals, top, change)
}

// counted changes a key's count, and drops the key at zero.
func counted(counts map[string]int, key string, change int) map[string]int {
	if counts == nil {
		counts = map[string]int{}
	}
	if counts[key] += change; counts[key] == 0 {
		delete(counts, key)
	}
	return counts
}
