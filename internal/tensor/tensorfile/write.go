package tensorfile

import (
	"encoding/json"
	"slices"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// CheckWritable refuses a path whose extension is not that of a format that Encode writes.
func CheckWritable(path string) error {
	if slices.Contains([]string{".npy", ".npz", ".bin", ".raw", ".csv", ".tsv", ".txt", ".json"}, extensionOf(path)) {
		return nil
	}
	return diag.Errorf(diag.Input, "the extension of %s does not say what format to write", path).Hintf("use .npy, .npz, .bin, .csv or .json")
}

// Encode gives the content of a file that CheckWritable accepts. Only .npz and .json hold more than one tensor.
func Encode(path string, specs []tensor.Spec, tensors []tensor.Tensor) ([]byte, error) {
	switch extension := extensionOf(path); {
	case extension == ".npz":
		return encodeNPZ(uniqueNames(specs), tensors)
	case extension == ".json":
		return encodeJSON(uniqueNames(specs), tensors)
	case len(tensors) > 1:
		return nil, diag.Errorf(diag.Input, "%s is given for %d outputs", path, len(tensors)).Hintf("give each a file of its own, or use .npz")
	case extension == ".npy":
		return encodeNPY(tensors[0]), nil
	case extension == ".csv" || extension == ".txt":
		return encodeCSV(tensors[0], ','), nil
	case extension == ".tsv":
		return encodeCSV(tensors[0], '\t'), nil
	}
	return tensors[0].Data, nil
}

func encodeJSON(names []string, tensors []tensor.Tensor) ([]byte, error) {
	if len(tensors) == 1 {
		return append(appendJSON(nil, tensors[0], tensors[0].Shape, 0), '\n'), nil
	}
	object := map[string]json.RawMessage{}
	for i, t := range tensors {
		object[names[i]] = appendJSON(nil, t, t.Shape, 0)
	}
	data, err := json.Marshal(object)
	return append(data, '\n'), err
}
