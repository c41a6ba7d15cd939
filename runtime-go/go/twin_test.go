//go:build unix

package runtime

import (
	"bufio"
	"fmt"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"testing"
)

// TestMain lets tests/twins.rs put the same questions to this package as to the Rust policy.
func TestMain(m *testing.M) {
	if os.Getenv("GOFENCE_TWIN") == "" {
		os.Exit(m.Run())
	}
	var t twin
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		fmt.Println(t.answer(strings.Split(strings.TrimSuffix(line, "\n"), "\t")))
	}
}

type twin struct {
	paths     *pathRules
	hosts     *hostRules
	variables []variableRule
}

func (t *twin) answer(fields []string) string {
	switch target := fields[1]; fields[0] {
	case "policy":
		s := readSettings(fields[1])
		linkedWordings = fields[2]
		t.paths = bindPathRules(fields[3], &s, &startPlace{startFolder: fields[6], home: fields[7], temp: fields[8], scratchName: fields[9], stateHome: fields[10]})
		t.hosts, t.variables = readHostRules(fields[4], s.allowNetwork), readVariableRules(fields[5])
		return "bound"
	case "connect":
		e := parseEndpoint(target)
		return spell(opConnect, e.text(), t.hosts.judgeConnect(e))
	case "connect-named":
		name, address := cut(target, '=')
		e := parseEndpoint(address)
		if !e.address.isWildcard() {
			e.name = name
		}
		return spell(opConnect, e.text(), t.hosts.judgeConnect(e))
	case "listen":
		e := parseEndpoint(target)
		return spell(opListen, e.text(), t.hosts.judgeListen(e))
	case "env":
		name, value := cut(target, '=')
		return spell(opEnv, name, wording{entry: ruleHiding(t.variables, name, value)})
	default:
		access := map[string]accessKind{"read": accessRead, "write": accessWrite, "remove": accessWrite, "chmod": accessWrite, "mkdir": accessCreateFolder}[fields[0]]
		blamed, why := t.paths.judgePlace(target, resolvePath(target, fields[0] != "remove"), access, fields[0] != "remove" && fields[0] != "chmod")
		return spell(access.operation(), blamed, why)
	}
}

func parseEndpoint(text string) endpoint {
	if socket, isSocket := strings.CutPrefix(text, "unix:"); isSocket {
		return endpoint{socket: socket, port: noPort}
	}
	port := noPort
	if _, err := netip.ParseAddr(text); err != nil && strings.Contains(text, ":") {
		host, digits := cutLast(text, ':')
		text = strings.Trim(host, "[]")
		port, _ = strconv.Atoi(digits)
	}
	address, _ := netip.ParseAddr(text)
	return hostEndpoint(text, address.AsSlice(), port)
}

func spell(operation, target string, why wording) string {
	if why.allows() {
		return "allowed"
	}
	d := denial{operation: operation, target: target}
	d.kind, d.rule, d.reason, d.hint = why.spellOut()
	return d.kind + " " + d.rule + " " + d.Error()
}
