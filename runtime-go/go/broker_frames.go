package runtime

// The twin of launcher/src/channel/frame.rs.

const largestFrame = 256 << 20

func exchangeFrames(channel brokerChannel, request []string) (reply brokerReply, handles []systemHandle, answered bool) {
	if !channel.sendBytes(encodeFrame(request), nil) {
		return nil, nil, false
	}
	return receiveFrame(channel)
}

func encodeFrame(fields []string) []byte {
	size := 0
	for _, field := range fields {
		size += 4 + len(field)
	}
	encoded := appendLength(make([]byte, 0, 4+size), size)
	for _, field := range fields {
		encoded = append(appendLength(encoded, len(field)), field...)
	}
	return encoded
}

func receiveFrame(channel brokerChannel) (fields brokerReply, handles []systemHandle, received bool) {
	var head [4]byte
	if !channel.receiveBytes(head[:], &handles) || lengthAt(head[:]) > largestFrame {
		return nil, nil, false
	}
	body := make([]byte, lengthAt(head[:]))
	if !channel.receiveBytes(body, &handles) {
		return nil, nil, false
	}
	for len(body) >= 4 && lengthAt(body) <= uint32(len(body)-4) {
		end := 4 + lengthAt(body)
		fields, body = append(fields, string(body[4:end])), body[end:]
	}
	return fields, handles, len(body) == 0
}

func appendLength(encoded []byte, length int) []byte {
	return append(encoded, byte(length), byte(length>>8), byte(length>>16), byte(length>>24))
}

func lengthAt(encoded []byte) uint32 {
	return uint32(encoded[0]) | uint32(encoded[1])<<8 | uint32(encoded[2])<<16 | uint32(encoded[3])<<24
}
