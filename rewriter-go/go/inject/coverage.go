package inject

import (
	"fmt"
	"slices"
	"strings"
)

// newestKnownMinor is the last Go release whose routes the tests have compared with the tables.
const newestKnownMinor = 27

// anyOtherRoute stands for the function in a row that applies to every unaccounted route.
const anyOtherRoute = "*"

// exemption is a route that needs no check. hooks/linux.exempt gives the format.
type exemption struct {
	// pattern is a function's name, or the start of one followed by *.
	pattern  string
	optional bool
}

func (e exemption) matches(function string) bool {
	start, isOpen := strings.CutSuffix(e.pattern, "*")
	return function == e.pattern || isOpen && strings.HasPrefix(function, start)
}

func readExemptions(folder, pkg string, target Target) (exemptions []exemption, err error) {
	rows, err := readTables(folder, ".exempt", target)
	for _, row := range rows {
		for word := range strings.FieldsSeq(row.head) {
			if pattern, optional := strings.CutSuffix(word, "?"); row.pkg == pkg {
				exemptions = append(exemptions, exemption{pattern, optional})
			}
		}
	}
	return exemptions, err
}

// isSystemPackage is true of the packages through which the standard library reaches the system.
func isSystemPackage(pkg string) bool {
	return pkg == "syscall" || strings.HasPrefix(pkg, "internal/syscall/")
}

// unaccounted gives the routes that have no hook and no exemption, and do not lie behind one.
func (g *callGraph) unaccounted(hooks map[string]Hook, exemptions []exemption) []*callNode {
	isListed := func(name string) bool {
		_, isHooked := hooks[name]
		return isHooked || slices.ContainsFunc(exemptions, func(e exemption) bool { return e.matches(name) })
	}
	return slices.DeleteFunc(g.routes(), func(route *callNode) bool {
		return !g.isExposed(route, isListed, map[*callNode]bool{})
	})
}

// accountForRoutes stops the build on a newer Go whose routes the tables do not cover. A module's
// releases are too many to stop for, so its table says what its other routes get.
func (r *rewriting) accountForRoutes() error {
	fallback, hasFallback := r.pending[anyOtherRoute]
	delete(r.pending, anyOtherRoute)
	if !hasFallback && !(isSystemPackage(r.Package) && minorVersion(r.Target.Version) > newestKnownMinor) {
		return nil
	}
	routes, err := r.unaccountedRoutes()
	if err != nil || len(routes) == 0 {
		return err
	}
	if !hasFallback {
		return fmt.Errorf("%s is newer than this gofence, and its package %s has ways to the system that no check covers: %s; "+
			"upgrade gofence, or build with Go 1.%d", r.Target, r.Package, strings.Join(namesOf(routes), ", "), newestKnownMinor)
	}
	for _, route := range routes {
		if route.returnsError() {
			r.pending[route.name] = Hook{Package: r.Package, Function: route.name, Code: fallback.Code}
		}
	}
	return nil
}

func (r *rewriting) unaccountedRoutes() ([]*callNode, error) {
	exemptions, err := readExemptions(r.Hooks, r.Package, r.Target)
	if err != nil {
		return nil, err
	}
	files, err := parseSources(r.Files)
	if err != nil {
		return nil, err
	}
	return readCallGraph(files).unaccounted(r.pending, exemptions), nil
}

func (n *callNode) returnsError() bool {
	if n.function == nil || n.function.Body == nil {
		return false
	}
	results := fields(n.function.Type.Results)
	return len(results) > 0 && n.file.textOf(results[len(results)-1].Type) == "error"
}

func namesOf(nodes []*callNode) (names []string) {
	for _, node := range nodes {
		names = append(names, node.name)
	}
	slices.Sort(names)
	return names
}
