//go:build ignore

package main

import (
	"context"
	"reflect"
	"unsafe"

	"app/model"
)

// withThreads is set if the package has that option.
var withThreads func(int) model.Option

type packageCall struct {
	model *model.Model
	in    model.Inputs
	out   model.Outputs
}

func load(r request) (binder, error) {
	var options []model.Option
	if r.Threads != 0 && withThreads != nil {
		options = append(options, withThreads(r.Threads))
	}
	m, err := model.New(options...)
	return func(inputs []input) (call, error) {
		c := &packageCall{model: m}
		for i, in := range inputs {
			field := reflect.ValueOf(&c.in).Elem().Field(i)
			if field.Kind() == reflect.Struct {
				field.FieldByName("Shape").Set(reflect.ValueOf(in.Shape))
			}
			element := values(field).Type().Elem()
			values(field).Set(reflect.SliceAt(element, unsafe.Pointer(&in.data[0]), len(in.data)/int(element.Size())))
		}
		return c, nil
	}, err
}

// values is the slice in a field of Inputs or Outputs.
func values(field reflect.Value) reflect.Value {
	if field.Kind() == reflect.Struct {
		return field.FieldByName("Values")
	}
	return field
}

func (c *packageCall) run() error { return c.model.Run(context.Background(), &c.in, &c.out) }
func (c *packageCall) free()      {}

func (c *packageCall) output() []byte {
	first := values(reflect.ValueOf(c.out).Field(0))
	return unsafe.Slice((*byte)(first.UnsafePointer()), first.Len()*int(first.Type().Elem().Size()))
}
