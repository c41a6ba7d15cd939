// Command https is both ends of a TLS connection to localhost.
//
//	https serve        prints its URL, its certificate and "ready", then serves until stdin closes
//	https fetch URL    trusts the system's roots, then reads /etc/hosts for itself
package main

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"
)

func main() {
	if os.Args[1] == "serve" {
		serve()
		return
	}
	fmt.Println(value(http.Get(os.Args[2])).Status)
	os.ReadFile("/etc/hosts")
}

func serve() {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	subject := &x509.Certificate{DNSNames: []string{"localhost"}, NotAfter: time.Now().Add(time.Hour)}
	certificate := value(x509.CreateCertificate(rand.Reader, subject, subject, key.Public(), key))
	config := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}}}
	listener := value(tls.Listen("tcp", "127.0.0.1:0", config))
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	fmt.Printf("https://localhost:%d\n", listener.Addr().(*net.TCPAddr).Port)
	pem.Encode(os.Stdout, &pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}

func value[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
