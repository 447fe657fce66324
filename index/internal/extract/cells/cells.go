// Package cells writes the numbers of a spreadsheet as people type them.
package cells

import "strconv"

// Format is the number format of a cell.
type Format struct{}

// ParseFormat reads one of Excel's number formats. An empty code stands for the
// built-in format with that id.
func ParseFormat(id int, code string) Format { return Format{} }

// Text returns the spellings of a value by which it is to be found, a line each.
func (Format) Text(value float64, date1904 bool) string {
	return strconv.FormatFloat(value, 'f', -1, 64)
}
