package dsp

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/asm"
	"github.com/ireego/ireego/internal/compile/kernel/requant"
)

// adder is the kernel for sums and differences of two tensors of one size.
type adder struct {
	*graph.Add
	in  [2]*graph.Tensor
	out output
}

// An adder's pointers are where its arguments arrive: the inputs', then these.
const (
	regSums      = asm.R2
	regAdderData = asm.R3
)

// An adder keeps three constants, and works on a few elements at a time.
var (
	adderConstants = asm.Span(asm.R9, asm.R11)
	adderElements  = [][2]asm.Reg{{asm.R3, asm.R4}, {asm.R5, asm.R6}, {asm.R7, asm.R8}}
)

const regAdderTemp = asm.R12

func add(n *graph.Node, op *graph.Add) kernel.Choice {
	k := adder{op, [2]*graph.Tensor(n.Inputs), outputOf(n.Outputs[0], op.Clamp)}
	for i, in := range k.in {
		switch {
		case in.IsConstant() || in.Size() != k.out.tensor.Size():
			return refuse("an input is constant or is broadcast")
		case op.LeftShift > 20 || op.In[i].Shift > 0 || op.Out.Shift > 0:
			return refuse("a sum may overflow 32 bits")
		}
	}
	var d data
	if plane, ok := requant.FitAdd(op, k.in[0].ZeroPoint(), k.in[1].ZeroPoint(), k.out.Output); ok {
		d.words(plane.A, plane.B, plane.C-plane.A*int32(stored(k.in[0], 0))-plane.B*int32(stored(k.in[1], 0)))
		linear := func(r *routine, a, b asm.Reg) { k.linear(r, a, b, plane.Shift) }
		return kernel.Choice{Kernel: k.kernel("dsp add", d, 24, linear)}
	}
	d.words(op.In[0].M, op.In[1].M, op.Out.M)
	return kernel.Choice{Kernel: k.kernel("dsp add exact", d, 6, k.exact), Reason: "no single rounding gives every result"}
}

// kernel applies combine, which leaves its result in a, to each pair of elements: pass of them in each pass of a loop.
func (k adder) kernel(name string, constants data, pass int, combine func(r *routine, a, b asm.Reg)) *kernel.Kernel {
	size := k.out.tensor.Size()
	routine := write(func(r *routine) {
		r.Op("ldm", regAdderData, adderConstants)
		a, b, out := r.cursor(asm.R0), r.cursor(asm.R1), r.cursor(regSums)
		elements := func(first, end int) {
			for ; first < end; first += len(adderElements) {
				run := adderElements[:min(end-first, len(adderElements))]
				for i, regs := range run {
					r.Op(loadValue(k.in[0]), regs[0], a.at(first+i))
					r.Op(loadValue(k.in[1]), regs[1], b.at(first+i))
				}
				for i, regs := range run {
					combine(r, regs[0], regs[1])
					r.Op("strb", regs[0], out.at(first+i))
				}
			}
		}
		r.sweep(asm.LR, size/pass, "elements", func() { elements(0, pass) }, stride{a, pass}, stride{b, pass}, stride{out, pass})
		elements(size/pass*pass, size)
	})
	// Each element is read before it or any later one is written, so the output may lie just where an input does.
	steps := make([]kernel.Step, size)
	for i := range steps {
		steps[i] = kernel.Step{Written: i + 1, Needed: i + 1}
	}
	return &kernel.Kernel{Name: name, Routine: routine, Data: constants, Progress: steps}
}

func (k adder) linear(r *routine, a, b asm.Reg, shift int) {
	r.Op("mla", a, a, adderConstants[0], adderConstants[2])
	r.Op("mla", a, b, adderConstants[1], a)
	r.saturate(k.out, a, shift, regAdderTemp)
}

func (k adder) exact(r *routine, a, b asm.Reg) {
	for i, value := range []asm.Reg{a, b} {
		r.AddConst(value, value, -stored(k.in[i], int(k.in[i].ZeroPoint())))
		r.rescale(value, adderConstants[i], k.In[i], k.LeftShift)
	}
	if k.Subtract {
		r.Op("sub", a, b)
	} else {
		r.Op("add", a, b)
	}
	r.rescale(a, adderConstants[2], k.Out, 0)
	r.AddConst(a, a, k.out.ZeroPoint-k.out.Base)
	r.saturate(k.out, a, 0, regAdderTemp)
}
