package main

import (
	"context"

	"github.com/ireego/ireego/runtime/iree"
)

var types = map[string]iree.Type{"int8": iree.Int8, "int32": iree.Int32, "int64": iree.Int64, "float32": iree.Float32}

type moduleCall struct {
	function        *iree.Function
	inputs, outputs []iree.Tensor
}

func load(r request) (binder, error) {
	module, err := iree.Open(r.Model, iree.WithThreads(r.Threads))
	if err != nil {
		return nil, err
	}
	function, err := module.Function("")
	return func(inputs []input) (call, error) {
		c := &moduleCall{function: function, outputs: make([]iree.Tensor, len(function.Outputs()))}
		for _, in := range inputs {
			c.inputs = append(c.inputs, iree.Tensor{Type: types[in.Type], Shape: in.Shape, Data: in.data})
		}
		return c, nil
	}, err
}

func (c *moduleCall) run() error     { return c.function.Run(context.Background(), c.inputs, c.outputs) }
func (c *moduleCall) output() []byte { return c.outputs[0].Data }
func (c *moduleCall) free()          {}
