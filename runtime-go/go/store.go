package runtime

import "syscall"

// Undo's store is out of every program's reach. This is the twin of policy-core/src/paths/store.rs.

// The numbers in listProtected. The store is not read either.
const (
	neverWritten = 1
	inStore      = 2
)

var storeWording = wording{name: "protected", ofStore: true}

func folderInVariable(name string) string {
	value, _ := syscall.Getenv(name)
	if !isAbsoluteAsWritten(value) {
		return ""
	}
	return portablePath(value)
}

func (b *ruleBinder) hideStores(place *startPlace) {
	b.hideStore(place.stateHome, "gofence")
	b.hideStore(place.localAppData, "gofence-state")
	b.hideStore(place.home, ".local/state/gofence")
}

func (b *ruleBinder) hideStore(folder, name string) {
	if folder == "" {
		return
	}
	store := joinPath(folder, name)
	if b.add(store, "", &matches{listProtected: inStore}) == store {
		return
	}
	resolveWith(store, true, func(path string) (string, syscall.Errno) {
		target, errno := readLink(path)
		if errno == 0 {
			b.storeLinks = append(b.storeLinks, path)
		}
		return target, errno
	})
}

func (r *pathRules) isStoreLink(path string) bool {
	for _, link := range r.storeLinks {
		if path == link {
			return true
		}
	}
	return false
}
