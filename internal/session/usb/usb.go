// Package usb lists the USB devices that Linux shows in sysfs. On other systems it finds none.
package usb

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/diag"
)

// Device is something plugged in.
type Device struct {
	ID              string // "vid:pid"
	Product, Serial string
	Port            string // its first serial port, or ""
}

func (d Device) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s), serial number %s  %s", d.Product, d.ID, d.Serial, d.Port))
}

// Bus is a folder like /sys/bus/usb/devices. The zero Bus is that one.
type Bus struct {
	FS fs.FS
}

// Find lists the devices that match, and that have the serial number unless it is "".
func (b Bus) Find(serial string, matches func(Device) bool) []Device {
	if b.FS == nil {
		b.FS = os.DirFS("/sys/bus/usb/devices")
	}
	var devices []Device
	vendors, _ := fs.Glob(b.FS, "*/idVendor")
	for _, vendor := range vendors {
		dir := path.Dir(vendor)
		attribute := func(name string) string {
			text, _ := fs.ReadFile(b.FS, path.Join(dir, name)) // a device need not have it
			return strings.TrimSpace(string(text))
		}
		d := Device{ID: attribute("idVendor") + ":" + attribute("idProduct"), Product: attribute("product"), Serial: attribute("serial")}
		modems, _ := fs.Glob(b.FS, dir+"/*:*/tty/tty*")
		bridges, _ := fs.Glob(b.FS, dir+"/*:*/ttyUSB*")
		if ports := append(modems, bridges...); ports != nil {
			d.Port = "/dev/" + path.Base(ports[0])
		}
		if matches(d) && (serial == "" || strings.EqualFold(d.Serial, serial)) {
			devices = append(devices, d)
		}
	}
	return devices
}

// WithID matches devices that have one of the ids.
func WithID(ids ...string) func(Device) bool {
	return func(d Device) bool {
		return slices.ContainsFunc(ids, func(id string) bool { return strings.EqualFold(id, d.ID) })
	}
}

// Ambiguous asks the user to choose among several candidates, and is nil for one or none.
func Ambiguous[T any](what, flag string, candidates []T) error {
	if len(candidates) < 2 {
		return nil
	}
	err := diag.Errorf(diag.Input, "there are %d %s, and ireego will not guess", len(candidates), what)
	for _, candidate := range candidates {
		err = err.Notef("%v", candidate)
	}
	return err.Hintf("choose one with %s, or unplug the others", flag)
}
