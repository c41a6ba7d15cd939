package runtime

import "unsafe"

// Paths as text. Names are separated by "/"; a clean path is absolute and has no ".", ".." or "//".
// Windows paths are brought into this spelling first (windowspath.go).

func isAbsolute(path string) bool { return hasPrefix(path, "/") }

func isNullDevice(path string) bool { return path == "/dev/null" }

// joinPath gives path itself if that is absolute, and does not clean.
func joinPath(folder, path string) string {
	if isAbsolute(path) {
		return path
	}
	if hasSuffix(folder, "/") {
		return folder + path
	}
	return folder + "/" + path
}

func parentPath(clean string) string {
	if parent, _ := cutLast(clean, '/'); parent != "" {
		return parent
	}
	return "/"
}

func cleanPath(path string) string {
	return viewOf(appendClean(make([]byte, 0, len(path)+1), path))
}

// appendClean adds the names of path to a clean path, in which the root is empty.
func appendClean(clean []byte, path string) []byte {
	for path != "" {
		var name string
		switch name, path = cut(path, '/'); name {
		case "", ".":
		case "..":
			parent, _ := cutLast(viewOf(clean), '/')
			clean = clean[:len(parent)]
		default:
			clean = append(append(clean, '/'), name...)
		}
	}
	return clean
}

// viewOf reads what appendClean made as a string, without a copy.
func viewOf(clean []byte) string {
	if len(clean) == 0 {
		return "/"
	}
	return unsafe.String(&clean[0], len(clean))
}

// pathKey gives a clean path's names as the tree of rules spells them; it is empty for the root.
func pathKey(clean string) string {
	if hasPrefix(clean, "/") {
		clean = clean[1:]
	}
	return foldCase(clean)
}

// beneath gives what follows folder in path. Both are clean.
func beneath(path, folder string) (rest string, within bool) {
	switch {
	case folder == "" || !hasPrefix(path, folder):
		return "", false
	case len(path) == len(folder) || hasSuffix(folder, "/"):
		return path[len(folder):], true
	}
	return path[len(folder)+1:], path[len(folder)] == '/'
}

func isWithin(path, folder string) bool {
	_, within := beneath(path, folder)
	return within
}
