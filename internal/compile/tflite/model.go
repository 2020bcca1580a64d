package tflite

import (
	"fmt"
	"strings"
)

// model is a .tflite file as it is written, with its indices checked.
type model struct {
	subgraphs  []*subgraph
	signatures []signature
}

type subgraph struct {
	tensors         []*declaration
	inputs, outputs []*declaration
	operators       []*operation
}

// operation is one use of an operator.
type operation struct {
	operator        string         // such as "CONV_2D"
	custom          bool           // operator is the name of a custom or Flex operator
	inputs, outputs []*declaration // an input that is left out is nil
	options         table
}

// signature names a subgraph, and that subgraph's inputs and outputs.
type signature struct {
	name            string
	subgraph        *subgraph
	inputs, outputs map[*declaration]string
}

func decode(data []byte) *model {
	root := (&file{data: data, credit: 4*len(data) + 1<<16}).tableAt(0)
	if version := root.int(0); version != 3 {
		panic(damaged("the model has schema version %d, not 3", version))
	}
	var codes []operation
	for _, t := range root.tables(1) {
		codes = append(codes, decodeOperatorCode(t))
	}
	m := &model{}
	buffers := root.tables(4)
	for _, t := range root.tables(2) {
		m.subgraphs = append(m.subgraphs, decodeSubgraph(t, codes, buffers))
	}
	if len(m.subgraphs) == 0 {
		panic(damaged("the model has no graph"))
	}
	for _, t := range root.tables(7) {
		s := signature{name: t.string(2)}
		s.subgraph = pick(m.subgraphs, t.int(4), "subgraph", "signature", s.name)
		s.inputs, s.outputs = s.decodeNames(t.tables(0)), s.decodeNames(t.tables(1))
		m.signatures = append(m.signatures, s)
	}
	return m
}

// pick follows an index that the file gives.
func pick[T any](list []T, index int, kind, ownerKind, owner string) T {
	if index < 0 || index >= len(list) {
		panic(damaged("%s %q refers to %s %d, and there are %d", ownerKind, owner, kind, index, len(list)))
	}
	return list[index]
}

func (s signature) decodeNames(entries []table) map[*declaration]string {
	names := map[*declaration]string{}
	for _, t := range entries {
		names[pick(s.subgraph.tensors, t.int(1), "tensor", "signature", s.name)] = t.string(0)
	}
	return names
}

func decodeOperatorCode(t table) operation {
	// Codes outgrew the first field, and old files have only that one.
	switch code := max(t.byte(0), t.int(3)); {
	case code >= len(builtinNames):
		return operation{operator: fmt.Sprint("builtin operator ", code)}
	case builtinNames[code] == "CUSTOM":
		return operation{operator: t.string(1), custom: true}
	default:
		return operation{operator: builtinNames[code]}
	}
}

func decodeSubgraph(t table, codes []operation, buffers []table) *subgraph {
	s, name := &subgraph{}, t.string(4)
	for i, entry := range t.tables(0) {
		s.tensors = append(s.tensors, decodeTensor(entry, i, buffers))
	}
	tensors := func(indices []int, ownerKind, owner string, optional bool) []*declaration {
		list := make([]*declaration, len(indices))
		for i, index := range indices {
			if index != -1 || !optional {
				list[i] = pick(s.tensors, index, "tensor", ownerKind, owner)
			}
		}
		return list
	}
	s.inputs, s.outputs = tensors(t.ints(1), "graph", name, false), tensors(t.ints(2), "graph", name, false)
	for i, entry := range t.tables(3) {
		outputs := tensors(entry.ints(2), "operator", fmt.Sprint("#", i), false)
		op := pick(codes, entry.int(0), "operator code", "layer", layerName(outputs, fmt.Sprint("#", i)))
		op.outputs, op.options = outputs, entry.child(4)
		op.inputs = tensors(entry.ints(1), "layer", op.name(), true)
		if op.operator == "STABLEHLO_COMPOSITE" {
			op.options = entry.child(11)
		}
		s.operators = append(s.operators, &op)
	}
	return s
}

// name is the layer's name. The file names only tensors, so a layer goes by its first output.
func (op *operation) name() string { return layerName(op.outputs, strings.ToLower(op.operator)) }

func layerName(outputs []*declaration, fallback string) string {
	if len(outputs) == 0 {
		return fallback
	}
	return outputs[0].name
}

// builtinNames lists the schema's operators by their codes.
var builtinNames = strings.Fields(`
	ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR
	FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM
	MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH CONCAT_EMBEDDINGS
	SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND
	SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN
	EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX MINIMUM LESS NEG PADV2
	GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG
	SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT
	UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU
	SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE
	MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND
	SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D
	CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE
	VAR_HANDLE READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL
	GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2
	UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE
	STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM
	STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND
	STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR
	STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH
	STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE
	STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE
	STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE
	STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE`)
