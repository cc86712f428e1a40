package table

import (
	"slices"
	"strings"

	"github.com/emucal/emucal/internal/fault"
)

// sheet is a header above rows of cells: the form that most formats share.
type sheet struct {
	file    string
	header  []string
	line    int // of the header
	numbers numberReader

	body      cursor
	separator rune
}

func newSheet(file string, header []string, line int, body cursor, separator rune) *sheet {
	s := &sheet{file: file, header: withoutEmptyEnd(header), line: line, body: body, separator: separator}
	for j, name := range s.header {
		s.header[j] = strings.Clone(name) // so that a name does not keep the whole file in memory
	}
	// Spreadsheets turn to semicolons because the comma is their decimal mark.
	s.numbers.commaIsDecimal = separator == ';'
	return s
}

// open finds the table in a document. The wanted columns tell its header from
// whatever stands above it.
func (d document) open(wanted []string) (*sheet, error) {
	return findHeader(d, wanted)
}

func openSheet(path string, wanted []string) (*sheet, error) {
	d, err := load(path)
	if err != nil {
		return nil, err
	}
	return d.open(wanted)
}

// columns returns the positions of the required columns, then those of the
// optional ones, which may be absent.
func (s *sheet) columns(required []string, optional ...string) ([]int, error) {
	columns, err := join(s.file, s.line, s.header, required)
	if err != nil {
		return nil, err
	}
	index := indexNames(s.header)
	for _, name := range optional {
		if columns = append(columns, index.find(name)); index.find(name) == repeated {
			return join(s.file, s.line, s.header, []string{name})
		}
	}
	return columns, nil
}

// row is one line of a sheet, as wide as the header. It is valid until the next.
type row struct {
	cells []string
	line  int
	// blank marks a row with nothing in it. Among a simulator's outputs it may
	// be a failed run; anywhere else it is decoration.
	blank bool
}

// cell returns the text in a column, which may be absent.
func (r row) cell(column int) string {
	if column == absent {
		return ""
	}
	return r.cells[column]
}

// each visits the rows in order, blank ones included. An empty line is a row
// only in a table of one column, where it is all that an empty cell leaves.
func (s *sheet) each(visit func(row) error) error {
	width := len(s.header)
	if width > MaxColumns {
		return fault.At(s.file, s.line, "the table has more than the limit of %d columns", MaxColumns)
	}
	var cells []string
	rows, filled := 0, 0
	for at := s.body; !at.done(); {
		text, line := at.peek(), at.line
		if isComment(text) || width > 1 && strings.TrimSpace(text) == "" && (s.separator != '\t' || !strings.Contains(text, "\t")) {
			at.skip()
			continue
		}
		if rows++; rows > MaxRows || rows*width > MaxCells {
			return fault.At(s.file, line, "the table is past the limit of %d rows or %d cells", MaxRows, MaxCells)
		}
		cells = at.cells(cells, s.separator)
		used := len(withoutEmptyEnd(cells))
		if used > width || len(cells) < width && slices.ContainsFunc(cells, holdsSomething) {
			return s.wrongWidth(line, max(used, min(len(cells), width)))
		}
		for len(cells) < width {
			cells = append(cells, "")
		}
		filled += min(used, 1)
		if err := visit(row{cells[:width], line, used == 0}); err != nil {
			return err
		}
	}
	if filled == 0 {
		return fault.At(s.file, s.line, "the table has no rows")
	}
	return s.numbers.check(s.file)
}

// eachFilled is each without the blank rows.
func (s *sheet) eachFilled(visit func(row) error) error {
	return s.each(func(r row) error {
		if r.blank {
			return nil
		}
		return visit(r)
	})
}

func holdsSomething(cell string) bool { return !isMissing(cell) && !strings.EqualFold(cell, "nan") }

func (s *sheet) wrongWidth(line, cells int) error {
	err := fault.At(s.file, line, "this row has %d cells, but line %d has %d", cells, s.line, len(s.header))
	if cells > len(s.header) && s.separator == ',' {
		return err.WithFix("Write numbers with a decimal point, and put quotes around text that holds a comma.")
	}
	return err
}

// number reads a cell, giving NaN if it is missing or its column absent.
func (s *sheet) number(r row, column int) (float64, error) {
	v, ok := s.numbers.read(r.cell(column), r.line)
	if !ok {
		return 0, notANumber(s.file, r.line, s.header[column], r.cells[column])
	}
	return v, nil
}

// finite reads a cell that must hold a number.
func (s *sheet) finite(r row, column int) (float64, error) {
	v, err := s.number(r, column)
	if err == nil && !isFinite(v) {
		err = fault.At(s.file, r.line, "column %s needs a finite number, not %s", quote(s.header[column]), quote(r.cells[column]))
	}
	return v, err
}

// errorBar reads an error, which may be a percentage of value.
func (s *sheet) errorBar(r row, column int, value float64) (float64, error) {
	v, ok := s.numbers.readError(r.cell(column), r.line, value)
	if !ok {
		return 0, notANumber(s.file, r.line, s.header[column], r.cells[column])
	}
	return v, nil
}

// capacity is room for the numbers of so many columns, without trusting a
// file of short lines under a wide header.
func (s *sheet) capacity(columns int) int {
	return min((strings.Count(s.body.rest, "\n")+1)*columns, len(s.body.rest))
}
