package tensorfile

import (
	"math"

	"github.com/ireego/ireego/internal/tensor"
)

// manyClipped is the share of real values that may lie outside a quantised tensor's range without a warning.
const manyClipped = 0.01

// convert gives an array's values the model's type.
func (r *reader) convert(a array) (tensor.Tensor, error) {
	want := r.spec.Type
	// MLIR's integers have no sign, so neither side may know one.
	sameBits := a.Type == want ||
		!a.untyped && !a.Type.IsFloat() && !want.IsFloat() && a.Type.Size() == want.Size() && (a.signless || !r.spec.IsQuantised())
	switch {
	case r.spec.IsQuantised() && (r.Values == Real || r.Values == "" && a.Type.IsFloat()):
		return r.quantise(a.Tensor)
	case sameBits && (want != tensor.Bool || a.Type == want):
		return tensor.Tensor{Type: want, Shape: a.Shape, Data: a.Data}, nil
	case r.spec.IsQuantised() && r.Values == "" && !r.Expected:
		return r.guessMeaning(a)
	case a.untyped || r.Values != "" || a.Type.IsFloat() == want.IsFloat():
		return r.cast(a.Tensor)
	case r.Expected:
		return tensor.Tensor{}, r.errorf("the type is %s, but %s", a.Type, r.wanted()).Hintf("save it as %s", want)
	}
	return tensor.Tensor{}, r.errorf("the type is %s, but %s", a.Type, r.wanted()).
		Hintf("save it as %s, or add --input-values real to convert the numbers as they are", want)
}

// guessMeaning reads integers for a quantised input, where only one reading is possible.
func (r *reader) guessMeaning(a array) (tensor.Tensor, error) {
	const hint = "add --input-values quantised if they are stored values, or --input-values real if they are to be quantised"
	stored, err := r.cast(a.Tensor)
	switch {
	case !a.untyped:
		return tensor.Tensor{}, r.errorf("the type is %s, but %s", a.Type, r.wanted()).Hintf("save it as %s or as floats; or %s", r.spec.Type, hint)
	case err != nil:
		return r.quantise(a.Tensor)
	}
	for i := range a.Len() {
		if quantised, _ := r.spec.Quantise(a.Float(i)); quantised != stored.Int(i) {
			least, greatest := r.spec.RealRange()
			return tensor.Tensor{}, r.errorf("whole numbers such as %s could be real or quantised", a.Text(i)).
				Notef("%s, and stands for real numbers from %.4g to %.4g", r.wanted(), least, greatest).Hintf(hint)
		}
	}
	return stored, nil
}

func (r *reader) quantise(numbers tensor.Tensor) (tensor.Tensor, error) {
	if r.Expected {
		wide := tensor.New(tensor.Float64, numbers.Shape)
		for i := range numbers.Len() {
			wide.SetFloat(i, numbers.Float(i))
		}
		return wide, nil
	}
	out, clipped := tensor.New(r.spec.Type, numbers.Shape), 0
	least, greatest := r.spec.RealRange()
	step := float64(r.spec.Scale)
	for i := range numbers.Len() {
		x := numbers.Float(i)
		if math.IsNaN(x) {
			return out, r.errorf("the value at %v is NaN, which cannot be quantised", numbers.Shape.Index(i)).Hintf("fill in the missing values")
		}
		// A range such as 0 to 1 ends one step short of its nominal end, which is no cause for alarm.
		if x < least-1.5*step || x > greatest+1.5*step {
			clipped++
		}
		stored, _ := r.spec.Quantise(x)
		out.SetBits(i, uint64(stored))
	}
	if float64(clipped) > manyClipped*float64(out.Len()) {
		r.warnf("%d of %d values were clipped, since %q holds real numbers from %.4g to %.4g; scale them as in training, or add --input-values quantised if they are stored values",
			clipped, out.Len(), r.spec.Name, least, greatest)
	}
	return out, nil
}

// cast changes the type and keeps the numbers, refusing any that the new type cannot hold.
func (r *reader) cast(from tensor.Tensor) (tensor.Tensor, error) {
	to := tensor.New(r.spec.Type, from.Shape)
	if i := castInto(to, from); i >= 0 {
		return to, r.errorf("the value %s at %v does not fit %s", from.Text(i), from.Shape.Index(i), to.Type).Hintf("%s", r.wanted())
	}
	return to, nil
}

// castInto returns the index of the first value that does not fit, or -1.
func castInto(to, from tensor.Tensor) int {
	for i := range from.Len() {
		x := from.Float(i)
		if to.Type.IsFloat() {
			if to.SetFloat(i, x); math.IsInf(to.Float(i), 0) && !math.IsInf(x, 0) {
				return i
			}
			continue
		}
		bits := uint64(from.Int(i))
		if from.Type.IsFloat() {
			if x != math.Trunc(x) || math.Abs(x) > 1<<53 {
				return i
			}
			bits = uint64(int64(x))
		}
		if least, greatest := to.Type.Range(); x < 0 && int64(bits) < least || x >= 0 && bits > greatest {
			return i
		}
		to.SetBits(i, bits)
	}
	return -1
}
