package flash

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"go.bug.st/serial"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/session/usb"
	"github.com/ireego/ireego/internal/target"
)

// Baud is the speed of every port's UART.
const Baud = 115200

// Monitor copies a real board's UART to a writer.
type Monitor struct {
	name    string
	port    serial.Port
	closing atomic.Bool
	done    chan struct{}
}

// UARTPort finds the serial port that carries the board's UART.
func UARTPort(board *target.Board, o Options) (string, error) {
	if o.Port != "" {
		return o.Port, nil
	}
	found := o.USB.Find(o.Serial, func(d usb.Device) bool { return d.Port != "" && usb.WithID(board.USB...)(d) })
	if found == nil {
		return "", diag.Errorf(diag.Tool, "found no serial port for the UART of %s", board.Name).
			Hintf("name it with --port; a board with no probe of its own needs a USB serial adapter")
	}
	return found[0].Port, usb.Ambiguous("serial ports that may be the board's", "--port", found)
}

// OpenMonitor starts to copy. The caller must Close the monitor.
func OpenMonitor(name string, to io.Writer) (*Monitor, error) {
	port, err := openPort(name, Baud)
	if err != nil {
		return nil, err
	}
	_ = port.SetReadTimeout(100 * time.Millisecond) // it fails only for a negative time
	m := &Monitor{name: name, port: port, done: make(chan struct{})}
	go func() {
		defer close(m.done)
		for buffer := make([]byte, 1024); ; {
			size, err := port.Read(buffer)
			if size > 0 {
				_, err = to.Write(buffer[:size])
			}
			if err != nil || size == 0 && m.closing.Load() {
				return
			}
		}
	}()
	return m, nil
}

// Wait waits for limit to pass, or for ever if it is 0. It fails if the port goes away.
func (m *Monitor) Wait(ctx context.Context, limit time.Duration) error {
	var elapsed <-chan time.Time
	if limit > 0 {
		elapsed = time.After(limit)
	}
	select {
	case <-elapsed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-m.done:
		return diag.Errorf(diag.Tool, "the link to %s dropped", m.name).Hintf("check the cable")
	}
}

// Close shows what is still on its way, and closes the port.
func (m *Monitor) Close() {
	m.closing.Store(true)
	select {
	case <-m.done:
	case <-time.After(300 * time.Millisecond): // the board never falls silent
	}
	m.port.Close()
	<-m.done
}
