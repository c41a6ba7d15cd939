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
	excusedTrees.removals = counted(excusedTrees.removals, top, change)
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
	top := fileCall{from: from, path: path}.locate()
	excused, err := beforeChange(fileChange{kind: changeRemoveTree, target: &top})
	if _, isSystems := err.(syscall.Errno); isSystems {
		// RemoveAll has its own answer to each of these, and its steps are checked one by one.
		return remove()
	}
	if err != nil {
		return err
	}
	if excused {
		excuseTree(top.place.path, 1)
		defer excuseTree(top.place.path, -1)
	}
	noteRemoval(top.place.path, 1)
	defer noteRemoval(top.place.path, -1)
	// An os.Root has yet to check that the path stays inside it.
	if _, name := cutLast(path, '/'); from == currentFolder && name != ".." {
		unlinkFiles(top.place.path)
	}
	return remove()
}

type folderEntry struct {
	name        string
	mayBeFolder bool
}

type treeWalk struct {
	// topExcused leaves only the deny rules to count.
	topExcused bool
	excused    bool
}

// judgeTree judges each entry of a tree where it is, and where it would be after a move.
func (w *treeWalk) judgeTree(tree, movedTo *locatedPath) error {
	tops := []string{tree.place.path}
	if movedTo != nil {
		tops = []string{tree.place.path, movedTo.place.path}
	}
	return w.visit(tops, tree.call.from, tree.call.path, "")
}

func (w *treeWalk) visit(tops []string, parent folderHandle, name, relative string) error {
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
	if errno == syscall.EACCES && (len(tops) == 1 || policy.open) {
		return nil
	}
	if errno != 0 && errno != errnoMissing {
		return askOrDeny(opWrite, tops[0]+relative, wording{name: "unresolved"})
	}
	for _, entry := range entries {
		path := relative + "/" + entry.name
		if err := w.judgeEntry(tops, path); err != nil {
			return err
		}
		if entry.mayBeFolder {
			if err := w.visit(tops, folder, entry.name, path); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *treeWalk) judgeEntry(tops []string, relative string) error {
	for _, top := range tops {
		path := joinPath(top, relative[1:])
		why := livePathRules().judge(path, accessWrite)
		if why.allows() || w.topExcused && why.entry == nil && why.name != "protected" {
			continue
		}
		if why = reviewedPath(path, false, accessWrite, why); why.allows() {
			continue
		}
		if err := askOrDeny(opWrite, path, why); err != nil {
			return err
		}
		w.excused = true
	}
	return nil
}
