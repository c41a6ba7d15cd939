package runtime

import "unsafe"

// edgeTable is a hash table from a place in the tree of rules and a name, to a node. A Go map per
// node would cost several times the memory and the time to build, and hold pointers.
type edgeTable struct {
	// slots has a power of two of elements, at most half of them in use.
	slots []treeEdge
	used  int
	text  []byte
}

// A treeEdge is unused while from is 0.
type treeEdge struct {
	from, to int32
	name     textSpan
}

type textSpan struct{ start, length int32 }

func (e *edgeTable) keep(text string) textSpan {
	e.text = append(e.text, text...)
	return textSpan{int32(len(e.text) - len(text)), int32(len(text))}
}

func (e *edgeTable) textAt(span textSpan) string {
	return unsafe.String(unsafe.SliceData(e.text[span.start:]), span.length)
}

// find gives the edge, or the unused slot where it would be.
func (e *edgeTable) find(from int32, name string) *treeEdge {
	const golden = 0x9e3779b1
	hash := uint32(from) * golden
	for i := 0; i < len(name); i++ {
		hash = (hash ^ uint32(name[i])) * golden
	}
	for at := hash ^ hash>>15; ; at++ {
		slot := &e.slots[int(at)&(len(e.slots)-1)]
		if slot.from == 0 || slot.from == from && e.textAt(slot.name) == name {
			return slot
		}
	}
}

// claim gives the edge, which leads nowhere yet if it is new. It holds until the next claim.
func (e *edgeTable) claim(from int32, name string) *treeEdge {
	if 2*e.used >= len(e.slots) {
		old := e.slots
		e.slots = make([]treeEdge, 4*len(old))
		for _, edge := range old {
			if edge.from != 0 {
				*e.find(edge.from, e.textAt(edge.name)) = edge
			}
		}
	}
	slot := e.find(from, name)
	if slot.from == 0 {
		slot.from, slot.name = from, e.keep(name)
		e.used++
	}
	return slot
}
