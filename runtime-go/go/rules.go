package runtime

import (
	"sync"
	"syscall"
)

// pathRules are the policy's path rules, bound to the place where the program started.
type pathRules struct {
	tree ruleTree
	// entries holds entry number n at n-1.
	entries []listEntry
	// realWorkspace and realScratch are resolved through links; either may be empty.
	realWorkspace, realScratch string
	scratchAsNamed             string
	// These are empty unless the policy keeps workspaces' temp files apart.
	lastingFolders string
	sharedTemp     []string
	// links are those that the rules' prefixes passed. A broker must not follow any made later.
	links []string
	// storeLinks lead to undo's store. Without one of them, the next run would hide another place.
	storeLinks []string
	// devices are globs, separated by spaces, of those that can always be opened.
	devices         string
	hidesVariables  bool
	workspaceIsOpen bool
}

var (
	boundRules *pathRules
	bindOnce   sync.Once
)

// livePathRules binds on first use, which is before the program can have changed a link.
func livePathRules() *pathRules {
	bindOnce.Do(func() {
		boundRules = bindPathRules(linkedPaths, &policy, &start)
		boundRules.hidesVariables = linkedVariables != ""
	})
	return boundRules
}

type ruleBinder struct {
	*pathRules
	// Many prefixes are in one folder, which is resolved once.
	folders map[string]resolvedPath
}

func bindPathRules(section string, s *settings, place *startPlace) *pathRules {
	b := ruleBinder{pathRules: &pathRules{tree: newRuleTree(), devices: s.devices, workspaceIsOpen: s.allowsWorkspace}, folders: map[string]resolvedPath{}}
	if workspace := workspaceFolder(s, place); workspace != "" {
		b.realWorkspace = b.realPath(workspace)
	}
	if place.scratchName != "" {
		// Only the temp folder is resolved: a link planted in place of the scratch folder must not widen it.
		b.scratchAsNamed, b.realScratch = place.scratchName, place.scratchName
		if rest, within := beneath(place.scratchName, cleanPath(place.temp)); within {
			b.realScratch = joinPath(b.realPath(place.temp), rest)
		}
	}
	if s.lastingTemp && b.realScratch != "" {
		b.lastingFolders = parentPath(b.realScratch)
	}
	if s.sharedTemp {
		b.sharedTemp = []string{b.realPath(place.temp), b.realPath("/tmp"), b.realPath("/var/tmp"), b.realPath("/dev/shm")}
	}
	holdsHome := pathKey(b.realWorkspace) == "" || place.home != "" && isWithin(b.realPath(place.home), b.realWorkspace)
	anchors := map[byte]string{'r': "/", 'w': b.realWorkspace, 'h': place.home, 't': place.temp}
	eachRecord(section, func(r record) {
		key, entry := r.readEntry()
		b.entries = append(b.entries, entry)
		for r != "" {
			prefix, names := r.field(), r.field()
			if anchor := anchors[prefix[0]]; anchor != "" {
				anywhere := prefix == "r" && hasPrefix(names, "a")
				readOnly := prefix[0] == 'w' && holdsHome && s.workspace == "" && !entry.exception
				lists := listsOf(key, int32(len(b.entries)), &entry, anywhere && !entry.guard, readOnly)
				b.add(joinPath(anchor, prefix[1:]), names, &lists)
			}
		}
	})
	for _, path := range s.protected {
		b.add(path, "", &matches{listProtected: neverWritten})
	}
	b.hideStores(place)
	return b.pathRules
}

func workspaceFolder(s *settings, place *startPlace) string {
	if s.workspace != "" {
		return s.workspace
	}
	if s.gitRoot {
		if root := nearest(hasGitEntry, place.startFolder, resolvePath(place.home, true).path); root != "" {
			return root
		}
	}
	if s.testBinary {
		if root := nearest(hasGoMod, place.startFolder, "/"); root != "" {
			return root
		}
	}
	return place.startFolder
}

// While a command runs in Codex's sandbox, each folder that it may write has an empty .git and a .codex.
func hasGitEntry(folder string) bool {
	if !hasEntry(folder, ".git") {
		return false
	}
	return !hasEntry(folder, ".codex") || !hasEntry(folder, ".git/.") || hasEntry(folder, ".git/HEAD")
}

func hasGoMod(folder string) bool { return hasEntry(folder, "go.mod") }

func hasEntry(folder, name string) bool {
	_, errno := readLink(joinPath(folder, name))
	return errno == 0 || errno == errnoNotLink
}

// nearest looks from folder upwards, but not in a folder that holds stop.
func nearest(isIt func(string) bool, folder, stop string) string {
	for ; pathKey(folder) != "" && !isWithin(stop, folder); folder = parentPath(folder) {
		if isIt(folder) {
			return folder
		}
	}
	return ""
}

func listsOf(key string, number int32, entry *listEntry, holdsInScratch, readOnly bool) (lists matches) {
	list, part, inPart := listAllowedRead, listAllowedRead, false
	switch key {
	case "allowedPaths":
		list, part, inPart = listAllowed, listWritable, !readOnly
	case "deniedPaths":
		list, part, inPart = listDenied, listDeniedName, holdsInScratch
	case "deniedWritePaths":
		list, part, inPart = listDeniedWrite, listDeniedWriteName, holdsInScratch
	}
	lists[list] = number
	if inPart {
		lists[part] = number
	}
	if own, guards, denies := ownAndGuards(list); denies && entry.isOwnEntry() {
		lists[own] = number
	} else if entry.aboutGuards {
		lists[guards] = number
	}
	return lists
}

// add holds the prefix both as written and resolved through links, and gives the latter.
func (b *ruleBinder) add(prefix, names string, lists *matches) string {
	written := cleanPath(prefix)
	b.tree.insert(written, names, lists)
	resolved := b.realPath(prefix)
	if resolved != written {
		b.tree.insert(resolved, names, lists)
	}
	if b.winner(lists, listWritable) != nil {
		b.tree.leadTo(resolved)
	}
	return resolved
}

func (b *ruleBinder) realPath(path string) string { return b.realPlace(path).path }

func (b *ruleBinder) realPlace(path string) resolvedPath {
	parent, name := cutLast(path, '/')
	switch {
	case onlySlashes(path):
		return resolvedPath{path: "/"}
	case name == "" || name == ".":
		return b.realFolder(parent)
	case name == "..":
		return resolveWith(path, true, b.noteLink)
	}
	folder := b.realFolder(parent)
	if folder.path != parent {
		path = joinPath(folder.path, name)
	}
	if folder.missing && folder.unreachable == 0 {
		return resolvedPath{path: path, missing: true}
	}
	if _, errno := readLink(path); errno != 0 {
		return resolvedPath{path: path, missing: errno == errnoMissing}
	}
	return resolveWith(path, true, b.noteLink)
}

func (b *ruleBinder) realFolder(path string) resolvedPath {
	place, known := b.folders[path]
	if !known {
		place = b.realPlace(path)
		b.folders[path] = place
	}
	return place
}

func (b *ruleBinder) noteLink(path string) (string, syscall.Errno) {
	target, errno := readLink(path)
	if errno == 0 {
		b.links = append(b.links, path)
	}
	return target, errno
}
