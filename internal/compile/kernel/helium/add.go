package helium

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/asm"
	"github.com/ireego/ireego/internal/compile/kernel/nest"
	"github.com/ireego/ireego/internal/compile/kernel/portable"
)

func add(n *graph.Node, op *graph.Add) kernel.Choice {
	if reason := nest.WhyNotElementwise(n); reason != "" {
		return kernel.Choice{Reason: reason}
	}
	plane, reason := portable.PlaneOf(n, op)
	if reason != "" {
		return kernel.Choice{Reason: reason}
	}
	const a, b, out, data, slopeA, slopeB, offset = asm.R0, asm.R1, asm.R2, asm.R3, asm.R4, asm.R5, asm.R6
	const x, y, low, high asm.Q = 0, 1, 2, 3
	size, p := n.Outputs[0].Size(), &asm.Program{}
	p.Op("push", append(asm.Span(slopeA, offset), asm.LR))
	p.Op("ldm", data, asm.Span(slopeA, offset))
	p.Const(asm.R12, plane.Min)
	p.Op("vdup.32", low, asm.R12)
	p.Const(asm.R12, plane.Max)
	p.Op("vdup.32", high, asm.R12)
	p.Const(asm.R12, size)

	p.Op("dlstp.32", asm.LR, asm.R12)
	top := p.Here("values")
	p.Op("vldrb.s32", x, a.Post(words))
	p.Op("vmul.i32", x, x, slopeA)
	p.Op("vldrb.s32", y, b.Post(words))
	p.Op("vmla.s32", x, y, slopeB)
	p.Op("vadd.i32", x, x, offset)
	if plane.Shift > 0 {
		p.Op("vshr.s32", x, x, asm.Imm(plane.Shift))
	}
	p.Op("vmax.s32", x, x, low)
	p.Op("vmin.s32", x, x, high)
	p.Op("vstrb.32", x, out.Post(words))
	p.Op("letp", asm.LR, top)
	p.Op("pop", append(asm.Span(slopeA, offset), asm.PC))

	return kernel.Choice{Kernel: &kernel.Kernel{
		Name: "helium " + op.Kind(), Routine: p.Routine(), Data: nest.Words(plane.A, plane.B, plane.C), Progress: kernel.InPlace(size, size),
	}}
}
