//go:build linux && !xsys

package main

import (
	"maps"
	"net"
	"net/netip"
	"os"
)

func at(port int) netip.AddrPort { return netip.AddrPortFrom(netip.AddrFrom4(loopback), uint16(port)) }

// unbound gives a datagram socket without listening, which a policy may refuse first.
func unbound() *net.UDPConn {
	connection, err := net.FilePacketConn(os.NewFile(uintptr(datagram()), "socket"))
	must(err)
	return connection.(*net.UDPConn)
}

func init() {
	maps.Copy(steps, map[string]func(string) error{
		"net.Dial-tcp":  func(string) error { return last(net.Dial("tcp", at(tcpPort).String())) },
		"net.Dial-udp":  func(string) error { return last(net.Dial("udp", at(udpPort).String())) },
		"net.Dial-unix": func(string) error { return last(net.Dial("unix", unixSocket)) },
		"net.DialTCP":   func(string) error { return last(net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(at(tcpPort)))) },
		"net.DialUDP":   func(string) error { return last(net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(at(udpPort)))) },
		"net.DialUnix": func(string) error {
			return last(net.DialUnix("unix", nil, &net.UnixAddr{Name: unixSocket, Net: "unix"}))
		},

		"net.Listen-tcp":   func(string) error { return last(net.Listen("tcp", "127.0.0.1:0")) },
		"net.ListenPacket": func(string) error { return last(net.ListenPacket("udp", "127.0.0.1:0")) },
		"net.Listen-unix":  func(d string) error { return last(net.Listen("unix", d+"new")) },

		"UDPConn.WriteTo":            func(string) error { return last(unbound().WriteTo(nil, net.UDPAddrFromAddrPort(at(udpPort)))) },
		"UDPConn.WriteToUDPAddrPort": func(string) error { return last(unbound().WriteToUDPAddrPort(nil, at(udpPort))) },
		"UDPConn.WriteMsgUDP": func(string) error {
			_, _, err := unbound().WriteMsgUDP([]byte{1}, nil, net.UDPAddrFromAddrPort(at(udpPort)))
			return err
		},
		"UDPConn.WriteMsgUDPAddrPort": func(string) error {
			_, _, err := unbound().WriteMsgUDPAddrPort([]byte{1}, nil, at(udpPort))
			return err
		},
	})
}
