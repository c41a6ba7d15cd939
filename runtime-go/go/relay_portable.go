//go:build !linux

package runtime

// relayOutput has no way to hand the streams to a broker on this system.
func relayOutput() {}
