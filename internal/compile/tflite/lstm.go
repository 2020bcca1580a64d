package tflite

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// The gates of an LSTM, in the order of its inputs.
const (
	inputGate = iota
	forgetGate
	cellGate
	outputGate
	gateCount
)

// Where an LSTM's inputs start.
const (
	lstmInputWeights     = 1
	lstmRecurrentWeights = 5
	lstmPeepholes        = 9
	lstmBiases           = 12
	lstmProjection       = 16
	lstmHidden           = 18
	lstmCell             = 19
	lstmLayerNorms       = 20
)

// lstm is a fused LSTM while it is unrolled. Each step is two dense layers, which give the sums of all gates from the
// input and from the hidden state, and two formulas, which give the new cell and the new hidden state.
type lstm struct {
	*layer
	batch, units   int
	hidden, cell   *variable
	sums           *graph.Tensor // what the dense layers' outputs are like
	forward, again gateWeights
}

// gateWeights is a dense layer for all gates.
type gateWeights struct {
	op            *graph.Dense
	weights, bias *graph.Tensor
}

func sequenceLSTM(l *layer) *graph.Tensor {
	for _, i := range []int{lstmPeepholes, lstmPeepholes + 1, lstmPeepholes + 2, lstmProjection, lstmLayerNorms + forgetGate} {
		l.support(!l.has(i), "an LSTM with peepholes, a projection or layer normalisation", "convert the model with the LSTM unrolled")
	}
	l.support(l.has(lstmInputWeights+inputGate), "an LSTM with no input gate", "convert the model with the LSTM unrolled")
	x, timeAxis := l.ranked(0, 3), 1
	if timeMajor := l.options.bool(3); timeMajor {
		timeAxis = 0
	}
	r := &lstm{layer: l, batch: x.Shape[1-timeAxis], units: l.filter(lstmInputWeights, x, 2, 0).Shape[0]}
	r.hidden, r.cell = l.state(lstmHidden, r.batch, r.units), l.state(lstmCell, r.batch, r.units)
	out := l.out(x, replaced(x.Shape, 2, r.units))
	l.agree(x, r.hidden.value)
	r.sums = &graph.Tensor{Type: tensor.Float32}
	if x.Type != tensor.Float32 {
		r.sums = &graph.Tensor{Type: tensor.Int16, Quant: &graph.Quant{Scales: []float32{1.0 / 4096}, ZeroPoints: []int32{0}}}
		l.support(l.options.byte(0) == tanhActivation, "a quantised LSTM whose activation is not tanh", "use tanh")
	}
	l.agree(r.sums, r.cell.value)
	r.forward = r.gateWeights(x, x.Shape[2], lstmInputWeights, lstmBiases)
	r.again = r.gateWeights(r.hidden.value, r.units, lstmRecurrentWeights, len(l.inputs))

	var steps []*graph.Tensor
	for t := range x.Shape[timeAxis] {
		r.step(l.sliceAlong(x, timeAxis, t, 1, l.like(x, r.batch, x.Shape[2])))
		steps = append(steps, r.hidden.value)
	}
	sequence := l.join(steps, timeAxis, l.like(r.hidden.value, out.Shape...))
	return l.relabel(sequence, out)
}

func (r *lstm) gateWeights(x *graph.Tensor, depth, firstWeights, firstBias int) gateWeights {
	g := gateWeights{op: &graph.Dense{Clamp: graph.FullRange(r.sums.Type)}}
	var weights, biases []*graph.Tensor
	for gate := range gateCount {
		w := r.filter(firstWeights+gate, x, 2, 0)
		r.require(slices.Equal(w.Shape, tensor.Shape{r.units, depth}) && w.ZeroPoint() == 0,
			"weights %s must be %dx%d, with no zero point", w, r.units, depth)
		// The reference ignores the scale of an LSTM's biases, so it is not checked.
		weights, biases = append(weights, w), append(biases, r.bias(firstBias+gate, x, w, nil, r.units, 0))
		g.op.Rescale = append(g.op.Rescale, r.rescale(x, w, r.sums, r.units, w.Quant != nil && len(w.Quant.Scales) == 1)...)
	}
	g.weights, g.bias = r.stack(weights), r.stack(biases)
	if g.weights.Type == tensor.Int8 {
		g.weights.Quant = &graph.Quant{ZeroPoints: make([]int32, gateCount*r.units)}
		for c := range gateCount * r.units {
			g.weights.Quant.Scales = append(g.weights.Quant.Scales, float32(channelScale(weights[c/r.units], c)))
		}
	}
	return g
}

