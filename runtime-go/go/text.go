package runtime

// The few helpers of strings and strconv that are needed, since syscall imports neither.

const hexDigits = "0123456789abcdef"

func hasPrefix(text, prefix string) bool {
	return len(text) >= len(prefix) && text[:len(prefix)] == prefix
}

func hasSuffix(text, suffix string) bool {
	return len(text) >= len(suffix) && text[len(text)-len(suffix):] == suffix
}

// cut splits at the first separator; without one, all is before it.
func cut(text string, separator byte) (before, after string) {
	for i := 0; i < len(text); i++ {
		if text[i] == separator {
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

// cutFar is cut for a separator that may be far off, and passes over eight bytes at a time.
func cutFar(text string, separator byte) (before, after string) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	at := 0
	for ; at+8 <= len(text); at += 8 {
		s := text[at : at+8]
		word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		// A separator becomes a zero byte, and only that borrows from a top bit that it lacks.
		if word ^= ones * uint64(separator); (word-ones)&^word&tops != 0 {
			break
		}
	}
	near, after := cut(text[at:], separator)
	return text[:at+len(near)], after
}

// cutLast splits at the last separator; without one, all is after it.
func cutLast(text string, separator byte) (before, after string) {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == separator {
			return text[:i], text[i+1:]
		}
	}
	return "", text
}

// cloned keeps a string that points into a buffer on the stack from moving that buffer to the heap.
func cloned(text string) string {
	return string(append([]byte(nil), text...))
}

func formatNumber(number, base int) string {
	if number < 0 {
		return "-" + formatNumber(-number, base)
	}
	var digits [20]byte
	for at := len(digits) - 1; ; at-- {
		digits[at] = hexDigits[number%base]
		if number /= base; number == 0 {
			return string(digits[at:])
		}
	}
}

// parseNumber reads digits alone, and gives -1 for anything else.
func parseNumber(text string, base int) int {
	if text == "" || len(text) > 18 {
		return -1
	}
	number := 0
	for i := 0; i < len(text); i++ {
		digit := int(text[i] - '0')
		if lower := text[i] | 0x20; lower >= 'a' {
			digit = int(lower-'a') + 10
		} else if digit > 9 {
			return -1
		}
		if digit >= base {
			return -1
		}
		number = number*base + digit
	}
	return number
}

// shiftCase moves the 26 letters that start at from to those that start at to.
func shiftCase(text string, from, to byte) string {
	var shifted []byte
	for i := 0; i < len(text); i++ {
		if text[i]-from < 26 {
			if shifted == nil {
				shifted = []byte(text)
			}
			shifted[i] = text[i] - from + to
		}
	}
	if shifted == nil {
		return text
	}
	return string(shifted)
}

func lowerASCII(text string) string { return shiftCase(text, 'A', 'a') }

func upperASCII(text string) string { return shiftCase(text, 'a', 'A') }

// visible spells out control and direction-changing characters, so that a name cannot forge a line.
func visible(text string) string {
	shown := make([]byte, 0, len(text))
	for _, c := range text {
		switch {
		case c == '\n':
			shown = append(shown, `\n`...)
		case c == '\r':
			shown = append(shown, `\r`...)
		case c == '\t':
			shown = append(shown, `\t`...)
		case c < 0x20 || c == 0x7f:
			shown = append(shown, `\x`+formatNumber(0x100+int(c), 16)[1:]...)
		case c >= 0x80 && c < 0xa0 || c >= 0x2028 && c <= 0x202e || c >= 0x2066 && c <= 0x2069:
			shown = append(shown, `\u`+formatNumber(0x10000+int(c), 16)[1:]...)
		default:
			shown = append(shown, string(c)...)
		}
	}
	return string(shown)
}
