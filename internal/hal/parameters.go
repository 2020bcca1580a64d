package hal

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/vm"
)

// Parameters holds the weights that a module keeps outside itself, by scope and then by name.
// Those in the scope "" serve any scope that lacks them.
type Parameters map[string]map[string]Parameter

// Parameter is Size bytes: Data, repeated if it is shorter.
type Parameter struct {
	Size int
	Data []byte
}

// request asks for a part of a parameter, to go to an offset in a buffer.
type request struct {
	scope, name          string
	from, offset, length int
}

// requests reads a scope, and three tables in a row: where the names lie, the names, and the parts.
func requests(v *vm.Call, scope, tables int) iter.Seq[request] {
	const keySize, spanSize = 8, 24
	keys, names, spans := vm.Arg[*vm.Buffer](v, tables).Data, vm.Arg[*vm.Buffer](v, tables+1).Data, vm.Arg[*vm.Buffer](v, tables+2).Data
	le := binary.LittleEndian
	return func(yield func(request) bool) {
		for i := range len(spans) / spanSize {
			key, span := vm.Span(keys, i*keySize, keySize), spans[i*spanSize:]
			name := vm.Span(names, int(le.Uint32(key)), int(le.Uint32(key[4:])))
			if !yield(request{text(v, scope), string(name), int(le.Uint64(span)), int(le.Uint64(span[8:])), int(le.Uint64(span[16:]))}) {
				return
			}
		}
	}
}

func (p Parameters) read(r request) []byte {
	parameter, ok := p[r.scope][r.name]
	if !ok {
		parameter, ok = p[""][r.name]
	}
	switch {
	case !ok:
		vm.Fail(diag.Errorf(diag.Input, "the module needs the parameter %q of scope %q, and no archive has it", r.name, r.scope).
			Hintf("give the model's .irpa file with --parameters, on the host"))
	case r.from < 0 || r.length < 0 || r.length > parameter.Size-r.from:
		vm.Failf("the parameter %q has %d bytes, and the module reads %d at offset %d", r.name, parameter.Size, r.length, r.from)
	case len(parameter.Data) < parameter.Size:
		return bytes.Repeat(parameter.Data, r.length/len(parameter.Data)+2)[r.from%len(parameter.Data):][:r.length]
	}
	return parameter.Data[r.from:][:r.length]
}

func parametersLoad(v *vm.Call) {
	c, list, usage := host(v), &vm.List{}, v.Int32(7)
	for r := range requests(v, 4, 8) {
		var b *buffer
		if c.trial == nil && usage&usageImmutable != 0 {
			b = c.wrap(c.instance.options.Parameters.read(r), true)
		} else {
			b = c.allocateFor(usage, r.length)
			c.gather(r, *b)
		}
		list.Items = append(list.Items, vm.Value{Ref: b})
	}
	v.ReturnRef(0, list)
}

func parametersGather(v *vm.Call) {
	for r := range requests(v, 4, 6) {
		host(v).gather(r, vm.Arg[*buffer](v, 5).part(r.offset, r.length))
	}
}

func (c *call) gather(r request, target buffer) {
	if c.trial == nil {
		c.queue.copy(*constant(c.instance.options.Parameters.read(r)), target)
		c.submit()
	}
}
