// Package run runs a model on any target, and compares its outputs with what is expected.
package run

import (
	"context"

	"github.com/ireego/ireego/internal/tensor"
)

// Instance is a model that is loaded on a target, together with its state. It serves one caller at a time.
type Instance interface {
	// Inputs and Outputs are in the model's order, and leave out its state.
	Inputs() []tensor.Spec
	Outputs() []tensor.Spec

	// Run takes one sample. The caller owns the outputs, and the inputs are left as they were.
	Run(ctx context.Context, inputs []tensor.Tensor) ([]tensor.Tensor, error)

	// Reset gives the state its initial value again.
	Reset(ctx context.Context) error

	// Close frees the model, and stops any program that was started for it.
	Close() error
}
