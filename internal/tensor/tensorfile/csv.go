package tensorfile

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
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
	for _, row := range rows {
		for column, cell := range row.cells {
			if !values.add(withPoint(cell)) {
				return array{}, r.notNumber(row, column)
			}
		}
		if first := rows[0]; len(row.cells) != len(first.cells) {
			return array{}, r.errorf("line %d has %d values, but line %d has %d", row.line, len(row.cells), first.line, len(first.cells)).
				Hintf("give every row the same number of values, with decimal points if commas separate them")
		}
	}
	return values.array(tensor.Shape{len(rows), len(rows[0].cells)}, table), nil
}

// rows splits a file into cells, at the separator that its last line uses.
func (r *reader) rows(data []byte) (rows []row, separator rune, err error) {
	text, err := r.text(data)
	if err != nil {
		return nil, 0, err
	}
	separator = separatorOf(text)
	lines := csv.NewReader(strings.NewReader(text))
	lines.Comma, lines.Comment, lines.FieldsPerRecord, lines.LazyQuotes = separator, '#', -1, true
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

var quoted = regexp.MustCompile(`"[^"]*"`)

func separatorOf(text string) rune {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		if strings.HasPrefix(line, "#") || strings.Trim(line, ",;| \t") == "" {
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

// body drops what is not data: titles and headers above it, empty columns before it, and the labels that pandas adds.
func (r *reader) body(rows []row) ([]row, error) {
	if len(rows) == 0 {
		return nil, r.errorf("there are no numbers").Hintf("%s", r.wanted())
	}
	width := len(rows[len(rows)-1].cells)
	start := slices.IndexFunc(rows, func(row row) bool { return !row.isHeading(width) })
	if start < 0 {
		last := rows[len(rows)-1]
		return nil, r.notNumber(last, slices.IndexFunc(last.cells, func(cell string) bool { return !isNumber(withPoint(cell)) }))
	}
	indexed := start > 0 && rows[start-1].cells[0] == "" && len(rows[start-1].cells) == width && width > 1
	rows = rows[start:]
	for i, row := range rows {
		indexed = indexed && len(row.cells) > 1 && row.cells[0] == strconv.Itoa(i)
	}
	for indexed || !slices.ContainsFunc(rows, func(row row) bool { return row.cells[0] != "" }) {
		for i := range rows {
			rows[i].cells = rows[i].cells[1:]
		}
		indexed = false
	}
	if start == 0 && len(rows) > 1 && countsUp(rows[0].cells) && len(rows)*len(rows[0].cells) != r.spec.Shape.Count() {
		r.warnf("line %d counts up from 0, so it was read as a header; if it is a sample, put a header above it", rows[0].line)
		rows = rows[1:]
	}
	return rows, nil
}

// isHeading tells a title or a header from a row of data with a bad cell, which must not be passed over.
func (row row) isHeading(width int) bool {
	words, values := 0, 0
	for _, cell := range row.cells {
		if isNumber(withPoint(cell)) || nearlyNumber.MatchString(cell) {
			values++
		} else if cell != "" {
			words++
		}
	}
	if len(row.cells) == width && row.cells[0] == "" && countsUp(row.cells[1:]) {
		return true
	}
	return words > values || words > 0 && len(row.cells) != width
}

// nearlyNumber matches a mistyped or a missing value.
var nearlyNumber = regexp.MustCompile(`(?i)^([-+]?[\d.,]+\S?|n/?a|null|none|[-?])$`)

// countsUp matches the column names that pandas gives an array.
func countsUp(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) >= 3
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
			points = points || strings.Contains(cell, ".")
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
