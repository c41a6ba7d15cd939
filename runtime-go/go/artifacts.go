package runtime

import "sync"

// artifactFolders are the real paths of the folders that package testing has made for tests' output.
var artifactFolders struct {
	sync.Mutex
	paths map[string]bool
}

// NoteArtifacts follows t.ArtifactDir. The test's own code fills that folder, so the stack cannot
// show that "go test" asked for it.
func NoteArtifacts(folder string) {
	if !enforcing || !policy.testBinary || folder == "" {
		return
	}
	// The last name is not followed: a link put in the folder's place must not widen it.
	made := fileCall{from: currentFolder, path: portablePath(folder)}.locate()
	if made.place.unreachable != 0 {
		return
	}
	artifactFolders.Lock()
	defer artifactFolders.Unlock()
	if artifactFolders.paths == nil {
		artifactFolders.paths = map[string]bool{}
	}
	artifactFolders.paths[pathKey(made.place.path)] = true
}

func isArtifact(path string) bool {
	if !policy.testBinary {
		return false
	}
	artifactFolders.Lock()
	defer artifactFolders.Unlock()
	for folder := pathKey(path); folder != ""; folder, _ = cutLast(folder, '/') {
		if artifactFolders.paths[folder] {
			return true
		}
	}
	return false
}
