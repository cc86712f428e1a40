package table

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
)

// Matrix is a table of numbers.
type Matrix struct {
	File   string
	Names  []string   // of the columns
	Values *mat.Dense // NaN where a cell is empty
	Lines  []int      // of the rows
}

// ReadMatrix reads the named columns of a table, in the order named. With no
// names it reads every column of numbers, except one that only counts the rows.
func ReadMatrix(path string, names ...string) (*Matrix, error) {
	s, err := openSheet(path, names)
	if err != nil {
		return nil, err
	}
	return s.matrix(names, s.eachFilled, s.number)
}

// ReadPoints reads a table with one row per point and a finite value for each of
// the parameters. With no parameters it reads those that the file has.
func ReadPoints(path string, parameters []string) (*Matrix, error) {
	s, err := openSheet(path, parameters)
	if err != nil {
		return nil, err
	}
	return s.matrix(parameters, s.eachFilled, s.finite)
}

func (s *sheet) matrix(names []string, rows func(func(row) error) error, read func(row, int) (float64, error)) (*Matrix, error) {
	if len(names) == 0 {
		if names = s.numericColumns(); len(names) == 0 {
			return nil, fault.At(s.file, s.line, "the table has no column of numbers")
		}
	}
	columns, err := s.columns(names)
	if err != nil {
		return nil, err
	}
	m := &Matrix{File: s.file, Names: slices.Clone(names)}
	values := make([]float64, 0, s.rows.capacity(len(columns)))
	err = rows(func(r row) error {
		for _, j := range columns {
			v, err := read(r, j)
			if err != nil {
				return err
			}
			values = append(values, v)
		}
		m.Lines = append(m.Lines, r.line)
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.Values = mat.NewDense(len(m.Lines), len(columns), values)
	return m, nil
}

// numericColumns names the columns that do not hold text in both their first and last rows.
func (s *sheet) numericColumns() []string {
	first, last := s.rows.first(), s.rows.last()
	var names []string
	for j, name := range s.header {
		if !isIndex(name) && !isRunID(name) && (j >= len(first) || isValue(first[j]) || j < len(last) && isNumber(last[j])) {
			names = append(names, name)
		}
	}
	return names
}

// isIndex recognises the column in which pandas and R write their row labels.
func isIndex(name string) bool {
	return name == "" || strings.HasPrefix(name, "Unnamed: ") || name == "__index_level_0__"
}

func isRunID(name string) bool {
	return slices.Contains([]string{"run", "run_id", "id", "point", "design_point"}, fold(name))
}

// columns returns the named columns, in the order named.
func (m *Matrix) columns(names []string) (*mat.Dense, error) {
	columns, err := join(m.File, 0, m.Names, names)
	if err != nil {
		return nil, err
	}
	if slices.Equal(names, m.Names) {
		return m.Values, nil
	}
	return linalg.PickColumns(m.Values, columns), nil
}

// takeRows returns the given rows, with NaN for an absent one.
func (m *Matrix) takeRows(rows []int) *Matrix {
	if len(rows) == len(m.Lines) && slices.IsSorted(rows) && rows[0] == 0 {
		return m
	}
	taken := &Matrix{File: m.File, Names: m.Names, Values: unknownMatrix(len(rows), len(m.Names)), Lines: make([]int, len(rows))}
	for k, i := range rows {
		if i != absent {
			taken.Values.SetRow(k, m.Values.RawRowView(i))
			taken.Lines[k] = m.Lines[i]
		}
	}
	return taken
}

func unknownMatrix(rows, columns int) *mat.Dense {
	return mat.NewDense(rows, columns, slices.Repeat([]float64{math.NaN()}, rows*columns))
}
