package runtime

// The compiled policy, set by the linker. policy-core/src/compiled.rs writes it and gives the format.
var (
	linkedSettings  string
	linkedWordings  string
	linkedPaths     string
	linkedHosts     string
	linkedVariables string
	// linkedWhole is only handed on, to a broker.
	linkedWhole string
)

// record is the fields of one record that have not been read yet.
type record string

func eachRecord(section string, visit func(record)) {
	for section != "" {
		var fields string
		fields, section = cutFar(section, ';')
		visit(record(fields))
	}
}

func (r *record) rawField() string {
	field, rest := cutFar(string(*r), ',')
	*r = record(rest)
	return field
}

func (r *record) field() string { return unescape(r.rawField()) }

func unescape(field string) string {
	plain := 0
	for plain < len(field) && field[plain] != '%' && field[plain] != '+' {
		plain++
	}
	if plain == len(field) {
		return field
	}
	text := append(make([]byte, 0, len(field)), field[:plain]...)
	for i := plain; i < len(field); i++ {
		switch field[i] {
		case '+':
			text = append(text, ' ')
		case '%':
			text = append(text, byte(parseNumber(field[i+1:i+3], 16)))
			i += 2
		default:
			text = append(text, field[i])
		}
	}
	return string(text)
}

// listEntry is what the entries of every list share.
type listEntry struct {
	exception bool
	// guard is true for a preset's entry.
	guard bool
	// aboutGuards is true for a guard, and for an exception that names one.
	aboutGuards bool
	// explanation stays encoded until the entry refuses something.
	explanation string
}

func (r *record) readEntry() (key string, entry listEntry) {
	key = r.rawField()
	entry.exception, entry.guard, entry.aboutGuards = r.rawField() != "", r.rawField() != "", r.rawField() != ""
	entry.explanation = r.rawField()
	return key, entry
}

func (e *listEntry) isOwnEntry() bool { return !e.exception && !e.guard }

// A denialSearch is given the matching entries of a deny list, last first. Where an exception lifts
// one of the user's own entries, that is its purpose, so the guards still hold.
// It is the twin of last_denial in policy-core/src/rule.rs.
type denialSearch struct {
	lifted, liftsOwn bool
	denial           *listEntry
}

func (s *denialSearch) endsAt(entry *listEntry) bool {
	if entry.exception {
		s.lifted = true
		return entry.aboutGuards
	}
	if s.lifted && !entry.guard {
		s.liftsOwn = true
		return false
	}
	if !s.lifted || s.liftsOwn {
		s.denial = entry
	}
	return true
}

// A wording is why something is refused. The zero value allows.
type wording struct {
	// entry is the deny rule that matched; without one, name picks a fixed wording.
	entry *listEntry
	name  string
	// ofStore gives "protected" the words for undo's store.
	ofStore bool
	// template is the file that has the names of a dotenv file's variables.
	template string
	// told has the broker's words, which replace the others.
	told *denial
}

func (w wording) allows() bool { return w == wording{} }

const (
	kindDenied    = "denied"
	kindUnlisted  = "unlisted"
	kindInvariant = "invariant"
)

func (w wording) spellOut() (kind, rule, reason, hint string) {
	if d := w.told; d != nil {
		return d.kind, d.rule, d.reason, d.hint
	}
	if w.entry != nil {
		rule, rest := cut(unescape(w.entry.explanation), 0)
		reason, hint := cut(rest, 0)
		if w.template != "" {
			hint = "For the names, read " + systemPath(w.template) + ". " + hint
		}
		return kindDenied, rule, reason, hint
	}
	if w.ofStore {
		w.name = "store"
	}
	kind = kindInvariant
	eachRecord(linkedWordings, func(r record) {
		if r.rawField() == w.name {
			kind, rule, reason, hint = r.field(), r.field(), r.field(), r.field()
		}
	})
	return kind, rule, reason, hint
}

// settings are the policy's switches, and what the link step adds to them.
type settings struct {
	disabled, open, auditMode, auditLog, interactive bool
	allowSignals, allowNetwork, allowsWorkspace      bool
	gitRoot, lastingTemp, sharedTemp, reviewsDenials bool
	jobs, announce                                   bool
	relaysOutput, suggestsAgent                      bool
	// freeCommands is true when a command needs no broker.
	freeCommands bool
	// testBinary makes the module's root the default workspace.
	testBinary bool
	// undo is "auto" or "require", or empty when undo is off.
	undo string
	// workspace is empty unless the policy sets it.
	workspace string
	protected []string
	devices   string
	// gofence is the path of the binary that serves as broker.
	gofence string
	// builderHome stands in for an unset HOME, so that rules on ~ are not lost.
	builderHome string
	// ownFolders hold the program's own code, and are spelt as in its stack traces.
	ownFolders []string
}

func readSettings(section string) (s settings) {
	eachRecord(section, func(r record) {
		name, value := r.rawField(), r.field()
		on := value != ""
		switch name {
		case "disabled":
			s.disabled = on
		case "open":
			s.open = on
		case "auditMode":
			s.auditMode = on
		case "auditLog":
			s.auditLog = on
		case "interactive":
			s.interactive = on
		case "allowSignals":
			s.allowSignals = on
		case "jobs":
			s.jobs = on
		case "announce":
			s.announce = on
		case "allowNetwork":
			s.allowNetwork = on
		case "allowsWorkspace":
			s.allowsWorkspace = on
		case "gitRoot":
			s.gitRoot = on
		case "lastingTemp":
			s.lastingTemp = on
		case "sharedTemp":
			s.sharedTemp = on
		case "reviewsDenials":
			s.reviewsDenials = on
		case "relaysOutput":
			s.relaysOutput = on
		case "suggestsAgent":
			s.suggestsAgent = on
		case "freeCommands":
			s.freeCommands = on
		case "testBinary":
			s.testBinary = on
		case "undo":
			s.undo = value
		case "devices":
			s.devices = value
		case "workspace":
			s.workspace = portablePath(value)
		case "protected":
			s.protected = append(s.protected, portablePath(value))
		case "gofence":
			s.gofence = value
		case "builderHome":
			s.builderHome = portablePath(value)
		case "ownFolder":
			s.ownFolders = append(s.ownFolders, value)
		}
	})
	return s
}