// stack joins constants of one type and shape along their first axis.
func (r *lstm) stack(parts []*graph.Tensor) *graph.Tensor {
	all := r.like(parts[0], replaced(parts[0].Shape, 0, len(parts)*r.units)...)
	all.Quant = nil
	r.spendOn(all)
	for _, part := range parts {
		r.require(part.IsConstant() && part.Type == all.Type, "tensor %s must be a constant of type %s", part, all.Type)
		all.Data = append(all.Data, part.Data...)
	}
	return all
}

func (r *lstm) step(x *graph.Tensor) {
	dense := func(g gateWeights, x *graph.Tensor) *graph.Tensor {
		op := *g.op
		return r.emitFilter(&op, r.like(r.sums, r.batch, gateCount*r.units), x, g.weights, g.bias)
	}
	forward, again := dense(r.forward, x), dense(r.again, r.hidden.value)
	update := func(kind string, v *variable, f func(gate func(int) *expr.Expr, cell *expr.Expr) *expr.Expr) {
		cell := r.cell.value
		v.value = r.formula(kind, r.like(v.value, r.batch, r.units), list(forward, again, cell), func(at []*expr.Expr) *expr.Expr {
			gate := func(gate int) *expr.Expr {
				unit := at[1].Add(gate * r.units)
				return graph.FullRange(r.sums.Type).Of(forward.Array(0).At(at[0], unit).Add(again.Array(1).At(at[0], unit)))
			}
			return f(gate, cell.Array(2).View(r.batch, r.units).At(at...))
		})
	}
	if r.sums.Type == tensor.Float32 {
		update("lstm cell", r.cell, r.realCell)
		update("lstm output", r.hidden, r.realHidden)
	} else {
		update("lstm cell", r.cell, r.integerCell)
		update("lstm output", r.hidden, r.integerHidden)
	}
}

// activate applies a fused activation to a float.
func (l *layer) activate(activation int, x *expr.Expr) *expr.Expr {
	if activation == tanhActivation {
		return x.Apply(expr.OpTanh)
	}
	return l.clamp(activation, &graph.Tensor{Type: tensor.Float32}).Of(x)
}

func (r *lstm) realCell(gate func(int) *expr.Expr, cell *expr.Expr) *expr.Expr {
	cell = realLogistic(gate(forgetGate)).Mul(cell).Add(realLogistic(gate(inputGate)).Mul(r.activate(r.options.byte(0), gate(cellGate))))
	if limit := r.options.float(1); limit > 0 {
		return cell.Clamp(-limit, limit)
	}
	return cell
}

func (r *lstm) realHidden(gate func(int) *expr.Expr, cell *expr.Expr) *expr.Expr {
	return r.activate(r.options.byte(0), cell).Mul(realLogistic(gate(outputGate)))
}

// gateScale is that of a gate after its activation.
const gateScale = 1.0 / 32768

func (r *lstm) integerCell(gate func(int) *expr.Expr, cell *expr.Expr) *expr.Expr {
	scale, bounded := r.scale64(r.cell.value), graph.FullRange(tensor.Int16).Of
	kept := r.multiplier(gateScale).Of(logistic16(gate(forgetGate).Mul(3)).Mul(cell))
	added := r.multiplier(gateScale * gateScale / scale).Of(logistic16(gate(inputGate).Mul(3)).Mul(tanh16(gate(cellGate).Mul(3))))
	cell = bounded(bounded(kept).Add(bounded(added)))
	if limit := r.options.float(1); limit > 0 {
		steps := int(min(float64(limit)/scale, math.MaxInt16))
		return cell.Clamp(-steps, steps)
	}
	return cell
}

func (r *lstm) integerHidden(gate func(int) *expr.Expr, cell *expr.Expr) *expr.Expr {
	shift := int(math.Round(math.Log2(r.scale64(r.cell.value)))) + 12
	r.require(-30 < shift && shift < 15, "variable %s has a scale out of range", r.cell.value)
	right := max(-shift, 0)
	product := tanh16(cell.Mul(3 << max(shift, 0)).Add(1 << right >> 1).Shr(right)).Mul(logistic16(gate(outputGate).Mul(3)))
	return saturated(r.multiplier(gateScale*gateScale/r.scale64(r.hidden.value)).Of(product), r.hidden.value)
}
