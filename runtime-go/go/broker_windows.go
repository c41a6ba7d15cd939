package runtime

import "syscall"

// systemHandle would be passed to or from the broker, but none travels on Windows.
type systemHandle = syscall.Handle

// brokerChannel is a pipe each way.
type brokerChannel struct{ replies, requests syscall.Handle }

// brokerAttributes starts the broker. CheckCreateProcess knows it by its address, and lets it pass.
var brokerAttributes syscall.SecurityAttributes

// inheritChannel takes "PID-REPLIES-REQUESTS", and copies those handles out of that process.
// Inherited ones would also reach whatever else gofence starts.
func inheritChannel(address string) (channel brokerChannel, inherited bool) {
	const mayCopyHandles = 0x40
	pid, address := cut(address, '-')
	replies, requests := cut(address, '-')
	if parseNumber(pid, 10) != syscall.Getppid() {
		return channel, false
	}
	owner, err := syscall.OpenProcess(mayCopyHandles, false, uint32(parseNumber(pid, 10)))
	if err != nil {
		return channel, false
	}
	defer syscall.CloseHandle(owner)
	self, _ := syscall.GetCurrentProcess()
	fetch := func(number string, into *syscall.Handle) bool {
		return syscall.DuplicateHandle(owner, syscall.Handle(parseNumber(number, 10)), self, into, 0, false, syscall.DUPLICATE_SAME_ACCESS) == nil
	}
	inherited = fetch(replies, &channel.replies) && fetch(requests, &channel.requests)
	return channel, inherited
}

// startBroker also gives a function to call once the broker has answered, or has been hung up on.
func startBroker(program string, environment []string) (channel brokerChannel, detach func(), err error) {
	var theirs brokerChannel
	if err = syscall.CreatePipe(&theirs.requests, &channel.requests, nil, 0); err == nil {
		err = syscall.CreatePipe(&channel.replies, &theirs.replies, nil, 0)
	}
	defer theirs.closeChannel()
	var process uintptr
	if err == nil {
		_, process, err = syscall.StartProcess(program, []string{"gofence", "broker"}, &syscall.ProcAttr{
			Env:   environment,
			Files: []uintptr{uintptr(theirs.requests), uintptr(theirs.replies), uintptr(syscall.Stderr)},
			Sys:   &syscall.SysProcAttr{ProcessAttributes: &brokerAttributes},
		})
	}
	if err != nil {
		channel.closeChannel()
		return brokerChannel{}, nil, err
	}
	return channel, func() { syscall.CloseHandle(syscall.Handle(process)) }, nil
}

func (c brokerChannel) closeChannel() {
	syscall.CloseHandle(c.replies)
	syscall.CloseHandle(c.requests)
}

func (c brokerChannel) sendBytes(data []byte, _ []systemHandle) (sent bool) {
	for len(data) > 0 {
		count, err := syscall.Write(c.requests, data)
		if err != nil {
			return false
		}
		data = data[count:]
	}
	return true
}

// receiveBytes fills data.
func (c brokerChannel) receiveBytes(data []byte, _ *[]systemHandle) (received bool) {
	for len(data) > 0 {
		count, err := syscall.Read(c.replies, data)
		if err != nil || count == 0 {
			return false
		}
		data = data[count:]
	}
	return true
}
