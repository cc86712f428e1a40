package table

import (
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numeric"
)

// sheet is a header above rows of cells: the form that all formats but HEPData's
// YAML share.
type sheet struct {
	file    string
	header  []string
	line    int // of the header
	rows    rowSource
	numbers numberReader
	// ids label the rows, if the file does so outside its columns.
	ids    []string
	idKind idKind
}

// rowSource is the body of a sheet: delimited text or Arrow.
type rowSource interface {
	each(visit func(row) error) error
	// first and last return the outermost rows that hold anything.
	first() []string
	last() []string
	// capacity is room for the numbers of so many columns.
	capacity(columns int) int
}

// row is one line of a sheet, as wide as the header. It is valid until the next.
type row struct {
	cells []string
	arrow arrowRows // in place of cells
	line  int
	// blank marks a row with nothing in it. Among a simulator's outputs it may
	// be a failed run; anywhere else it is skipped.
	blank bool
}

// cell returns the text in a column, which may be absent.
func (r row) cell(column int) string {
	switch {
	case column == absent:
		return ""
	case r.arrow != nil:
		return r.arrow.text(r.line-1, column)
	}
	return r.cells[column]
}

// open finds the table in a document. The wanted columns tell its header from
// whatever stands above it.
func (d document) open(wanted []string) (*sheet, error) {
	if d.isBinary() {
		return d.binarySheet()
	}
	if j := d.jetscape(); j.kind == jetscapeDesign {
		return j.designSheet()
	}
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

// each visits the rows in order, blank ones included.
func (s *sheet) each(visit func(row) error) error {
	if len(s.header) > maxColumns {
		return fault.At(s.file, s.line, "the table has more than the limit of %d columns", maxColumns)
	}
	if err := s.checkLastRow(); err != nil {
		return err
	}
	rows, empty := 0, true
	err := s.rows.each(func(r row) error {
		if rows++; rows > maxRows || rows*len(s.header) > maxCells {
			return fault.At(s.file, r.line, "the table is past the limit of %d rows or %d cells", maxRows, maxCells)
		}
		empty = empty && r.blank
		return visit(r)
	})
	if err != nil {
		return err
	}
	if empty {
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

// number reads a cell, giving NaN if it is missing or its column absent.
func (s *sheet) number(r row, column int) (float64, error) {
	if r.arrow != nil && column != absent {
		if values, ok := r.arrow[column].Values.([]float64); ok {
			return values[r.line-1], nil
		}
	}
	v, ok := s.numbers.read(r.cell(column), r.line)
	if !ok {
		return 0, notANumber(s.file, r.line, s.header[column], r.cell(column))
	}
	return v, nil
}

// finite reads a cell that must hold a number.
func (s *sheet) finite(r row, column int) (float64, error) {
	v, err := s.number(r, column)
	if err == nil && !numeric.Finite(v) {
		err = fault.At(s.file, r.line, "column %s needs a finite number, not %s", quote(s.header[column]), quote(r.cell(column)))
	}
	return v, err
}
