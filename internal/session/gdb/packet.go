package gdb

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
)

// maxPacket bounds a reply, as sent and as expanded. Servers stay far below it.
const maxPacket = 1 << 20

// ErrGarbled is a reply that breaks the protocol.
var ErrGarbled = errors.New("the reply is not GDB's remote protocol")

const (
	escapeByte = '}'
	escapeMask = 0x20
	repeatByte = '*'
	repeatBias = 29
)

// frame makes a packet of a payload, which may hold any bytes.
func frame(payload []byte) []byte {
	packet := append(make([]byte, 0, len(payload)+8), '$')
	for _, b := range payload {
		if b == '$' || b == '#' || b == escapeByte || b == repeatByte {
			packet = append(packet, escapeByte, b^escapeMask)
		} else {
			packet = append(packet, b)
		}
	}
	return fmt.Appendf(packet, "#%02x", checksum(packet[1:]))
}

func checksum(data []byte) (sum byte) {
	for _, b := range data {
		sum += b
	}
	return sum
}

// awaitPacket skips acknowledgements, up to and including the byte that starts a packet.
func awaitPacket(r *bufio.Reader) error {
	for range maxPacket {
		switch b, err := r.ReadByte(); {
		case err != nil:
			return err
		case b == '$':
			return nil
		case b == '-':
			return fmt.Errorf("%w: the server got a damaged packet", ErrGarbled)
		case b != '+':
			return fmt.Errorf("%w: it starts with %q", ErrGarbled, b)
		}
	}
	return fmt.Errorf("%w: it has only acknowledgements", ErrGarbled)
}

// readPacket reads the rest of a packet and returns its payload.
func readPacket(r *bufio.Reader) ([]byte, error) {
	var body []byte
	for {
		part, err := r.ReadSlice('#')
		body = append(body, part...)
		if len(body) > maxPacket {
			return nil, fmt.Errorf("%w: a packet has no end", ErrGarbled)
		} else if err == nil {
			break
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	body = body[:len(body)-1]
	var digits [2]byte
	if _, err := io.ReadFull(r, digits[:]); err != nil {
		return nil, err
	}
	if sum, err := strconv.ParseUint(string(digits[:]), 16, 8); err != nil || byte(sum) != checksum(body) {
		return nil, fmt.Errorf("%w: a checksum is wrong", ErrGarbled)
	}
	return decode(body)
}

// decode undoes escapes and run-length encoding.
func decode(body []byte) ([]byte, error) {
	payload := make([]byte, 0, len(body))
	for i := 0; i < len(body); i++ {
		b := body[i]
		if b != escapeByte && b != repeatByte {
			payload = append(payload, b)
			continue
		}
		if i++; i == len(body) {
			return nil, fmt.Errorf("%w: a packet ends in %q", ErrGarbled, b)
		}
		count := int(body[i]) - repeatBias
		switch {
		case b == escapeByte:
			payload = append(payload, body[i]^escapeMask)
		case len(payload) == 0 || count < 0 || len(payload)+count > maxPacket:
			return nil, fmt.Errorf("%w: a bad repeat count", ErrGarbled)
		default:
			payload = append(payload, bytes.Repeat(payload[len(payload)-1:], count)...)
		}
	}
	return payload, nil
}
