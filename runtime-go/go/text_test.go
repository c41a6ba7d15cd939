package runtime

import (
	"math/rand"
	"net/netip"
	"path"
	"testing"
)

func TestAddressesAreSpeltAsNetipSpellsThem(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 5000 {
		var address ipAddress
		for i := range address {
			address[i] = []byte{0, 0, 0, 0, 0xff, 7}[random.Intn(6)]
		}
		if got, want := address.text(), netip.AddrFrom16(address).Unmap().String(); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	}
}

func TestCutFarAgreesWithCut(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 20000 {
		text := make([]byte, random.Intn(40))
		for i := range text {
			text[i] = "aaaaaaaa\x00\x01+-\xac\xff,"[random.Intn(15)]
		}
		before, after := cutFar(string(text), ',')
		if wantBefore, wantAfter := cut(string(text), ','); before != wantBefore || after != wantAfter {
			t.Fatalf("%q gave %q and %q", text, before, after)
		}
	}
}

func TestPathsAreCleanedAsPackagePathCleansThem(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	for range 5000 {
		written := "/"
		for range random.Intn(8) {
			written += []string{"a", ".", "..", "/", "/"}[random.Intn(5)]
		}
		if got, want := cleanPath(written), path.Clean(written); got != want {
			t.Fatalf("%q: got %q, want %q", written, got, want)
		}
	}
}

func TestPackageOfAFunction(t *testing.T) {
	for function, want := range map[string]string{
		"main.main.func1":                "main",
		"net/http.(*Transport).dial":     "net/http",
		"gopkg.in/yaml%2ev3.Unmarshal":   "gopkg.in/yaml.v3",
		"example.com/m.Map[net/url.URL]": "example.com/m",
	} {
		if got := packageOf(function); got != want {
			t.Errorf("%s: got %q, want %q", function, got, want)
		}
	}
}

func TestVisibleSpellsOutWhatCouldForgeALine(t *testing.T) {
	if got, want := visible("é a\n\x1b[2J\u202e"), `é a\n\x1b[2J\u202e`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestANumberIsItsDigitsAlone(t *testing.T) {
	for text, want := range map[string]int{"1f": 31, "": -1, "1g": -1, "1:": -1, "?": -1, "1F": 31, "-1": -1} {
		if got := parseNumber(text, 16); got != want {
			t.Errorf("%q: got %d, want %d", text, got, want)
		}
	}
}
