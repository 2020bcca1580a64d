//go:build ignore

package main

import (
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"
)

var types = map[string]ort.TensorElementDataType{
	"int8": ort.TensorElementDataTypeInt8, "int32": ort.TensorElementDataTypeInt32,
	"int64": ort.TensorElementDataTypeInt64, "float32": ort.TensorElementDataTypeFloat,
}

type sessionCall struct {
	session         *ort.DynamicAdvancedSession
	inputs, outputs []ort.Value
}

func load(r request) (binder, error) {
	ort.SetSharedLibraryPath(r.Library)
	if err := ort.InitializeEnvironment(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	if err := options.SetIntraOpNumThreads(r.Threads); err != nil {
		return nil, err
	}
	var names []string
	for _, in := range r.Inputs {
		names = append(names, in.Name)
	}
	session, err := ort.NewDynamicAdvancedSession(r.Model, names, r.Outputs, options)
	return func(inputs []input) (call, error) {
		c := &sessionCall{session: session, outputs: make([]ort.Value, len(r.Outputs))}
		for _, in := range inputs {
			value, err := newValue(in)
			if err != nil {
				return nil, err
			}
			c.inputs = append(c.inputs, value)
		}
		return c, nil
	}, err
}

func newValue(in input) (ort.Value, error) {
	if len(in.Shape) == 0 && in.Type == "int64" {
		return ort.NewScalar(*(*int64)(unsafe.Pointer(&in.data[0])))
	}
	var shape ort.Shape
	for _, d := range in.Shape {
		shape = append(shape, int64(d))
	}
	return ort.NewCustomDataTensor(shape, in.data, types[in.Type])
}

func (c *sessionCall) run() error { return c.session.Run(c.inputs, c.outputs) }

func (c *sessionCall) output() []byte {
	floats := c.outputs[0].(*ort.Tensor[float32]).GetData()
	return unsafe.Slice((*byte)(unsafe.Pointer(&floats[0])), 4*len(floats))
}

func (c *sessionCall) free() {
	for _, value := range append(c.inputs, c.outputs...) {
		if value != nil {
			_ = value.Destroy()
		}
	}
}
