package tensorfile

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
)

// body drops what is not data: titles and headers above it, columns with no numbers, and the labels that pandas adds.
func (r *reader) body(rows []row) ([]row, error) {
	if len(rows) == 0 {
		return nil, r.errorf("there are no numbers").Hintf("save it again with its values")
	}
	last := rows[len(rows)-1]
	start := slices.IndexFunc(rows, func(row row) bool { return !row.isHeading(len(last.cells)) })
	if start < 0 {
		return nil, r.notNumber(last, slices.IndexFunc(last.cells, func(cell string) bool { return !isNumber(withPoint(cell)) }))
	}
	indexed := start > 0 && rows[start-1].cells[0] == "" && len(rows[start-1].cells) == len(last.cells)
	rows = rows[start:]
	for i, row := range rows {
		indexed = indexed && len(row.cells) > 1 && row.cells[0] == strconv.Itoa(i)
	}
	if start == 0 && len(rows) > 1 && countsUp(rows[0].cells) && len(rows)*len(rows[0].cells) != r.spec.Shape.Count() {
		r.warnf("line %d counts up from 0, so it was read as a header; if it is a sample, put a header above it", rows[0].line)
		rows = rows[1:]
	}
	r.blankColumns(rows, indexed, start > 0 || len(rows) > 1)
	return rows, nil
}

// leftOut stands in for the cells of a column that is not data, so that messages still count columns as the file does.
const leftOut = "\x00left out"

// blankColumns leaves out empty columns, an index, and columns of names or notes where a typo could not look like one.
func (r *reader) blankColumns(rows []row, indexed, mayHaveNames bool) {
	hasValue, hasWord := map[int]bool{}, map[int]bool{}
	for _, row := range rows {
		for column, cell := range row.cells {
			if isValue(cell) {
				hasValue[column] = true
			} else if cell != "" {
				hasWord[column] = true
			}
		}
	}
	for _, row := range rows {
		for column := range row.cells {
			if indexed && column == 0 || !hasValue[column] && (mayHaveNames || !hasWord[column]) {
				row.cells[column] = leftOut
			}
		}
	}
	for _, column := range slices.Sorted(maps.Keys(hasWord)) {
		if !hasValue[column] && mayHaveNames {
			r.warnf("column %d has no numbers, and was left out", column+1)
		}
	}
}

// isHeading tells a title or a header from a row of data with a bad cell, which must not be passed over.
func (row row) isHeading(width int) bool {
	words, values := 0, 0
	for _, cell := range row.cells {
		if isValue(cell) {
			values++
		} else if cell != "" {
			words++
		}
	}
	if len(row.cells) == width && row.cells[0] == "" && countsUp(row.cells[1:]) {
		return true
	}
	return words > values || words == values && len(row.cells) != width && !isValue(row.cells[0])
}

// nearlyNumber matches a mistyped or a missing value.
var nearlyNumber = regexp.MustCompile(`(?i)^([-+($]?[\d.,][\d., ]*\S?|n/?a|null|none|[-?])$`)

// isValue reports whether a cell is a number, or was meant to be one.
func isValue(cell string) bool {
	return isNumber(withPoint(cell)) || nearlyNumber.MatchString(cell) || spreadsheetError.MatchString(cell)
}

// countsUp matches the column names that pandas gives an array.
func countsUp(cells []string) bool {
	for i, cell := range cells {
		if cell != strconv.Itoa(i) {
			return false
		}
	}
	return len(cells) >= 3
}
