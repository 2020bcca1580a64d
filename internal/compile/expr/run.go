package expr

import "github.com/ireego/ireego/internal/tensor"

// Run computes the kernel into out, whose elements have type t. It takes a step from the budget for each operation,
// and reports whether it finished before the budget ran out.
func (k Kernel) Run(inputs [][]byte, t tensor.Type, out []byte, budget *int) bool {
	for _, store := range k {
		m := machine{schedule: store.Schedule(), inputs: inputs, cells: map[*Expr]*int64{}, budget: budget}
		position, value := m.cell(store.Position), m.cell(store.Value)
		nest := func() { put(t, out, int(*position), *value) }
		for i := len(store.Axes) - 1; i >= 0; i-- {
			if axis := store.Axes[i]; axis.Op == OpVariable {
				nest = m.loop(axis, new(int64), new(int64(store.Shape[i])), nest)
			}
		}
		m.block(m.schedule.Outer, nest)()
	}
	return *budget >= 0
}

// machine turns a schedule into closures, which keep each expression's value in a cell.
type machine struct {
	schedule *Schedule
	inputs   [][]byte
	cells    map[*Expr]*int64
	budget   *int
}

func (m *machine) cell(e *Expr) *int64 {
	if m.cells[e] == nil {
		m.cells[e] = new(e.Bits)
	}
	return m.cells[e]
}

func (m *machine) loop(counter *Expr, from, to *int64, last func()) func() {
	i, body := m.cell(counter), m.block(m.schedule.Loops[counter], last)
	return func() {
		for *i = *from; *i < *to && *m.budget >= 0; *i++ {
			body()
		}
	}
}

func (m *machine) block(b *Block, last func()) func() {
	var steps []func()
	for _, e := range b.Steps {
		if len(e.Args) > 0 {
			steps = append(steps, m.step(e))
		}
	}
	steps = append(steps, last)
	return func() {
		*m.budget -= len(steps)
		for _, step := range steps {
			if *m.budget >= 0 { // a fold that was cut short leaves a value that nothing may use
				step()
			}
		}
	}
}

func (m *machine) step(e *Expr) func() {
	result, first, last := m.cell(e), m.cell(e.Args[0]), m.cell(e.Args[len(e.Args)-1])
	switch e.Op {
	case OpLoad:
		data := e.Array.Data
		if data == nil {
			data = m.inputs[e.Array.Input]
		}
		return func() { *result = get(e.Array.Type, data, int(*first)) }
	case OpSelect:
		choices := [2]*int64{last, m.cell(e.Args[1])}
		return func() { *result = *choices[*first] }
	case OpFold:
		initial, running := m.cell(e.Args[2]), m.cell(e.Args[4])
		loop := m.loop(e.Args[3], first, m.cell(e.Args[1]), func() { *running = *last })
		return func() {
			*running = *initial
			loop()
			*result = *running
		}
	}
	operand := e.Args[0].Type
	return func() { *result = apply(e.Op, e.Type, operand, *first, *last) }
}
