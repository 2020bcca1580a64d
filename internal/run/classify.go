package run

import (
	"cmp"
	"math"
	"slices"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
)

// Class is one of a classifier's answers.
type Class struct {
	Index int
	Name  string // "" if the classes have no names
	Score float64
}

// Classifier reads an output as rows of scores along its last axis. A lone float or quantised score is the
// probability of class 1 of two, and a lone plain integer is the class itself.
type Classifier struct {
	scores tensor.Tensor // real numbers
	width  int
	names  []string
}

// NewClassifier reads an output with the given class names, which may be nil.
func NewClassifier(spec tensor.Spec, output tensorfile.Samples, names []string) (*Classifier, error) {
	c := &Classifier{scores: spec.Dequantise(output.Tensor), width: 1, names: names}
	if rank := len(output.Sample); rank > 1 || rank == 1 && c.scores.Type.IsFloat() {
		c.width = max(1, output.Sample[rank-1])
	}
	if names != nil && !c.givesClass() && len(names) != c.Classes() {
		return nil, diag.Errorf(diag.Input, "there are %d class names, but %q scores %d classes", len(names), spec.Name, c.Classes()).
			Hintf("give one name on each line, in the model's order, with no header; the first now is %q", names[0])
	}
	return c, nil
}

func (c *Classifier) givesClass() bool { return c.width == 1 && !c.scores.Type.IsFloat() }

// Rows is the number of things classified.
func (c *Classifier) Rows() int { return c.scores.Len() / c.width }

// Classes is the number of classes that have scores.
func (c *Classifier) Classes() int { return max(2, c.width) }

// HasProbabilities reports whether every row looks like the result of a softmax.
func (c *Classifier) HasProbabilities() bool {
	for row := range c.Rows() {
		sum := 0.0
		for i := range c.width {
			score := c.scores.Float(row*c.width + i)
			if !(score >= 0 && score <= 1) {
				return false
			}
			sum += score
		}
		// Each of many small int8 scores may be rounded by half of 1/256.
		if math.Abs(sum-1) > min(0.5, 0.01+float64(c.width)/512) {
			return false
		}
	}
	return c.width > 1 && c.Rows() > 0 && c.scores.Type.IsFloat()
}

// Top returns up to count of a row's classes, the best first. Of equal scores the lower class wins, as in argmax.
func (c *Classifier) Top(row, count int) []Class {
	first := c.scores.Float(row * c.width)
	var classes []Class
	switch {
	case c.givesClass():
		return []Class{c.class(int(first), 1)}
	case c.width == 1:
		classes = []Class{c.class(0, 1-first), c.class(1, first)}
	default:
		for i := range c.width {
			classes = append(classes, c.class(i, c.scores.Float(row*c.width+i)))
		}
	}
	slices.SortStableFunc(classes, func(a, b Class) int { return cmp.Compare(b.Score, a.Score) })
	return classes[:min(count, len(classes))]
}

func (c *Classifier) class(index int, score float64) Class {
	if index >= 0 && index < len(c.names) {
		return Class{index, c.names[index], score}
	}
	return Class{Index: index, Score: score}
}

// Accuracy is how often a classifier's best class is the true one.
type Accuracy struct {
	Total    int
	Mistakes []Mistake
}

// Mistake is a row whose best class is not the true one.
type Mistake struct {
	Row       int
	Got, Want Class
}

// Correct is the number of rows that are right.
func (a Accuracy) Correct() int { return a.Total - len(a.Mistakes) }

// Share is the accuracy, from 0 to 1.
func (a Accuracy) Share() float64 { return float64(a.Correct()) / float64(a.Total) }

// Score compares each row's best class with its true class.
func (c *Classifier) Score(truth []int) (Accuracy, error) {
	if len(truth) != c.Rows() || len(truth) == 0 {
		return Accuracy{}, diag.Errorf(diag.Input, "the number of true classes is %d, but the number of samples is %d", len(truth), c.Rows()).
			Hintf("--labels takes one class for each sample, and --class-names the names of the classes")
	}
	accuracy := Accuracy{Total: len(truth)}
	for row, class := range truth {
		if class < 0 || class >= c.Classes() && !c.givesClass() {
			return Accuracy{}, diag.Errorf(diag.Input, "sample %d has the true class %d, but the model's classes are 0 to %d", row, class, c.Classes()-1).
				Hintf("count classes from 0")
		}
		if best := c.Top(row, 1)[0]; best.Index != class {
			accuracy.Mistakes = append(accuracy.Mistakes, Mistake{row, best, c.class(class, 0)})
		}
	}
	return accuracy, nil
}
