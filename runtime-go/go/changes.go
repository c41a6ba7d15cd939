package runtime

// changeKind is what a call does to a path.
type changeKind int

const (
	// noChange is a read.
	noChange changeKind = iota
	// changeCreate makes a file, link, device or socket, and leaves alone one that is there.
	changeCreate
	changeMakeFolder
	// changeUnnamedFile makes a file that has no name yet in the target, which is a folder.
	changeUnnamedFile
	// changeOverwrite and changeAppend also make the file, if the call may create.
	changeOverwrite
	changeAppend
	// changeMetadata is to a mode, an owner, times or attributes.
	changeMetadata
	changeRemove
	// changeRemoveTree is followed by a changeRemove for each of its steps.
	changeRemoveTree
	// The kinds from here on have a source.
	changeRename
	changeExchange
	changeHardLink
)

func (k changeKind) access() accessKind {
	switch k {
	case noChange:
		return accessRead
	case changeMakeFolder, changeUnnamedFile:
		return accessCreateFolder
	}
	return accessWrite
}

// A fileChange is about to be made. Its paths may live on the caller's stack: clone one to keep it.
type fileChange struct {
	kind           changeKind
	target, source *locatedPath
}

// beforeChange decides every change that the program makes to the file system, and a tree whole,
// before any of it changes. It then has undo keep what the change would destroy. excused is true if
// the policy refused and the change goes ahead all the same, by approval or in audit mode.
//
// An open on Linux comes here with its path as written, and then refuses to pass a link. If it
// meets one it has changed nothing, and comes again with the real path.
func beforeChange(c fileChange) (excused bool, err error) {
	access := c.kind.access()
	if c.source != nil {
		if excused, err = c.source.decide(accessWrite); err != nil {
			return false, err
		}
		if c.source.place.missing && c.kind != changeHardLink {
			return false, errnoMissing
		}
		if c.kind == changeRename && c.source.namesFolder() {
			access = accessCreateFolder
		}
	}
	targetExcused, err := c.target.decide(access)
	if err != nil {
		return false, err
	}
	walk := treeWalk{topExcused: excused || targetExcused}
	switch c.kind {
	case changeRemoveTree:
		err = walk.judgeTree(c.target, nil)
	case changeRename:
		err = walk.judgeTree(c.source, c.target)
	case changeExchange:
		if err = walk.judgeTree(c.source, c.target); err == nil {
			err = walk.judgeTree(c.target, c.source)
		}
	}
	if err == nil {
		err = keepForUndo(c)
	}
	return walk.topExcused || walk.excused, err
}
