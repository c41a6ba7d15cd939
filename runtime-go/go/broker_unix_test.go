//go:build unix

package runtime

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func channelPair(t *testing.T) (brokerChannel, brokerChannel) {
	ours, theirs, err := newChannel()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeHandles([]systemHandle{int(ours), theirs}) })
	return ours, brokerChannel(theirs)
}

func TestFramesAreEncodedAsTheBrokerReadsThem(t *testing.T) {
	if got, want := string(encodeFrame([]string{"ab", ""})), "\x0a\x00\x00\x00\x02\x00\x00\x00ab\x00\x00\x00\x00"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALargeFrameArrivesWholeWithItsHandleOnce(t *testing.T) {
	sender, receiver := channelPair(t)
	fields := []string{"start", "", "\xff\x00", strings.Repeat("x", 3<<20)}
	go sender.sendBytes(encodeFrame(fields), []systemHandle{int(os.Stderr.Fd())})
	got, handles, received := receiveFrame(receiver)
	defer closeHandles(handles)
	if !received || !slices.Equal(got, fields) || len(handles) != 1 {
		t.Errorf("received %v: %d fields and %d handles", received, len(got), len(handles))
	}
}

func TestWhatIsNotAFrameIsNoAnswer(t *testing.T) {
	for _, sent := range []string{"", "\x05\x00", "Usage: gofence", "\x05\x00\x00\x00\x09\x00\x00\x00x"} {
		sender, receiver := channelPair(t)
		sender.sendBytes([]byte(sent), nil)
		syscall.Shutdown(int(sender), syscall.SHUT_WR)
		if _, _, received := receiveFrame(receiver); received {
			t.Errorf("%q was taken for a frame", sent)
		}
	}
}

func TestEnvironmentChangesLeaveTheCallersListAlone(t *testing.T) {
	before := []string{"A=1", "AB=2", "GOFLAGS=-v -toolexec=gofence"}
	original := slices.Clone(before)
	got := changedEnvironment(before, []string{"A", "GOFLAGS=-v", "ABSENT=3"})
	if !slices.Equal(got, []string{"AB=2", "GOFLAGS=-v"}) || !slices.Equal(before, original) {
		t.Errorf("got %q, and left %q", got, before)
	}
}
