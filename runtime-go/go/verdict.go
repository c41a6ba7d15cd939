package runtime

import "syscall"

// The verdict on a path. To allow one outside the temp folders takes no system call.
// It is the twin of policy-core/src/paths/decide.rs.

type accessKind int

const (
	accessRead accessKind = iota
	accessWrite
	// accessCreateFolder is a write that "dir/*" allows for dir too.
	accessCreateFolder
)

func (a accessKind) operation() string {
	if a == accessRead {
		return opRead
	}
	return opWrite
}

// judge takes a clean path that passes through no link.
func (r *pathRules) judge(path string, access accessKind) wording {
	found := r.matching(path, access)
	if found[listProtected] == inStore || access != accessRead && r.isStoreLink(path) {
		return storeWording
	}
	if access != accessRead && found[listProtected] != 0 {
		return wording{name: "protected"}
	}
	if entry := r.denyRule(path, access, &found); entry != nil {
		return wording{entry: entry}
	}
	switch {
	case r.hidesVariables && isForeignEnvironment(path):
		return wording{name: "foreignEnvironment"}
	case r.winner(&found, listWritable) != nil || r.realScratch != "" && isWithin(path, r.realScratch):
		return wording{}
	case isArtifact(path):
		return wording{}
	case access == accessRead && r.mayBeOtherWorkspaces(path):
		return wording{name: "otherWorkspacesTemp"}
	case access == accessRead && r.winner(&found, listAllowed) == nil && r.winner(&found, listAllowedRead) == nil:
		return wording{name: "unlistedRead"}
	case access == accessRead || found[listLeading] != 0 && found[listWritable] == 0:
		return wording{}
	case r.winner(&found, listAllowed) != nil:
		return wording{name: "homeWorkspace"}
	case r.workspaceIsOpen && !isWithin(path, r.realWorkspace):
		return wording{name: "unlistedWrite"}
	}
	return wording{name: "unlistedWriteNoWorkspace"}
}

// judgePlace gives the path to blame, and why.
func (r *pathRules) judgePlace(written string, place resolvedPath, access accessKind, opens bool) (string, wording) {
	blamed, why := r.judgeBothNames(written, place, access, opens)
	if access == accessRead && why.entry != nil && why.entry.hasReason(reasonDotenv) {
		why.template = r.templateOf(blamed)
	}
	return blamed, why
}

// judgeBothNames adds that deny rules also hold for the name as written.
func (r *pathRules) judgeBothNames(written string, place resolvedPath, access accessKind, opens bool) (string, wording) {
	// These devices may always be opened, which does not mean that root may remove or replace them.
	if place.stream || opens && (isNullDevice(place.path) || !place.missing && r.isOpenDevice(place.path)) {
		return place.path, wording{}
	}
	why := r.judge(place.path, access)
	if written = cleanPath(written); written != place.path && why.name != "protected" {
		found := r.matching(written, access)
		if found[listProtected] == inStore {
			return written, storeWording
		}
		if entry := r.denyRule(written, access, &found); entry != nil {
			return written, wording{entry: entry}
		}
	}
	return place.path, why
}

func (r *pathRules) isOpenDevice(path string) bool {
	for globs := r.devices; globs != "" && hasPrefix(path, "/dev/"); {
		var glob string
		if glob, globs = cut(globs, ' '); matchesGlob(glob, path) {
			return true
		}
	}
	return false
}

func (r *pathRules) matching(path string, access accessKind) (found matches) {
	r.tree.collect(rootNode, pathKey(path), access != accessWrite, &found)
	return found
}

// winner gives nil when nothing matches, or when the last match is an exception.
func (r *pathRules) winner(found *matches, list pathList) *listEntry {
	if number := found[list]; number != 0 && !r.entries[number-1].exception {
		return &r.entries[number-1]
	}
	return nil
}

// denial is winner for a deny list, where an exception to one's own entry leaves the guards in place.
func (r *pathRules) denial(found *matches, list pathList) *listEntry {
	entry := r.winner(found, list)
	if own, guards, denies := ownAndGuards(list); entry == nil && denies && found[own] != 0 {
		return r.winner(found, guards)
	}
	return entry
}

func (r *pathRules) denyRule(path string, access accessKind, found *matches) *listEntry {
	denied, deniedWrite := listDenied, listDeniedWrite
	if rest, within := r.inScratch(path); within {
		var named matches
		r.tree.collect(rootNode, foldCase(rest), access != accessWrite, &named)
		found, denied, deniedWrite = &named, listDeniedName, listDeniedWriteName
	}
	entry := r.denial(found, denied)
	if entry != nil && isDotenvRule(entry) && (access == accessCreateFolder || isFolderPath(cloned(path))) {
		entry = nil
	}
	if entry != nil || access == accessRead {
		return entry
	}
	return r.denial(found, deniedWrite)
}

func (r *pathRules) inScratch(path string) (rest string, within bool) {
	if r.realScratch == "" {
		return "", false
	}
	if rest, within = beneath(path, r.realScratch); within {
		return rest, true
	}
	return beneath(path, r.scratchAsNamed)
}

func isForeignEnvironment(path string) bool {
	return hasPrefix(path, "/proc/") && hasSuffix(path, "/environ") && !isWithin(path, ownProcFolder())
}

func ownProcFolder() string { return "/proc/" + formatNumber(syscall.Getpid(), 10) }
