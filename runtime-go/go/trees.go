package runtime

import (
	"sync"
	"syscall"
)

// Removing or moving a tree is judged whole, before any of it changes.

// excusedTrees are being removed by approval or in audit mode, which covers every step of it.
var excusedTrees struct {
	sync.Mutex
	removals map[string]int
}

func isExcusedTree(path string) bool {
	excusedTrees.Lock()
	defer excusedTrees.Unlock()
	for top := range excusedTrees.removals {
		if isWithin(path, top) {
			return true
		}
	}
	return false
}

func excuseTree(top string, change int) {
	excusedTrees.Lock()
	defer excusedTrees.Unlock()
	if excusedTrees.removals == nil {
		excusedTrees.removals = map[string]int{}
	}
	if excusedTrees.removals[top] += change; excusedTrees.removals[top] == 0 {
		delete(excusedTrees.removals, top)
	}
}

// checkedRemoval runs remove if all of the tree may go.
func checkedRemoval(from folderHandle, path string, remove func() error) error {
	// RemoveAll drops trailing slashes, and so removes a link and not what it leads to.
	for len(path) > 1 && hasSuffix(path, "/") {
		path = path[:len(path)-1]
	}
	if _, name := cutLast(path, '/'); !enforcing || path == "" || name == "." {
		return remove()
	}
	call := fileCall{from: from, path: path, access: accessWrite}
	top, excused, err := call.checkPlace()
	if _, isSystems := err.(syscall.Errno); isSystems {
		// RemoveAll has its own answer to each of these, and its steps are checked one by one.
		return remove()
	}
	if err == nil {
		var within bool
		within, err = checkBeneath(&call, []string{top.path}, excused)
		excused = excused || within
	}
	if err != nil {
		return err
	}
	if excused {
		excuseTree(top.path, 1)
		defer excuseTree(top.path, -1)
	}
	return remove()
}

// checkMove judges both ends of a rename, and every entry of a folder under both of its names.
func checkMove(source, destination fileCall) error {
	if !enforcing || source.path == "" || destination.path == "" {
		return nil
	}
	folder, errno := openFolder(source.from, source.path)
	if errno == 0 {
		closeFolder(folder)
		destination.access = accessCreateFolder
	}
	from, excusedFrom, err := source.checkPlace()
	if err != nil {
		return err
	}
	if from.missing {
		return errnoMissing
	}
	to, excusedTo, err := destination.checkPlace()
	if err == nil {
		_, err = checkBeneath(&source, []string{from.path, to.path}, excusedFrom || excusedTo)
	}
	return err
}

// checkBeneath judges each entry of the tree that call names, as if it stood under each of tops.
// If a top was excused, only deny rules still count.
func checkBeneath(call *fileCall, tops []string, topExcused bool) (excused bool, err error) {
	walk := treeWalk{tops: tops, topExcused: topExcused}
	err = walk.visit(call.from, call.path, "")
	return walk.excused, err
}

type folderEntry struct {
	name        string
	mayBeFolder bool
}

type treeWalk struct {
	tops       []string
	topExcused bool
	excused    bool
}

func (w *treeWalk) visit(parent folderHandle, name, relative string) error {
	folder, errno := openFolder(parent, name)
	if errno == errnoMissing || errno == syscall.ENOTDIR || errno == syscall.ELOOP {
		return nil
	}
	var entries []folderEntry
	if errno == 0 {
		defer closeFolder(folder)
		entries, errno = listFolder(folder)
	}
	// What the user cannot list, a removal cannot enter either. A move would carry it along unseen.
	if errno == syscall.EACCES && (len(w.tops) == 1 || policy.open) {
		return nil
	}
	if errno != 0 && errno != errnoMissing {
		return askOrDeny(opWrite, w.tops[0]+relative, wording{name: "unresolved"})
	}
	for _, entry := range entries {
		path := relative + "/" + entry.name
		if err := w.judgeEntry(path); err != nil {
			return err
		}
		if entry.mayBeFolder {
			if err := w.visit(folder, entry.name, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *treeWalk) judgeEntry(relative string) error {
	for _, top := range w.tops {
		path := joinPath(top, relative[1:])
		why := livePathRules().judge(path, accessWrite)
		if why.allows() || w.topExcused && why.entry == nil && why.name != "protected" {
			continue
		}
		if err := askOrDeny(opWrite, path, why); err != nil {
			return err
		}
		w.excused = true
	}
	return nil
}
