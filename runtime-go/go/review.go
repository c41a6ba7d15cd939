package runtime

// What the keys of the agent preset allow depends on records that the broker keeps, such as who made
// a name in /tmp. So under them a refusal here is only a first answer.

func reviewedPath(written string, followLast bool, access accessKind, why wording) wording {
	if !policy.reviewsDenials || why.name == "protected" {
		return why
	}
	if access == accessRead && why.entry != nil && isDotenvRule(why.entry) {
		relayOutput()
	}
	follows := ""
	if followLast {
		follows = "1"
	}
	return reviewed(why, access.operation(), systemPath(cloned(written)), follows)
}

func reviewedHost(e endpoint, why wording) wording {
	if !policy.reviewsDenials || why.entry != nil {
		return why
	}
	return reviewed(why, opConnect, e.text(), "")
}

func reviewed(why wording, operation, target, follows string) wording {
	reply, _, _ := askBroker("review", operation, target, follows)
	switch reply.take() {
	case "allowed":
		return wording{}
	case "denied":
		why.told = reply.takeDenial()
	}
	return why
}
