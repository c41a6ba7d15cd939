package runtime

// Every path rule stands in one tree of names, so that a decision costs the path's depth and not
// the number of rules. This is the twin of policy-core/src/paths/index.rs.

type pathList int

const (
	// listWritable is allowedPaths, less a workspace that is not writable.
	listWritable pathList = iota
	listAllowed
	listAllowedRead
	listDenied
	listDeniedWrite
	// The users' own name patterns, which unlike all else also hold in the scratch folder.
	listDeniedName
	listDeniedWriteName
	// Of each deny list: the users' own entries, and the guards with the exceptions that name them.
	listOwn
	listOwnWrite
	listGuards
	listGuardsWrite
	// listLeading has each writable prefix and the folders that lead to it, which may be made.
	listLeading
	listProtected
	listCount
)

func ownAndGuards(list pathList) (own, guards pathList, denies bool) {
	if list == listDeniedWrite {
		return listOwnWrite, listGuardsWrite, true
	}
	return listOwn, listGuards, list == listDenied
}

// matches has, per list, the number of the last entry that matches. Numbers start at 1.
type matches [listCount]int32

func (m *matches) merge(other *matches) {
	for list := range m {
		m[list] = max(m[list], other[list])
	}
}

// ruleTree holds no pointers but its slices, so that a large policy is no work for the collector.
// Its parts refer to each other by position, and position 0 is "none".
type ruleTree struct {
	nodes   []treeNode
	groups  []globGroup
	entries []matches
	edges   edgeTable
}

const rootNode = 1

type treeNode struct {
	// Only a name whose first byte is in heads, or whose last is in tails, can lead on from here.
	heads, tails byteSet
	firstGroup   int32
	anyDepth     int32
	// covering has the entries that end here, and so cover all beneath.
	covering int32
	// folder has the entries that go on with a final *.
	folder int32
	// glob is what leads here, if a glob does. nextGlob is another with the same fixed text.
	glob     textSpan
	nextGlob int32
}

// byteSet may hold more than was put in.
type byteSet uint64

func setOf(b byte) byteSet { return 1 << (b % 64) }

// A globGroup has a node's globs whose fixed text has one length, at one end. Each is found by
// that text, so a name is tried against few of them. Its edges start at its negated position.
type globGroup struct {
	atEnd        bool
	length, next int32
	// heads has the first bytes of those texts, which spares most names the hash.
	heads byteSet
}

func newRuleTree() ruleTree {
	return ruleTree{
		nodes:   make([]treeNode, rootNode+1, 512),
		groups:  make([]globGroup, 1),
		entries: make([]matches, 1, 384),
		edges:   edgeTable{slots: make([]treeEdge, 1024)},
	}
}

func (t *ruleTree) newNode() int32 {
	t.nodes = append(t.nodes, treeNode{})
	return int32(len(t.nodes) - 1)
}

func (t *ruleTree) literal(from int32, name string) int32 {
	edge := t.edges.claim(from, name)
	if edge.to == 0 {
		edge.to = t.newNode()
		t.nodes[from].heads |= setOf(name[0])
	}
	return edge.to
}

func (t *ruleTree) glob(from int32, glob string) int32 {
	text, tail := fixedEnds(glob)
	atEnd := len(tail) > len(text)
	switch {
	case atEnd:
		text = tail
		t.nodes[from].tails |= setOf(tail[len(tail)-1])
	case text == "":
		t.nodes[from].heads = ^byteSet(0)
	default:
		t.nodes[from].heads |= setOf(text[0])
	}
	group := t.group(from, atEnd, int32(len(text)))
	if text != "" {
		t.groups[group].heads |= setOf(text[0])
	}
	edge := t.edges.claim(-group, text)
	for to := edge.to; to != 0; to = t.nodes[to].nextGlob {
		if t.edges.textAt(t.nodes[to].glob) == glob {
			return to
		}
	}
	to := t.newNode()
	t.nodes[to].glob, t.nodes[to].nextGlob, edge.to = t.edges.keep(glob), edge.to, to
	return to
}

