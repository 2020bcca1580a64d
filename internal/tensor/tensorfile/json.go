package tensorfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

func (r *reader) decodeJSON(data []byte) (array, error) {
	document, err := r.parseJSON(data)
	if err != nil {
		return array{}, err
	}
	if object, ok := document.(map[string]any); ok {
		names := slices.Sorted(maps.Keys(object))
		i, err := r.pick(names, "", "use the names of the model's tensors as keys")
		if err != nil {
			return array{}, err
		}
		document = object[names[i]]
	} else if r.Shared {
		return array{}, r.errorf("it holds one list, and the model has several tensors").Hintf("give each a file of its own, or use their names as keys")
	}
	shape := tensor.Shape{}
	for list, ok := document.([]any); ok; list, ok = list[0].([]any) {
		if shape = append(shape, len(list)); len(list) == 0 {
			break
		}
	}
	var values numbers
	if err := r.flatten(document, shape, nil, &values); err != nil {
		return array{}, err
	}
	// A list, or a list of rows, need not spell out the model's every axis.
	if _, _, fits := splitExact(shape, r.spec.Shape); !fits && len(shape) == 1 {
		return values.array(tensor.Shape{1, shape[0]}, table), nil
	} else if !fits && len(shape) == 2 {
		return values.array(shape, table), nil
	}
	return values.array(shape, exact), nil
}

func (r *reader) parseJSON(data []byte) (document any, err error) {
	text, err := r.text(data)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		line := 1
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line += strings.Count(strings.TrimSpace(text[:syntax.Offset]), "\n")
		}
		return nil, r.errorf("line %d is not valid JSON: %w", line, err).Hintf(`write nested lists of numbers, with "NaN" and "Infinity" in quotes`)
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	return document, decoder.Decode(&document)
}

// flatten collects the numbers of nested lists, which must all have the shape of the first.
func (r *reader) flatten(value any, shape tensor.Shape, index []int, into *numbers) error {
	list, isList := value.([]any)
	if len(shape) == 0 && !isList {
		if _, isObject := value.(map[string]any); isObject || value == nil || !into.add(fmt.Sprint(value)) {
			shown, _ := json.Marshal(value) // it came from JSON
			return r.errorf("%s at %v is not a number", shortened(string(shown)), index).Hintf("write nested lists of numbers")
		}
		return nil
	}
	if len(shape) == 0 || !isList || len(list) != shape[0] {
		return r.errorf("the item at %v has another length than the first", index).Hintf("give every list at one depth the same length")
	}
	for i, item := range list {
		if err := r.flatten(item, shape[1:], append(index, i), into); err != nil {
			return err
		}
	}
	return nil
}

// JSONList gives all of a tensor's values as one flat list.
func JSONList(t tensor.Tensor) []byte { return appendJSON(nil, t, tensor.Shape{t.Len()}, 0) }

// jsonNumber gives element i as JSON, which has only strings for NaN and the infinities.
func jsonNumber(t tensor.Tensor, i int) string {
	switch x := t.Float(i); {
	case math.IsNaN(x):
		return `"NaN"`
	case math.IsInf(x, 1):
		return `"Infinity"`
	case math.IsInf(x, -1):
		return `"-Infinity"`
	}
	return t.Text(i)
}

// appendJSON writes nested lists, for the part of t that has the given shape and starts at element first.
func appendJSON(out []byte, t tensor.Tensor, shape tensor.Shape, first int) []byte {
	if len(shape) == 0 {
		return append(out, jsonNumber(t, first)...)
	}
	out = append(out, '[')
	for i := range shape[0] {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = appendJSON(out, t, shape[1:], first+i*shape[1:].Count())
	}
	return append(out, ']')
}
