package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/compile/tflite"
)

// Operators is the result of `ireego ops`.
type Operators struct {
	Operators []tflite.Operator `json:"operators"`
}

// Render shows a line for each operator.
func (o Operators) Render(p *Printer) {
	table := &Table{Header: []string{"operator", "types of its main input", "notes"}}
	for _, op := range o.Operators {
		table.Row(op.Name, cmp.Or(strings.Trim(fmt.Sprint(op.Types), "[]"), "any"), Faint(op.Note))
	}
	p.Table(table)
}
