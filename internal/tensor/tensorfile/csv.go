package tensorfile

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// row is a line of a table that is not blank, less the empty cells at its end.
type row struct {
	line  int
	cells []string
}

func (r *reader) decodeCSV(data []byte) (array, error) {
	rows, separator, err := r.rows(data)
	if err != nil {
		return array{}, err
	}
	if rows, err = r.body(rows); err != nil {
		return array{}, err
	}
	if err := r.checkCommas(rows, separator); err != nil {
		return array{}, err
	}
	var values numbers
	width := 0
	for i, row := range rows {
		for column, cell := range row.cells {
			if cell != leftOut && !values.add(withPoint(cell)) {
				return array{}, r.notNumber(row, column)
			}
		}
		if count := len(values.floats) - i*width; i == 0 {
			width = count
		} else if count != width {
			return array{}, r.errorf("line %d has %d values, but line %d has %d", row.line, count, rows[0].line, width).
				Hintf("give every row the same number of values, with decimal points if commas separate them")
		}
	}
	return values.array(tensor.Shape{len(rows), width}, table), nil
}

// rows splits a file into cells, at the separator that its last line uses.
func (r *reader) rows(data []byte) (rows []row, separator rune, err error) {
	text, err := r.text(data)
	if err != nil {
		return nil, 0, err
	}
	text = comment.ReplaceAllStringFunc(text, func(line string) string {
		if spreadsheetError.MatchString(line) {
			return line
		}
		return ""
	})
	separator = separatorOf(text)
	lines := csv.NewReader(strings.NewReader(text))
	lines.Comma, lines.FieldsPerRecord, lines.LazyQuotes = separator, -1, true
	lines.TrimLeadingSpace = separator != '\t'
	for {
		cells, err := lines.Read()
		if errors.Is(err, io.EOF) {
			return rows, separator, nil
		} else if err != nil {
			return nil, 0, r.errorf("%w", err).Hintf("save it again as CSV")
		}
		line, _ := lines.FieldPos(0)
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		for len(cells) > 0 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if len(cells) > 0 {
			rows = append(rows, row{line, cells})
		}
	}
}

var (
	quoted           = regexp.MustCompile(`"[^"]*"`)
	comment          = regexp.MustCompile(`(?m)^#.*`)
	spreadsheetError = regexp.MustCompile(`^#(N/A|NV|[A-Z/0]+[!?]|#+(,|;|\t|$))`)
)

func separatorOf(text string) rune {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		if strings.Trim(line, ",;| \t") == "" {
			continue
		}
		line = strings.TrimSpace(quoted.ReplaceAllString(line, "0"))
		for _, separator := range ";\t|, " {
			if strings.ContainsRune(line, separator) {
				return separator
			}
		}
		break
	}
	return ','
}

func withPoint(cell string) string { return strings.Replace(cell, ",", ".", 1) }

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// checkCommas refuses a comma inside a number unless it can only be a decimal mark.
func (r *reader) checkCommas(rows []row, separator rune) error {
	var first string
	var line int
	points, decimal := false, separator == ';'
	for _, row := range rows {
		for _, cell := range row.cells {
			points = points || strings.Contains(cell, ".") && isNumber(cell)
			if strings.Contains(cell, ",") && isNumber(withPoint(cell)) {
				decimal = decimal || !thousands.MatchString(cell)
				if first == "" {
					first, line = cell, row.line
				}
			}
		}
	}
	if first != "" && (points || !decimal) {
		return r.errorf("line %d: the comma in %q could mark decimals or thousands", line, first).
			Hintf("save the numbers with one kind of decimal mark and no thousands separators")
	}
	return nil
}

func (r *reader) notNumber(row row, column int) error {
	if row.cells[column] == "" {
		return r.errorf("line %d, column %d is empty", row.line, column+1).Hintf("fill in the missing value")
	}
	return r.errorf("line %d, column %d: %q is not a number", row.line, column+1, shortened(row.cells[column])).
		Hintf("below the header, leave only numbers, with no units or thousands separators")
}

// encodeCSV gives each index of the first axis a row.
func encodeCSV(t tensor.Tensor, separator byte) []byte {
	columns := t.Len()
	if len(t.Shape) > 1 {
		columns = t.Shape[1:].Count()
	}
	var out []byte
	for i := range t.Len() {
		out = append(out, t.Text(i)...)
		if (i+1)%columns == 0 {
			out = append(out, '\n')
		} else {
			out = append(out, separator)
		}
	}
	return out
}
