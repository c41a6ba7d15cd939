package runtime

// Windows paths as text. The checks spell them as names under one root, the first of which is the
// volume: /C:/Users/me, /UNC:/server/share, /DEVICE:/pipe/name. This is the twin of
// policy-core/src/paths/windows.rs, and builds everywhere so that its tests run everywhere.

const (
	shareVolume  = "/UNC:"
	deviceVolume = "/DEVICE:"
)

// isVerbatim is true of a path whose names the system takes as they are.
func isVerbatim(path string) bool { return hasPrefix(path, `\\?\`) || hasPrefix(path, `\??\`) }

func startsWithDrive(path string) bool {
	return len(path) >= 2 && path[1] == ':' && path[0]|0x20-'a' < 26
}

func replaceByte(text string, from, to byte) string {
	replaced := []byte(text)
	for i := range replaced {
		if replaced[i] == from {
			replaced[i] = to
		}
	}
	return string(replaced)
}

// fromWindowsPath takes an absolute path. Windows drops ".." before it follows any link.
func fromWindowsPath(path string) string {
	verbatim := isVerbatim(path)
	volume, rest := splitVolume(replaceByte(path, '\\', '/'), verbatim)
	clean, last := []byte(nil), ""
	for rest != "" {
		var name string
		if name, rest = cut(rest, '/'); name != ".." {
			// A stream is part of its file.
			name, _ = cut(name, ':')
			for !verbatim && (hasSuffix(name, ".") || rest == "" && hasSuffix(name, " ")) {
				name = name[:len(name)-1]
			}
		}
		clean, last = appendClean(clean, name), name
	}
	if upperASCII(last) == "NUL" && (!verbatim || volume == deviceVolume) {
		return "/dev/null"
	}
	return volume + string(clean)
}

func splitVolume(path string, verbatim bool) (volume, rest string) {
	isDevice := verbatim || hasPrefix(path, "//./") || hasPrefix(path, "//?/")
	if isDevice {
		path = path[4:]
	}
	switch {
	// Without a slash after it, a device's drive letter is the raw disk.
	case startsWithDrive(path) && (!isDevice || len(path) > 2):
		return "/" + upperASCII(path[:2]), path[2:]
	case isDevice && hasPrefix(upperASCII(path), "UNC/"):
		path = path[4:]
	case isDevice:
		return deviceVolume, path
	case !hasPrefix(path, "//"):
		return "", path
	default:
		path = path[2:]
	}
	// ".." cannot leave a share.
	server, rest := cut(path, '/')
	share, rest := cut(rest, '/')
	return shareVolume + string(appendClean(nil, server+"/"+share)), rest
}

// toWindowsPath undoes fromWindowsPath, and leaves any other text alone.
func toWindowsPath(path string) string {
	switch {
	case hasPrefix(path, shareVolume):
		path = "/" + path[len(shareVolume):]
	case hasPrefix(path, deviceVolume):
		path = "//." + path[len(deviceVolume):]
	case !hasPrefix(path, "/") || !startsWithDrive(path[1:]):
		return path
	case len(path) == len("/C:"):
		path = path[1:] + "/"
	default:
		path = path[1:]
	}
	return replaceByte(path, '/', '\\')
}

// isOnVolume is true of a path that a file system can be asked about: one on a drive or a share.
func isOnVolume(path string) bool {
	if rest, isShare := beneath(path, shareVolume); isShare {
		_, share := cut(rest, '/')
		return share != ""
	}
	return hasPrefix(path, "/") && startsWithDrive(path[1:])
}

// toVerbatimPath gives a spelling that has no limit on its length and loses no trailing dot.
func toVerbatimPath(path string) string {
	if hasPrefix(path, shareVolume) {
		return `\\?\UNC` + toWindowsPath(path)[1:]
	}
	return `\\?\` + toWindowsPath(path)
}

// splitCommandLine reads a command line as Microsoft's C runtime does.
func splitCommandLine(line string) (argv []string) {
	var word []byte
	inWord, quoted, slashes := false, false, 0
	for i := 0; i <= len(line); i++ {
		// The program's own name knows no escapes.
		if i < len(line) && line[i] == '\\' && argv != nil {
			inWord, slashes = true, slashes+1
			continue
		}
		isQuote, escaped := i < len(line) && line[i] == '"', slashes%2 == 1
		if isQuote {
			slashes /= 2
		}
		for ; slashes > 0; slashes-- {
			word = append(word, '\\')
		}
		switch {
		case isQuote && !escaped && quoted && argv != nil && hasPrefix(line[i+1:], `"`):
			word, i = append(word, '"'), i+1
		case isQuote && !escaped:
			inWord, quoted = true, !quoted
		case i < len(line) && (quoted || line[i] != ' ' && line[i] != '\t'):
			inWord, word = true, append(word, line[i])
		case inWord:
			argv, word, inWord = append(argv, string(word)), nil, false
		}
	}
	return argv
}
