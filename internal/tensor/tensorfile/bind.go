package tensorfile

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// Binding is the argument that belongs to one of a model's tensors. The zero Binding is none.
type Binding struct {
	Argument string
	Position int  // of the tensor, which finds it among arrays that were saved without names
	Shared   bool // the argument is a file of named arrays that serves other tensors too
}

// Bind gives each of a model's tensors its argument of the named flag. NAME=X goes by name, and the rest fill the
// other tensors in order, except that a lone .npz or .json file serves them all.
func Bind(flag string, arguments []string, specs []tensor.Spec) ([]Binding, error) {
	names := make([]string, len(specs))
	for i, spec := range specs {
		names[i] = spec.Name
	}
	bindings := make([]Binding, len(specs))
	var unnamed []string
	for _, argument := range arguments {
		name, rest, isNamed := strings.Cut(argument, "=")
		i := indexOfName(names, name)
		switch {
		case argument == "" || isNamed && rest == "" && i >= 0:
			return nil, diag.Errorf(diag.Input, "%s %q names no file", flag, argument).Hintf("give a path, as in %s x.npy", flag)
		case !isNamed || exists(argument) || i < 0 && (ireeForm.MatchString(argument) || mayBePath(name)):
			unnamed = append(unnamed, argument)
		case i < 0:
			return nil, ListTensors(diag.Errorf(diag.Input, "%s names %q, which the model does not have", flag, shortened(name)), specs).
				Hintf("use one of those names, or give the files in that order without names")
		case bindings[i].Argument != "":
			return nil, diag.Errorf(diag.Input, "%s names %q twice", flag, name).Hintf("for several samples, stack them in one file")
		default:
			bindings[i].Argument = rest
		}
	}
	var open []int
	for i := range bindings {
		if bindings[i].Position = i; bindings[i].Argument == "" {
			open = append(open, i)
		}
	}
	if len(unnamed) > len(open) {
		return nil, ListTensors(diag.Errorf(diag.Input, "%s is given %d times, and the model has %d", flag, len(arguments), len(specs)), specs).
			Hintf("give one for each tensor; several samples are stacked in one file")
	}
	shared := len(unnamed) == 1 && len(open) > 1 && slices.Contains([]string{".npz", ".json"}, extensionOf(unnamed[0]))
	for n, i := range open {
		if shared {
			bindings[i].Argument, bindings[i].Shared = unnamed[0], true
		} else if n < len(unnamed) {
			bindings[i].Argument = unnamed[n]
		}
	}
	return bindings, nil
}

// mayBePath spots the start of a path such as runs/seed=1/out.npy, which need not exist yet.
func mayBePath(start string) bool { return strings.Contains(start, "/") && exists(filepath.Dir(start)) }

// ListTensors adds a note for each of a model's inputs or outputs.
func ListTensors(err *diag.Error, specs []tensor.Spec) *diag.Error {
	for _, spec := range specs {
		note := spec.Name
		if spec.Type != tensor.Invalid {
			note += fmt.Sprintf(": %s %s", spec.Shape, spec.Type)
		}
		err.Notes = append(err.Notes, note)
	}
	return err
}

// indexOfName finds a tensor's name, or else the only one that differs in case or in what TensorFlow adds on export.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	plain := func(name string) string {
		return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(name, "serving_default_"), ":0"))
	}
	matches := func(other string) bool { return plain(other) == plain(name) }
	if i := slices.IndexFunc(names, matches); i >= 0 && !slices.ContainsFunc(names[i+1:], matches) {
		return i
	}
	return -1
}

func extensionOf(path string) string { return strings.ToLower(filepath.Ext(path)) }

// uniqueNames tells apart tensors that have no name or the same one, as NumPy names arrays that have none.
func uniqueNames(specs []tensor.Spec) []string {
	names := make([]string, len(specs))
	for i, spec := range specs {
		if names[i] = spec.Name; spec.Name == "" || slices.Contains(names[:i], spec.Name) {
			names[i] = fmt.Sprint("arr_", i)
		}
	}
	return names
}
