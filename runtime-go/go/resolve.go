package runtime

import "syscall"

const mostLinks = 40

// resolvedPath is where a path really leads. What does not exist is taken as written.
type resolvedPath struct {
	path string
	// missing means that its folder exists, and it does not.
	missing bool
	// stream is true for a standard stream, or a pipe or socket that the program holds.
	stream bool
	// unreachable is the error that the system gives on the way there, if any.
	unreachable syscall.Errno
}

func resolvePath(path string, followLast bool) resolvedPath {
	return resolveWith(path, followLast, readLink)
}

func resolveWith(path string, followLast bool, linkAt func(string) (string, syscall.Errno)) resolvedPath {
	return resolveFrom("/", path, followLast, linkAt)
}

// resolveFrom follows a path from a real folder as the kernel would. It is the twin of policy-core/src/paths/resolve.rs.
func resolveFrom(top, path string, followLast bool, linkAt func(string) (string, syscall.Errno)) (place resolvedPath) {
	// The system follows a link that is written with a trailing "/" or "/.".
	followLast = followLast || hasSuffix(path, "/") || hasSuffix(path, "/.")
	fail := func(errno syscall.Errno) {
		if place.unreachable == 0 {
			place.unreachable = errno
		}
	}
	place.path = top
	for links := 0; path != ""; {
		var name string
		if name, path = cut(path, '/'); name == "" {
			continue
		}
		if place.missing {
			fail(errnoMissing)
		}
		if name == "." {
			continue
		}
		if name == ".." {
			place.path = parentPath(place.path)
			continue
		}
		folder, isLast := place.path, onlySlashes(path)
		place.path = joinPath(folder, name)
		switch target, errno := linkAt(place.path); {
		case errno == errnoNotLink || errno == 0 && isLast && !followLast:
		case errno == errnoMissing:
			place.missing = true
		case errno != 0:
			fail(errno)
		case isLast && isStream(folder, name, target):
			place.stream = true
		case links == mostLinks:
			fail(syscall.ELOOP)
		default:
			links++
			if place.path, path = folder, target+"/"+path; isAbsolute(target) {
				place.path = "/"
			}
		}
	}
	return place
}

func onlySlashes(text string) bool {
	for hasPrefix(text, "/") {
		text = text[1:]
	}
	return text == ""
}

func isStream(folder, name, target string) bool {
	// Only on macOS is /dev/fd a folder and no link.
	listsDescriptors := folder == "/dev/fd" || hasPrefix(folder, "/proc/") && hasSuffix(folder, "/fd") && isWithin(folder, ownProcFolder())
	return listsDescriptors &&
		(name == "0" || name == "1" || name == "2" || !isAbsolute(target) || hasPrefix(target, "/memfd:"))
}
