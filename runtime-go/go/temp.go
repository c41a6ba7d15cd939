package runtime

// Whose temp files are whose. It is the twin of policy-core/src/paths/temp.rs, as far as reading
// needs; the broker decides the rest.

// workspaceKey is FNV-1a, cut to what parseNumber reads.
func workspaceKey(realWorkspace string) string {
	hash := uint64(14695981039346656037)
	for _, char := range []byte(pathKey(realWorkspace)) {
		hash = (hash ^ uint64(char)) * 1099511628211
	}
	// The top bit keeps the leading zeros.
	return formatNumber(int(hash>>8|1<<56), 16)[1:]
}

// lastingPrefix starts the name of a scratch folder that no single process owns.
const lastingPrefix = "0-"

// mayBeOtherWorkspaces is true of all that the broker would call another workspace's temp file.
func (r *pathRules) mayBeOtherWorkspaces(path string) bool {
	if rest, within := beneath(path, r.lastingFolders); within && hasPrefix(rest, lastingPrefix) {
		return true
	}
	for _, folder := range r.sharedTemp {
		rest, _ := beneath(path, folder)
		if name, _ := cut(rest, '/'); name != "" {
			if _, errno := readLink(scratchParent(folder) + "/names/" + name); errno == 0 {
				return true
			}
		}
	}
	return false
}
