package runtime

// The guards on an application's secrets. It is the twin of policy-core/src/paths/dotenv.rs.

const (
	reasonDotenv = "dotenv files hold secrets"
	reasonKey    = "it holds an application's key"
)

// isDotenvRule is true of a guard on files, which a folder may share its name with.
func isDotenvRule(entry *listEntry) bool {
	return entry.hasReason(reasonDotenv) || entry.hasReason(reasonKey)
}

func (e *listEntry) hasReason(given string) bool {
	_, _, reason, _ := wording{entry: e}.spellOut()
	return hasPrefix(reason, given+" (")
}

// templateOf gives the file's own template or else its folder's, if it is there and may be read.
func (r *pathRules) templateOf(file string) string {
	folder, own := cutLast(cloned(file), '/')
	for _, name := range [...]string{own, ".env"} {
		for _, ending := range [...]string{".example", ".sample", ".template", ".dist"} {
			template := folder + "/" + name + ending
			place := resolvePath(template, true)
			if place.missing || place.unreachable != 0 || isFolderAt(currentFolder, place.path) {
				continue
			}
			if _, why := r.judgeBothNames(template, place, accessRead, true); why.allows() {
				return template
			}
		}
	}
	return ""
}
