package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
)

func init() {
	steps["get"] = func(a []string) (any, error) { return fetch(http.DefaultClient, a[0]) }
	steps["get-through"] = func(a []string) (any, error) {
		return fetch(&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(must(url.Parse(a[0])))}}, a[1])
	}
	steps["dial"] = plain(func(a []string) error {
		connection, err := net.Dial(a[0], a[1])
		if err == nil {
			_, err = connection.Write([]byte("GET / HTTP/1.0\r\n\r\n"))
		}
		return err
	})
	steps["send-to"] = func(a []string) (any, error) {
		return must(net.ListenPacket("udp", "127.0.0.1:0")).WriteTo([]byte("x"), must(net.ResolveUDPAddr("udp", a[0])))
	}
	steps["look-up"] = func(a []string) (any, error) { return net.LookupHost(a[0]) }
	steps["listen"] = func(a []string) (any, error) {
		listener, err := net.Listen(a[0], a[1])
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		return net.Dial(a[0], listener.Addr().String())
	}
	steps["own-socket-server"] = func(a []string) (any, error) {
		go http.Serve(must(net.Listen("unix", a[0])), http.NotFoundHandler())
		dial := func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", a[0]) }
		return fetch(&http.Client{Transport: &http.Transport{DialContext: dial}}, "http://unix/")
	}
	steps["own-echo"] = func([]string) (any, error) {
		server := must(net.ListenPacket("udp", "127.0.0.1:0"))
		client := must(net.Dial("udp", server.LocalAddr().String()))
		defer client.Close()
		return server.WriteTo([]byte("x"), client.LocalAddr())
	}
	steps["own-server"] = func([]string) (any, error) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "own") }))
		defer server.Close()
		return fetch(server.Client(), server.URL)
	}
}

func fetch(client *http.Client, address string) (string, error) {
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
