package main

import (
	"go/types"
	"strings"
)

// An action is what a function asks of the policy. Its name is part of the answer.
type action string

const (
	read        action = "read"
	write       action = "write"
	writeLink   action = "writeLink" // does not follow a link at the end of the path
	makeFolder  action = "makeFolder"
	makeFolders action = "makeFolders"
	removeTree  action = "removeTree"
	rename      action = "rename"
	hardLink    action = "hardLink"
	execute     action = "exec"
	connect     action = "connect"
	listen      action = "listen"
	environment action = "env"
	signal      action = "signal"
)

// An operands function works out what a call acts on, and returns nil if the source does not tell.
type operands func(site) []string

type sensitive struct {
	action   action
	operands operands
}

// table lists the sensitive functions by their full names. One with no operands is always unknown.
var table = index([]row{
	{read, at(0), `os.Open os.ReadFile os.ReadDir os.OpenRoot io/ioutil.ReadFile io/ioutil.ReadDir
		path/filepath.Walk path/filepath.WalkDir archive/zip.OpenReader plugin.Open`},
	{read, at(2), `net/http.ServeFile`},
	{read, at(0, 1), `crypto/tls.LoadX509KeyPair`},
	{read, joined, `os.OpenInRoot`},
	{read, every, `text/template.ParseFiles text/template.Template.ParseFiles
		html/template.ParseFiles html/template.Template.ParseFiles`},
	{read, nil, `os.DirFS path/filepath.Glob os.Root.Open os.Root.OpenRoot os.Root.ReadFile
		text/template.ParseGlob text/template.Template.ParseGlob
		html/template.ParseGlob html/template.Template.ParseGlob`},
	{write, at(0), `os.Create os.WriteFile os.Truncate os.Chmod os.Chown os.Chtimes io/ioutil.WriteFile
		syscall.Creat syscall.Truncate syscall.Chmod syscall.Chown syscall.Utimes syscall.UtimesNano
		syscall.Mkfifo syscall.Mknod syscall.Setxattr syscall.Removexattr`},
	{write, opened, `os.OpenFile syscall.Open`},
	{write, temporary, `os.CreateTemp os.MkdirTemp io/ioutil.TempFile io/ioutil.TempDir`},
	{write, nil, `os.File.Chmod os.File.Chown os.Root.OpenFile os.Root.Create os.Root.WriteFile
		os.Root.Mkdir os.Root.MkdirAll os.Root.Remove os.Root.RemoveAll os.Root.Rename os.Root.Link
		os.Root.Symlink os.Root.Chmod os.Root.Chown os.Root.Lchown os.Root.Chtimes
		syscall.Openat syscall.Mkdirat syscall.Unlinkat syscall.Renameat syscall.Fchmod syscall.Fchmodat
		syscall.Fchown syscall.Fchownat syscall.Mount syscall.Unmount syscall.Chroot`},
	{writeLink, at(0), `os.Remove os.Lchown syscall.Unlink syscall.Rmdir syscall.Lchown`},
	{writeLink, at(1), `os.Symlink syscall.Symlink`},
	{makeFolder, at(0), `os.Mkdir os.CopyFS syscall.Mkdir`},
	{makeFolders, at(0), `os.MkdirAll`},
	{removeTree, at(0), `os.RemoveAll`},
	{rename, at(0, 1), `os.Rename syscall.Rename`},
	{hardLink, at(0, 1), `os.Link syscall.Link`},

	{execute, command(0), `os/exec.Command`},
	{execute, command(1), `os/exec.CommandContext`},
	{execute, process, `os.StartProcess syscall.Exec syscall.ForkExec syscall.StartProcess`},
	{signal, foreignProcess, `syscall.Kill`},
	{signal, nil, `os.Process.Kill os.Process.Signal syscall.Tgkill`},
	{environment, variableName, `os.Getenv os.LookupEnv syscall.Getenv`},

	{connect, socket(0), `net.Dial net.DialTimeout net.Dialer.Dial crypto/tls.Dial net/rpc.Dial net/rpc.DialHTTP`},
	{connect, socket(1), `net.Dialer.DialContext crypto/tls.DialWithDialer`},
	{connect, at(0), `net/smtp.Dial net/smtp.SendMail
		net.LookupHost net.LookupIP net.LookupCNAME net.LookupMX net.LookupNS net.LookupTXT`},
	{connect, at(1), `net.Resolver.LookupHost net.Resolver.LookupIPAddr`},
	{connect, location, `net/http.Get net/http.Head net/http.Post net/http.PostForm
		net/http.Client.Get net/http.Client.Head net/http.Client.Post net/http.Client.PostForm`},
	{connect, requested, `net/http.Client.Do`},
	{connect, nil, `net.DialTCP net.DialUDP net.DialUnix net.DialIP crypto/tls.Dialer.Dial crypto/tls.Dialer.DialContext
		net/http.Transport.RoundTrip net.UDPConn.WriteTo net.UDPConn.WriteToUDP syscall.Connect syscall.Sendto`},
	{listen, socket(0), `net.Listen net.ListenPacket crypto/tls.Listen`},
	{listen, socket(1), `net.ListenConfig.Listen net.ListenConfig.ListenPacket`},
	{listen, at(0), `net/http.ListenAndServe net/http.ListenAndServeTLS`},
	{listen, loopback, `net/http/httptest.NewServer net/http/httptest.NewTLSServer net/http/httptest.NewUnstartedServer`},
	{listen, nil, `net.ListenTCP net.ListenUDP net.ListenUnix net.ListenIP net.ListenUnixgram net.ListenMulticastUDP
		net/http.Server.ListenAndServe net/http.Server.ListenAndServeTLS syscall.Bind`},
})

type row struct {
	action    action
	operands  operands
	functions string
}

func index(rows []row) map[string]sensitive {
	functions := map[string]sensitive{}
	for _, row := range rows {
		for _, name := range strings.Fields(row.functions) {
			functions[name] = sensitive{row.action, row.operands}
		}
	}
	return functions
}

var receiverMarks = strings.NewReplacer("(*", "", "(", "", ")", "")

// fullName spells a function `os.Open` and a method `os.File.Chmod`; anything else is "".
func fullName(object types.Object) string {
	if function, isFunction := object.(*types.Func); isFunction {
		return receiverMarks.Replace(function.FullName())
	}
	return ""
}

// lookUp also knows the functions of x/sys/unix that package syscall has too.
func lookUp(name string) (sensitive, bool) {
	found, isSensitive := table[strings.Replace(name, "golang.org/x/sys/unix.", "syscall.", 1)]
	return found, isSensitive
}
