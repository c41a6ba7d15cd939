package runtime

// matchesGlob matches one name against *, ?, [a-z], [!a-z] and \x. It is the twin of
// policy-core/src/wildcard.rs, which has checked the glob's syntax.
func matchesGlob(glob, name string) bool {
	// Most names fail on the glob's last letter, as with *_TOKEN.
	if last := len(glob) - 1; last >= 0 && (glob[last]|0x20)-'a' < 26 && !hasSuffix(name, glob[last:]) {
		return false
	}
	g, n, starG, starN := 0, 0, -1, 0
	for {
		if g < len(glob) && glob[g] == '*' {
			g++
			if g == len(glob) {
				return true
			}
			starG, starN = g, n
			continue
		}
		if n == len(name) {
			return g == len(glob)
		}
		if globLength, nameLength := matchCharacter(glob[g:], name[n:]); globLength > 0 {
			g, n = g+globLength, n+nameLength
			continue
		}
		if starG < 0 {
			return false
		}
		_, skipped := firstCharacter(name[starN:])
		starN += skipped
		g, n = starG, starN
	}
}

// matchCharacter gives how much of each one character's match takes up, or zeros.
func matchCharacter(glob, name string) (globLength, nameLength int) {
	switch {
	case glob == "":
	case glob[0] == '?':
		_, length := firstCharacter(name)
		return 1, length
	case glob[0] == '[':
		c, length := firstCharacter(name)
		if held, classLength := inClass(glob, c); held {
			return classLength, length
		}
	case glob[0] == '\\':
		if glob[1] == name[0] {
			return 2, 1
		}
	case glob[0] == name[0]:
		return 1, 1
	}
	return 0, 0
}

func inClass(glob string, c rune) (held bool, classLength int) {
	at := 1
	negated := glob[at] == '!' || glob[at] == '^'
	if negated {
		at++
	}
	for {
		low, length := firstCharacter(glob[at:])
		at += length
		high := low
		if glob[at] == '-' && glob[at+1] != ']' {
			high, length = firstCharacter(glob[at+1:])
			at += 1 + length
		}
		held = held || low <= c && c <= high
		if glob[at] == ']' {
			return held != negated, at + 1
		}
	}
}

// firstCharacter counts a byte that is not UTF-8 as one character.
func firstCharacter(text string) (first rune, length int) {
	for at, c := range text {
		if at > 0 {
			return first, at
		}
		first = c
	}
	return first, len(text)
}

// fixedEnds gives the text that every match of the glob starts with, and ends with.
func fixedEnds(glob string) (head, tail string) {
	first, last := len(glob), -1
	for i := 0; i < len(glob); i++ {
		if c := glob[i]; c == '*' || c == '?' || c == '[' || c == ']' || c == '\\' {
			first, last = min(first, i), i
		}
	}
	return glob[:first], glob[last+1:]
}