func (t *ruleTree) group(node int32, atEnd bool, length int32) int32 {
	for at := t.nodes[node].firstGroup; at != 0; at = t.groups[at].next {
		if t.groups[at].atEnd == atEnd && t.groups[at].length == length {
			return at
		}
	}
	t.groups = append(t.groups, globGroup{atEnd: atEnd, length: length, next: t.nodes[node].firstGroup})
	t.nodes[node].firstGroup = int32(len(t.groups) - 1)
	return t.nodes[node].firstGroup
}

// insert adds an entry for a clean path followed by names, each marked l (literal), g (glob) or
// a (any depth).
func (t *ruleTree) insert(prefix, names string, entry *matches) {
	var name string
	node := int32(rootNode)
	for rest := pathKey(prefix); rest != ""; node = t.literal(node, name) {
		name, rest = cut(rest, '/')
	}
	for names != "" {
		if names == "g*" {
			t.addEntry(&t.nodes[node].folder, entry)
		}
		switch name, names = cut(names, '/'); name[0] {
		case 'l':
			node = t.literal(node, foldCase(name[1:]))
		case 'g':
			node = t.glob(node, foldCase(name[1:]))
		default:
			if t.nodes[node].anyDepth == 0 {
				below := t.newNode()
				t.nodes[node].anyDepth = below
			}
			node = t.nodes[node].anyDepth
		}
	}
	t.addEntry(&t.nodes[node].covering, entry)
}

func (t *ruleTree) leadTo(prefix string) {
	var name string
	for node, rest := int32(rootNode), pathKey(prefix); rest != ""; {
		name, rest = cut(rest, '/')
		node = t.literal(node, name)
		t.addEntry(&t.nodes[node].folder, &matches{listLeading: 1})
	}
}

func (t *ruleTree) addEntry(position *int32, entry *matches) {
	if *position == 0 {
		t.entries, *position = append(t.entries, matches{}), int32(len(t.entries))
	}
	t.entries[*position].merge(entry)
}

// collect merges into found what matches the names of key beneath a node.
// asFolder is for listing or creating the path, which "path/*" covers too.
func (t *ruleTree) collect(at int32, key string, asFolder bool, found *matches) {
	for at != 0 {
		node := &t.nodes[at]
		if node.covering != 0 {
			found.merge(&t.entries[node.covering])
		}
		if node.anyDepth != 0 {
			t.collectAtAnyDepth(node.anyDepth, key, asFolder, found)
		}
		if key == "" {
			if asFolder {
				found.merge(&t.entries[node.folder])
			}
			return
		}
		name, rest := cut(key, '/')
		if !node.mayLeadOn(name) {
			return
		}
		t.collectGlobs(node.firstGroup, name, rest, asFolder, found)
		if node.heads&setOf(name[0]) == 0 {
			return
		}
		at, key = t.edges.find(at, name).to, rest
	}
}

func (n *treeNode) mayLeadOn(name string) bool {
	return n.heads&setOf(name[0]) != 0 || n.tails&setOf(name[len(name)-1]) != 0
}

// collectAtAnyDepth relies on "**" never being a pattern's last name, or followed by another.
func (t *ruleTree) collectAtAnyDepth(at int32, key string, asFolder bool, found *matches) {
	for node := &t.nodes[at]; key != ""; {
		name, rest := cut(key, '/')
		if node.mayLeadOn(name) {
			t.collect(at, key, asFolder, found)
		}
		key = rest
	}
	if asFolder {
		t.collect(at, "", asFolder, found)
	}
}

func (t *ruleTree) collectGlobs(group int32, name, rest string, asFolder bool, found *matches) {
	for ; group != 0; group = t.groups[group].next {
		length := int(t.groups[group].length)
		if len(name) < length {
			continue
		}
		text := name[:length]
		if t.groups[group].atEnd {
			text = name[len(name)-length:]
		}
		if text != "" && t.groups[group].heads&setOf(text[0]) == 0 {
			continue
		}
		for to := t.edges.find(-group, text).to; to != 0; to = t.nodes[to].nextGlob {
			if matchesGlob(t.edges.textAt(t.nodes[to].glob), name) {
				t.collect(to, rest, asFolder, found)
			}
		}
	}
}
