package asm

// Unroll runs count steps: a loop whose body has most of them, counted in a register as by Repeat, then the rest.
// Body writes the number of steps that it is given.
func (p *Program) Unroll(counter Reg, count, most int, name string, body func(steps int)) {
	p.Repeat(counter, count/most, name, func() { body(most) })
	if count%most != 0 {
		body(count % most)
	}
}
