package runtime

import "syscall"

// presenceNeed is what a call needs of its target. When that is lacking, a refused call gives the
// system's own error: a file that is absent must read as absent.
type presenceNeed int

const (
	mustExist presenceNeed = iota
	mayCreate
	mustBeNew
)

// fileCall is one use of a path.
type fileCall struct {
	from       folderHandle
	path       string
	access     accessKind
	need       presenceNeed
	followLast bool
	opens      bool
}

// allowedAsWritten judges the path as if it had no links, without allocating.
func (c *fileCall) allowedAsWritten() bool {
	var buffer [512]byte
	clean, known := buffer[:0], true
	if !isAbsolute(c.path) {
		clean, known = appendFolderPath(clean, c.from)
	}
	return known && livePathRules().judge(viewOf(appendClean(clean, c.path)), c.access).allows()
}

func (c *fileCall) check() error {
	if !enforcing || c.path == "" || c.allowedAsWritten() && passesNoLink(c.from, c.path, c.followLast) {
		return nil
	}
	_, _, err := c.checkPlace()
	return err
}

// checkPlace finds where the path leads and judges that. excused is true if the policy refused and
// the call goes ahead all the same, by approval or in audit mode.
func (c *fileCall) checkPlace() (place resolvedPath, excused bool, err error) {
	written, place, errno := c.locate()
	if errno != 0 {
		// Going ahead would fail alike, unless the path changed meanwhile; then it would go unjudged.
		return place, false, errno
	}
	target, why := livePathRules().judgePlace(written, place, c.access, c.opens)
	switch {
	case why.allows():
		return place, false, nil
	case place.missing && c.need == mustExist:
		return place, false, errnoMissing
	case !place.missing && c.need == mustBeNew:
		return place, false, syscall.EEXIST
	case isExcusedTree(place.path) || standardLibraryNeeds(c.access):
		return place, false, nil
	}
	err = askOrDeny(c.access.operation(), target, why)
	return place, err == nil, err
}

func (c *fileCall) locate() (written string, place resolvedPath, errno syscall.Errno) {
	if before, _ := cut(c.path, 0); len(before) != len(c.path) {
		return "", place, syscall.EINVAL
	}
	written = c.path
	if !isAbsolute(written) {
		folder, errno := folderPath(c.from)
		if errno != 0 {
			return "", place, errno
		}
		written = joinPath(folder, written)
	}
	place = resolvePath(written, c.followLast)
	return written, place, place.unreachable
}

// CheckSystemChange guards a call such as mount, chroot or reboot.
func CheckSystemChange(call string) error {
	if !enforcing || policy.open {
		return nil
	}
	return askOrDeny(opWrite, call, wording{name: "systemChange"})
}

// CheckUnknownCall guards a function of a module's later release, which the hook table does not know.
func CheckUnknownCall(function string) error {
	if !enforcing || policy.open {
		return nil
	}
	return askOrDeny(opWrite, function, wording{name: "unknownCall"})
}
