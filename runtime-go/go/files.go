package runtime

import "syscall"

// presenceNeed is what a call needs of its target. When that is lacking, a refused call gives the
// system's own error: a file that is absent must read as absent.
type presenceNeed int

const (
	mustExist presenceNeed = iota
	// os.Remove tries both of its calls. The one that cannot work is not worth a denial or a question.
	mustBeFile
	mustBeFolder
	mayCreate
	mustBeNew
)

// fileCall is one use of a path.
type fileCall struct {
	from       folderHandle
	path       string
	need       presenceNeed
	followLast bool
	opens      bool
}

// locatedPath is a call's path, and where it leads.
type locatedPath struct {
	call    fileCall
	written string
	place   resolvedPath
	// allowed is true if the rules are already known to allow it.
	allowed bool
}

// pathBuffer holds most paths, on the stack.
type pathBuffer [512]byte

func (c fileCall) check(kind changeKind) error {
	if !enforcing || c.path == "" {
		return nil
	}
	var buffer pathBuffer
	return c.locateQuickly(&buffer, kind.access()).check(kind)
}

// checkPair is check for a change that has a source.
func checkPair(kind changeKind, source, target fileCall) error {
	if !enforcing || source.path == "" || target.path == "" {
		return nil
	}
	var from, to locatedPath
	if kind == changeHardLink {
		var buffers [2]pathBuffer
		from, to = source.locateQuickly(&buffers[0], accessWrite), target.locateQuickly(&buffers[1], accessWrite)
	} else {
		from, to = source.locate(), target.locate()
	}
	_, err := beforeChange(fileChange{kind, &to, &from})
	return err
}

// asWritten takes the path as if it had no links, and judges it without allocating.
func (c fileCall) asWritten(buffer *pathBuffer, access accessKind) locatedPath {
	clean, known := buffer[:0], true
	if !isAbsolute(c.path) {
		clean, known = appendFolderPath(clean, c.from)
	}
	path := viewOf(appendClean(clean, c.path))
	return locatedPath{call: c, place: resolvedPath{path: path}, allowed: known && livePathRules().judge(path, access).allows()}
}

// locateQuickly does not learn whether an allowed path exists.
func (c fileCall) locateQuickly(buffer *pathBuffer, access accessKind) locatedPath {
	if located := c.asWritten(buffer, access); located.allowed && passesNoLink(c.from, c.path, c.followLast) {
		return located
	}
	return c.locate()
}

func (c fileCall) locate() locatedPath {
	written, top, errno := c.path, "/", syscall.Errno(0)
	if before, _ := cut(written, 0); len(before) != len(written) {
		errno = syscall.EINVAL
	} else if !isAbsolute(written) {
		written, errno = folderPath(c.from)
		written, top = joinPath(written, c.path), realStart(written)
	}
	if errno != 0 {
		return locatedPath{call: c, place: resolvedPath{unreachable: errno}}
	}
	rest, within := beneath(written, top)
	if !within {
		top, rest = "/", written
	}
	place := resolveFrom(top, rest, c.followLast, readLink)
	if c.opens {
		noteOpened(place.path)
	}
	return locatedPath{call: c, written: written, place: place}
}

func (p locatedPath) check(kind changeKind) (err error) {
	if kind == noChange {
		_, err = p.decide(accessRead)
	} else {
		_, err = beforeChange(fileChange{kind: kind, target: &p})
	}
	return err
}

// decide judges one path, with excused as in beforeChange.
func (p *locatedPath) decide(access accessKind) (excused bool, err error) {
	if p.allowed {
		return false, nil
	}
	if p.place.unreachable != 0 {
		// Going ahead would fail alike, unless the path changed meanwhile; then it would go unjudged.
		return false, p.place.unreachable
	}
	target, why := livePathRules().judgePlace(p.written, p.place, access, p.call.opens)
	switch need, missing := p.call.need, p.place.missing; {
	case why.allows():
		return false, nil
	case missing && need != mayCreate && need != mustBeNew:
		return false, errnoMissing
	case !missing && need == mustBeNew:
		return false, syscall.EEXIST
	case need == mustBeFile && p.namesFolder():
		return false, errnoIsFolder
	case need == mustBeFolder && !p.namesFolder():
		return false, errnoNotFolder
	case isExcusedTree(p.place.path) || standardLibraryNeeds(access):
		return false, nil
	}
	// The broker cannot tell a change to the null device from an open.
	if !isNullDevice(p.place.path) {
		if why = reviewedPath(p.written, p.call.followLast, access, why); why.allows() {
			return false, nil
		}
	}
	err = askOrDeny(access.operation(), target, why)
	return err == nil, err
}

func (p *locatedPath) namesFolder() bool { return isFolderAt(p.call.from, p.call.path) }

func removalNeed(folder bool) presenceNeed {
	if folder {
		return mustBeFolder
	}
	return mustBeFile
}

// CheckRemoveAll runs remove if the whole tree may go.
func CheckRemoveAll(path string, remove func() error) error {
	return checkedRemoval(currentFolder, portablePath(path), remove)
}

// CheckSystemChange guards a call such as mount, chroot or reboot.
func CheckSystemChange(call string) error { return refuseUnlessOpen(call, "systemChange") }

// CheckUnknownCall guards a function of a module's later release, which the hook table does not know.
func CheckUnknownCall(function string) error { return refuseUnlessOpen(function, "unknownCall") }

func refuseUnlessOpen(call, why string) error {
	if !enforcing || policy.open {
		return nil
	}
	return askOrDeny(opWrite, call, wording{name: why})
}
