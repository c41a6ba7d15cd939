//go:build unix

package runtime

import "syscall"

// systemHandle is an open kernel object that is passed to or from the broker.
type systemHandle = int

// brokerChannel is one end of a socket pair.
type brokerChannel int

// brokerAttributes starts the broker. CheckStart knows it by its address, and lets it pass.
var brokerAttributes syscall.ProcAttr

func inheritChannel(address string) (channel brokerChannel, inherited bool) {
	fd := parseNumber(address, 10)
	var status syscall.Stat_t
	if fd <= syscall.Stderr || syscall.Fstat(fd, &status) != nil || status.Mode&syscall.S_IFMT != syscall.S_IFSOCK {
		return 0, false
	}
	syscall.CloseOnExec(fd)
	return brokerChannel(fd), true
}

// startBroker also gives a function to call once the broker has answered, or has been hung up on.
func startBroker(program string, environment []string) (channel brokerChannel, detach func(), err error) {
	ours, theirs, err := newChannel()
	if err != nil {
		return 0, nil, err
	}
	defer syscall.Close(theirs)
	brokerAttributes = syscall.ProcAttr{Env: environment, Files: []uintptr{uintptr(theirs), uintptr(theirs), uintptr(syscall.Stderr)}}
	pid, err := syscall.ForkExec(program, []string{"gofence", "broker"}, &brokerAttributes)
	if err != nil {
		ours.closeChannel()
		return 0, nil, err
	}
	// The broker forks and its first process exits, so that it is no child of ours.
	return ours, func() {
		for {
			if _, err := syscall.Wait4(pid, nil, 0, nil); err != syscall.EINTR {
				return
			}
		}
	}, nil
}

func newChannel() (ours brokerChannel, theirs systemHandle, err error) {
	// No child may be forked while the ends could still be inherited.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	return brokerChannel(ends[0]), ends[1], err
}

func (c brokerChannel) closeChannel() { syscall.Close(int(c)) }

// sendBytes passes copies of handles along with the first byte.
func (c brokerChannel) sendBytes(data []byte, handles []systemHandle) (sent bool) {
	var rights []byte
	if len(handles) > 0 {
		rights = syscall.UnixRights(handles...)
	}
	for len(data) > 0 {
		count, err := syscall.SendmsgN(int(c), data, rights, nil, channelSendFlags)
		if err == nil {
			data, rights = data[count:], nil
		} else if err != syscall.EINTR {
			return false
		}
	}
	return true
}

// receiveBytes fills data, and collects the handles that come with it.
func (c brokerChannel) receiveBytes(data []byte, handles *[]systemHandle) (received bool) {
	var control [64]byte
	for len(data) > 0 {
		count, controlSize, flags, _, err := syscall.Recvmsg(int(c), data, control[:], channelReceiveFlags)
		if err == syscall.EINTR {
			continue
		} else if err != nil || count == 0 {
			return false
		}
		messages, _ := syscall.ParseSocketControlMessage(control[:controlSize])
		for i := range messages {
			rights, _ := syscall.ParseUnixRights(&messages[i])
			*handles = append(*handles, rights...)
		}
		if flags&syscall.MSG_CTRUNC != 0 {
			*handles = append(*handles, lostHandle)
		}
		data = data[count:]
	}
	return true
}

// lostHandle stands for one that did not arrive, because this process has too many open files.
const lostHandle systemHandle = -1

func closeHandles(handles []systemHandle) {
	for _, handle := range handles {
		syscall.Close(handle)
	}
}
