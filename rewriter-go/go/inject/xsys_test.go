//go:build proxy

package inject

import (
	"path/filepath"
	"strings"
	"testing"
)

// These tests download real releases, so they run only with -tags proxy.

var xSysVersions = []string{
	"v0.0.0-20190215142949-d0b11bdaac8a",
	"v0.0.0-20200930185726-fdedc70b468f",
	"v0.0.0-20220715151400-c0bba94af5f8",
	"v0.13.0",
	"v0.30.0",
	"v0.41.0",
	"v0.51.0",
}

func TestEveryRouteOfXSysUnixIsHookedOrExempt(t *testing.T) {
	for _, version := range xSysVersions {
		goOutput(t, "mod", "download", "golang.org/x/sys@"+version)
		folder := filepath.Join(goOutput(t, "env", "GOMODCACHE"), "golang.org/x/sys@"+version, "unix")
		for _, target := range supportedTargets() {
			if target.OS == "windows" {
				continue
			}
			request := requestFor("golang.org/x/sys/unix", folder, target)
			if names := unaccountedIn(t, request); len(names) > 0 {
				t.Errorf("x/sys %s, %s: neither hooked nor exempt: %s", version, target, strings.Join(names, " "))
			}
			if _, err := Rewrite(request); err != nil {
				t.Errorf("x/sys %s: %v", version, err)
			}
		}
	}
}
