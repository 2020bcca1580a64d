package gdb

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// document reads one of the server's XML files.
func (c *Client) document(ctx context.Context, object, name string) ([]byte, error) {
	var text []byte
	for len(text) < maxPacket {
		request := fmt.Sprintf("qXfer:%s:read:%s:%x,%x", object, name, len(text), c.chunk())
		reply, err := c.request(ctx, request)
		switch {
		case err != nil:
			return nil, err
		case strings.HasPrefix(reply, "l"):
			return append(text, reply[1:]...), nil
		case len(reply) < 2 || reply[0] != 'm':
			return nil, refusal(request, reply)
		}
		text = append(text, reply[1:]...)
	}
	return nil, fmt.Errorf("%w: %s has no end", ErrGarbled, object)
}

// FlashRegion is flash that the server can erase in blocks of one size.
type FlashRegion struct {
	Start, Length, BlockSize uint64
}

// FlashRegions reads the server's memory map. A server with none takes plain writes to flash.
func (c *Client) FlashRegions(ctx context.Context) ([]FlashRegion, error) {
	if !c.supports("qXfer:memory-map:read") {
		return nil, nil
	}
	text, err := c.document(ctx, "memory-map", "")
	if err != nil {
		return nil, err
	}
	return parseMemoryMap(text)
}

func parseMemoryMap(text []byte) ([]FlashRegion, error) {
	var memoryMap struct {
		Regions []struct {
			Type      string `xml:"type,attr"`
			Start     string `xml:"start,attr"`
			Length    string `xml:"length,attr"`
			BlockSize string `xml:"property"`
		} `xml:"memory"`
	}
	if err := xml.Unmarshal(text, &memoryMap); err != nil {
		return nil, fmt.Errorf("%w: its memory map: %w", ErrGarbled, err)
	}
	var regions []FlashRegion
	for _, r := range memoryMap.Regions {
		if r.Type != "flash" {
			continue
		}
		start, errStart := strconv.ParseUint(r.Start, 0, 63)
		length, errLength := strconv.ParseUint(r.Length, 0, 63)
		block, errBlock := strconv.ParseUint(strings.TrimSpace(r.BlockSize), 0, 31)
		if errors.Join(errStart, errLength, errBlock) != nil || block == 0 {
			return nil, fmt.Errorf("%w: its memory map has a bad flash region", ErrGarbled)
		}
		regions = append(regions, FlashRegion{start, length, block})
	}
	return regions, nil
}

type register struct{ number, bits int }

// register finds a register by its lower-case name. Servers number them differently.
func (c *Client) register(ctx context.Context, name string) (register, error) {
	if c.registers == nil {
		d := description{registers: map[string]register{}, fetch: func(name string) ([]byte, error) { return c.document(ctx, "features", name) }}
		if err := d.include("target.xml"); err != nil {
			return register{}, err
		}
		c.registers = d.registers
	}
	r, ok := c.registers[name]
	if !ok || r.bits > 64 {
		return r, fmt.Errorf("%w: it has no register %s", ErrRefused, name)
	}
	return r, nil
}

// description collects the registers of a target description, in which one with no number follows the one before.
type description struct {
	fetch     func(name string) ([]byte, error)
	registers map[string]register
	next      int
	files     int
}

func (d *description) include(name string) error {
	const maxFiles = 32
	if d.files++; d.files > maxFiles {
		return fmt.Errorf("%w: its target description has no end", ErrGarbled)
	}
	text, err := d.fetch(name)
	if err != nil {
		return err
	}
	for decoder := xml.NewDecoder(bytes.NewReader(text)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrGarbled, name, err)
		}
		if element, ok := token.(xml.StartElement); ok {
			if err := d.add(element); err != nil {
				return err
			}
		}
	}
}

func (d *description) add(element xml.StartElement) error {
	attributes := map[string]string{}
	for _, attribute := range element.Attr {
		attributes[attribute.Name.Local] = attribute.Value
	}
	switch element.Name.Local {
	case "include":
		return d.include(attributes["href"])
	case "reg":
		if number, err := strconv.ParseUint(attributes["regnum"], 0, 31); err == nil {
			d.next = int(number)
		}
		bits, _ := strconv.ParseUint(attributes["bitsize"], 0, 16)
		d.registers[strings.ToLower(attributes["name"])] = register{d.next, int(bits)}
		d.next++
	}
	return nil
}

// Register reads a register, and gives its width in bits.
func (c *Client) Register(ctx context.Context, name string) (value uint64, bits int, err error) {
	r, err := c.register(ctx, name)
	if err != nil {
		return 0, 0, err
	}
	request := fmt.Sprintf("p%x", r.number)
	reply, err := c.request(ctx, request)
	if err == nil && reply == "" { // pyOCD reads only all registers at once
		reply, err = c.amongAll(ctx, r)
	}
	if err != nil {
		return 0, 0, err
	}
	data, err := hex.DecodeString(reply)
	if err != nil || len(data) == 0 {
		return 0, 0, refusal(request, reply)
	}
	return binary.LittleEndian.Uint64(append(data, make([]byte, 8)...)), r.bits, nil
}

// amongAll picks a register's digits from those of all, which come in the order of their numbers.
func (c *Client) amongAll(ctx context.Context, r register) (string, error) {
	all, err := c.request(ctx, "g")
	start := 0
	for _, other := range c.registers {
		if other.number < r.number {
			start += other.bits / 4
		}
	}
	if end := start + r.bits/4; end <= len(all) {
		return all[start:end], nil
	}
	return "", err
}

// SetRegister writes a register.
func (c *Client) SetRegister(ctx context.Context, name string, value uint64) error {
	r, err := c.register(ctx, name)
	if err != nil {
		return err
	}
	return c.command(ctx, fmt.Sprintf("P%x=%x", r.number, binary.LittleEndian.AppendUint64(nil, value)[:r.bits/8]))
}
