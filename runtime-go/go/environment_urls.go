package runtime

// isURLWithPassword is the twin of is_url_with_password in policy-core/src/names.rs.
func isURLWithPassword(value string) bool {
	at := 0
	for ; !hasPrefix(value[at:], "://"); at++ {
		if at == len(value) || !isSchemeByte(value[at]) {
			return false
		}
	}
	for at < len(value) {
		start := at + len("://")
		for at = start; at < len(value) && !hasPrefix(value[at:], "://"); {
			at++
		}
		if url := value[start:at]; hasUserPassword(url) || hasPasswordParameter(url) {
			return true
		}
	}
	return false
}

func isSchemeByte(b byte) bool {
	return (b|0x20)-'a' < 26 || b-'0' < 10 || b == '+' || b == '-' || b == '.' || b == '_' || b == ':'
}

// firstOf gives the position of the first of these bytes, or the length of the text.
func firstOf(text string, a, b, c byte) (at int) {
	for at < len(text) && text[at] != a && text[at] != b && text[at] != c {
		at++
	}
	return at
}

// hasUserPassword takes what follows a URL's "://".
func hasUserPassword(url string) bool {
	end := len(url) - 1
	for end >= 0 && url[end] != '@' {
		end--
	}
	user, password := cut(url[:max(end, 0)], ':')
	// In host:4873/@scope the colon starts a port.
	digits := 0
	for digits < len(password) && password[digits]-'0' < 10 {
		digits++
	}
	isPort := 0 < digits && digits < len(password) && firstOf(password, '/', '?', ',') == digits
	return firstOf(user, '/', '?', '[') == len(user) && password != "" && !isPort
}

func hasPasswordParameter(url string) bool {
	for at := firstOf(url, '?', '&', ';'); at < len(url); {
		url = url[at+1:]
		at = firstOf(url, '?', '&', ';')
		if name, value := cut(url[:at], '='); value != "" && hasSuffix(upperASCII(name), "PASSWORD") {
			return true
		}
	}
	return false
}
