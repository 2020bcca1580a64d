package tensorfile

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// ErrNames is in the error for a file of true classes that holds words, when the classes have no names.
var ErrNames = errors.New("it holds names rather than numbers")

// ReadLabels reads each sample's true class: as a number, as one of names, or as a row with one largest value.
func ReadLabels(argument string, names []string, warn func(string)) ([]int, error) {
	r := &reader{Options: Options{Warn: warn}, label: shortened(argument)}
	r.spec = tensor.Spec{Name: "labels", Type: tensor.Int32, Shape: tensor.Shape{tensor.Dynamic}}
	words, err := r.words(argument)
	if err == nil && indexOfName(names, words[len(words)-1]) >= 0 && !isNumber(words[len(words)-1]) {
		return r.classesNamed(words, names) // which may have numbers in them
	}
	a, err := r.open(argument)
	if err != nil && words != nil && !isNumber(lastCell(words[len(words)-1])) {
		return r.classesNamed(words, names)
	}
	if err != nil {
		return nil, err
	}
	if shape := squeezed(a.Shape); len(shape) > 1 {
		return r.oneHot(a.Tensor, shape[len(shape)-1])
	}
	numbers := tensor.New(tensor.Int32, a.Shape)
	if bad := castInto(numbers, a.Tensor); bad >= 0 {
		return nil, r.errorf("sample %d has the class %s", bad, a.Text(bad)).Hintf("give each sample a whole number, counting classes from 0")
	}
	classes := make([]int, numbers.Len())
	for i := range classes {
		classes[i] = int(numbers.Int(i))
	}
	return classes, nil
}

// lastCell passes over a column of sample names.
func lastCell(line string) string {
	return strings.Trim(line[strings.LastIndexAny(line, ",;|\t ")+1:], `"`)
}

func (r *reader) classesNamed(words, names []string) ([]int, error) {
	if names == nil {
		return nil, r.errorf("%w", ErrNames).Hintf("add --class-names FILE, with the model's classes in order")
	}
	var classes []int
	for i, word := range words {
		class := indexOfName(names, word)
		if class < 0 {
			class = indexOfName(names, lastCell(word))
		}
		if class >= 0 {
			classes = append(classes, class)
		} else if i > 0 { // the first may be a header, and the count of samples shows if it was not
			return nil, r.errorf("%q is not one of the class names", shortened(word)).Hintf("they are %s", shortened(strings.Join(names, ", ")))
		}
	}
	return classes, nil
}

func (r *reader) oneHot(t tensor.Tensor, width int) ([]int, error) {
	var classes []int
	for start := 0; start < t.Len(); start += width {
		class, sum := 0, 0.0
		for i := range width {
			if sum += max(t.Float(start+i), -t.Float(start+i)); t.Float(start+i) == 1 {
				class = i
			}
		}
		if sum != 1 || t.Float(start+class) != 1 {
			return nil, r.errorf("row %d has %d values, and is not one-hot", len(classes)+1, width).Hintf("give one class for each sample, with no other column")
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// ReadClassNames reads the names of a model's classes, in order. Each may come after its number.
func ReadClassNames(path string) ([]string, error) {
	r := &reader{label: shortened(path)}
	names, err := r.words(path)
	if err != nil {
		return nil, err
	}
	if bare, ok := unnumbered(names); ok {
		return bare, nil
	} else if bare, ok := unnumbered(names[1:]); ok && len(bare) > 1 {
		return bare, nil
	}
	return names, nil
}

var numbered = regexp.MustCompile(`^(\d+)[\s,;:]+"?(.+)$`)

func unnumbered(lines []string) ([]string, bool) {
	names := make([]string, len(lines))
	for i, line := range lines {
		match := numbered.FindStringSubmatch(line)
		if match == nil || match[1] != strconv.Itoa(i) {
			return nil, false
		}
		names[i] = match[2]
	}
	return names, true
}

// words reads a text file's lines that are not blank, the cells of its only line, or a JSON list. There is at least one.
func (r *reader) words(path string) ([]string, error) {
	if slices.Contains([]string{".npy", ".npz", ".bin"}, extensionOf(path)) || strings.Contains(path, ".npz:") {
		return nil, r.errorf("this is not a text file").Hintf("give one name on each line")
	}
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	text, err := r.text(data)
	if err != nil {
		return nil, err
	}
	items := strings.Split(strings.TrimSpace(text), "\n")
	if extensionOf(path) == ".json" {
		if items, err = r.jsonWords(data); err != nil {
			return nil, err
		}
	} else if len(items) == 1 {
		items = strings.FieldsFunc(items[0], func(c rune) bool { return strings.ContainsRune(",;\t", c) })
	}
	var words []string
	for _, item := range items {
		if word := strings.Trim(item, " \t\u00a0,;\""); word != "" && !strings.HasPrefix(word, "# ") {
			words = append(words, word)
		}
	}
	if words == nil {
		return nil, r.errorf("the file is empty").Hintf("give one class on each line")
	}
	return words, nil
}

// jsonWords reads a list, or an object whose keys count up from 0.
func (r *reader) jsonWords(data []byte) ([]string, error) {
	document, err := r.parseJSON(data)
	if err != nil {
		return nil, err
	}
	list, _ := document.([]any)
	if object, ok := document.(map[string]any); ok {
		for i := range len(object) {
			list = append(list, object[strconv.Itoa(i)])
		}
	}
	words := make([]string, len(list))
	for i, item := range list {
		switch item.(type) {
		case nil, []any, map[string]any:
			return nil, r.errorf("item %d is not a name", i).Hintf(`write a list, as in ["no", "yes"]`)
		}
		words[i] = fmt.Sprint(item)
	}
	return words, nil
}
