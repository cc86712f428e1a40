package extract

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Column reads a value from each row of a table whose cells are parted by commas,
// semicolons or blanks. A column is given by its heading or by its number from 1; errors and
// labels may be empty. Rows without labels are named by their index.
//
// Text above and below the rows is skipped. Text between them is an error, since
// skipping it would give later rows the wrong names. So is a row below them that
// comes again with an unreadable value.
func Column(values, errors, labels string) Func {
	return func(text string) ([]Value, error) {
		rows, columns, err := tableRows(strings.Split(text, "\n"), values, errors, labels)
		if err != nil || rows == nil {
			return nil, err
		}
		found := make([]Value, len(rows))
		for i, r := range rows {
			if found[i], err = r.read(columns, i); err != nil {
				return nil, fmt.Errorf("line %d: %w", r.line, err)
			}
		}
		return found, nil
	}
}

// tableRows finds the table among the lines, and the places of its named columns.
func tableRows(lines []string, values, errors, labels string) (rows []row, columns []int, err error) {
	columns, first, err := locate(lines, values, errors, labels)
	if err != nil {
		return nil, nil, err
	}
	counts, usual := map[string]int{}, ""
	for i := first; i < len(lines); i++ {
		if line := strings.TrimSpace(lines[i]); holdsContent(line) {
			r := row{cells: split(line), line: i + 1}
			if r.shape = shapeOf(r.cells, columns); r.shape != "" {
				if counts[r.shape]++; counts[r.shape] >= counts[usual] {
					usual = r.shape
				}
			}
			rows = append(rows, r)
		}
	}
	if usual == "" {
		return nil, nil, nil
	}
	start := slices.IndexFunc(rows, func(r row) bool { return r.shape == usual })
	if start > 0 && len(rows[start-1].cells) == len(usual) && slices.ContainsFunc(rows[start-1].cells, isNumber) {
		start-- // a first row that cannot be read
	}
	end := start + counts[usual]
	for _, r := range rows[start:end] {
		if r.shape != usual {
			return nil, nil, fmt.Errorf("line %d: %.80q is not like the rows around it", r.line, strings.Join(r.cells, " "))
		}
	}
	return rows[start:end], columns, checkBelow(rows[start:end], rows[end:], columns)
}

// checkBelow looks below a table for a later iteration of one of its rows, which
// is known by its label or else by its first cell.
func checkBelow(table, below []row, columns []int) error {
	value, key := columns[0], max(0, columns[2])
	keys := map[string]bool{}
	for _, r := range table {
		keys[r.cells[key]] = true
	}
	for _, r := range below {
		if key != value && key < len(r.cells) && keys[r.cells[key]] && (value >= len(r.cells) || meantAsValue.MatchString(r.cells[value])) {
			return fmt.Errorf("line %d: %.80q repeats a row, but is not like it", r.line, strings.Join(r.cells, " "))
		}
	}
	return nil
}

type row struct {
	cells []string
	line  int
	shape string
}

// shapeOf tells a table's rows from a title that has a number in the right place:
// it notes which cells, other than the error and the label, are numbers or
// Fortran's asterisks for one. It is empty for a line that cannot be a row.
func shapeOf(cells []string, columns []int) string {
	shape := make([]byte, len(cells))
	for j, cell := range cells {
		if !slices.Contains(columns[1:], j) && (isNumber(cell) || strings.Trim(cell, "*") == "") {
			shape[j] = 1
		}
	}
	if slices.Max(columns) >= len(cells) || shape[columns[0]] == 0 {
		return ""
	}
	return string(shape)
}

const noColumn = -1

// locate returns each column's place, and the first line below their headings.
func locate(lines []string, names ...string) (columns []int, first int, err error) {
	var headings []string
	columns = make([]int, len(names))
	for k, name := range names {
		if number, err := strconv.Atoi(name); name == "" || err == nil && number > 0 {
			columns[k] = number - 1
			continue
		}
		if headings == nil {
			for ; first < len(lines) && place(headings, name) == noColumn; first++ {
				headings = split(strings.TrimLeft(lines[first], "#% \t"))
			}
		}
		if columns[k] = place(headings, name); columns[k] == noColumn {
			return nil, 0, fmt.Errorf("no column is headed %q", name)
		}
	}
	return columns, first, nil
}

func place(headings []string, name string) int {
	if j := slices.Index(headings, name); j >= 0 {
		return j
	}
	return slices.IndexFunc(headings, func(heading string) bool { return strings.EqualFold(heading, name) })
}

func split(line string) []string {
	for _, separator := range ";," {
		if !strings.ContainsRune(line, separator) {
			continue
		}
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.TrimLeadingSpace = separator, true
		if cells, err := reader.Read(); err == nil {
			for j := range cells {
				cells[j] = strings.TrimSpace(cells[j])
			}
			return cells
		}
	}
	return strings.Fields(line)
}

// read returns the value, error and label in the given columns.
func (r row) read(columns []int, index int) (Value, error) {
	picked := []string{"", "", strconv.Itoa(index)}
	for k, j := range columns {
		if j != noColumn {
			picked[k] = r.cells[j]
		}
	}
	return parse(picked[2], cmp.Or(picked[0], "nan"), picked[1])
}
