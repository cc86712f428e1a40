package extract

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Column reads a value from each row of a table whose cells are parted by commas
// or blanks. A column is given by its heading or by its number from 1; errors and
// labels may be empty. Rows without labels are named by their index.
//
// Text above and below the rows is skipped. Text between them is an error, since
// skipping it would give later rows the wrong names.
func Column(values, errors, labels string) Func {
	return func(text string) ([]Value, error) {
		lines := strings.Split(text, "\n")
		columns, first, err := locate(lines, values, errors, labels)
		if err != nil {
			return nil, err
		}
		var (
			found []Value
			stray error
			width int
		)
		for i := first; i < len(lines); i++ {
			line := strings.TrimSpace(lines[i])
			if line == "" || line[0] == '#' {
				continue
			}
			cells := split(line)
			v, err := readRow(cells, columns, len(found))
			if err == nil && found != nil && len(cells) != width {
				err = fmt.Errorf("it has %d cells, but the rows above have %d", len(cells), width)
			}
			switch {
			case err == nil && stray != nil:
				return nil, stray
			case err == nil:
				found, width = append(found, v), len(cells)
			case stray == nil && (found != nil || slices.ContainsFunc(cells, isNumber) && isRow(cells)):
				stray = fmt.Errorf("line %d: %w", i+1, err)
			}
		}
		if found == nil {
			return nil, stray
		}
		return found, nil
	}
}

// isRow tells a first row that cannot be read, such as one with Fortran's
// asterisks, from a title.
func isRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !isNumber(cell) && strings.Trim(cell, "*") != "" })
}

const noColumn = -1

// locate returns each column's place, and the first line below their headings.
func locate(lines []string, names ...string) (columns []int, first int, err error) {
	var (
		headings []string
		wanted   string
	)
	columns = make([]int, len(names))
	for k, name := range names {
		if number, err := strconv.Atoi(name); name == "" || err == nil && number > 0 {
			columns[k] = number - 1
			continue
		}
		if wanted = name; headings == nil {
			for ; first < len(lines) && place(headings, wanted) == noColumn; first++ {
				headings = split(strings.TrimLeft(lines[first], "#% \t"))
			}
		}
		if columns[k] = place(headings, wanted); columns[k] == noColumn {
			return nil, 0, fmt.Errorf("no column is headed %q", wanted)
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
	if strings.Contains(line, ",") {
		reader := csv.NewReader(strings.NewReader(line))
		reader.TrimLeadingSpace = true
		if cells, err := reader.Read(); err == nil {
			return cells
		}
	}
	return strings.Fields(line)
}

// readRow reads the value, error and label in the given columns.
func readRow(cells []string, columns []int, index int) (Value, error) {
	if last := slices.Max(columns); last >= len(cells) {
		return Value{}, fmt.Errorf("it has no column %d", last+1)
	}
	picked := []string{"", "", strconv.Itoa(index)}
	for k, j := range columns {
		if j != noColumn {
			picked[k] = strings.TrimSpace(cells[j])
		}
	}
	return parse(picked[2], picked[0], picked[1])
}
