package table

import (
	"slices"
	"strconv"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numpy"
	"github.com/emucal/emucal/internal/store"
)

// Layout says what a bare matrix holds.
type Layout struct {
	// Names are those of a run's values, in order; or, with a coordinate, of its curves.
	Names []string
	// X is the coordinate, or XArray the array of a .npz file that holds it.
	X      []float64
	XArray string
	// Array chooses the matrix in a .npz file.
	Array string
	// Transposed says that each run is a column.
	Transposed bool
}

const layoutFix = "For runs, say what the matrix holds, as in `layout: {design: [a, b], outputs: {array: Y, names: [y1, y2]}}`."

// openAs is [document.open] for a file that may have a layout.
func (d document) openAs(layout *Layout, wanted []string) (*sheet, error) {
	if layout == nil {
		return d.open(wanted)
	}
	m, labels, x, err := d.bareMatrix(*layout)
	if err != nil {
		return nil, err
	}
	if layout.Transposed {
		m = m.Transpose()
	}
	names := layout.Names
	if x != nil {
		names = nil
		for _, name := range layout.Names {
			names = append(names, lists.Map(x, func(x float64) string { return curve.Name(name, x) })...)
		}
	}
	if layout.Transposed && labels != nil {
		names = labels
	}
	if rows, columns := m.Size(); columns != len(names) {
		err := fault.At(d.file, 0, "each run has %d values here, but its `layout` names %d", columns, len(names))
		if rows == len(names) {
			return nil, err.WithFix("That fits with `transposed: %v`.", !layout.Transposed)
		}
		return nil, err
	}
	var t store.Table
	for j, name := range names {
		t.Add(name, m.Column(j))
	}
	return &sheet{file: d.file, header: names, rows: arrowRows(t.Columns)}, nil
}

// bareMatrix returns the numbers of a NumPy or text file, the labels of the rows if
// each has one, and the coordinate.
func (d document) bareMatrix(layout Layout) (m numpy.Array, labels []string, x []float64, err error) {
	if !numpy.Is(d.text) {
		if d.isBinary() || layout.Array+layout.XArray != "" {
			return m, nil, nil, fault.At(d.file, 0, "a `layout` describes text or a NumPy file, and only a .npz file has named arrays")
		}
		m, labels, err = d.textMatrix()
		return m, labels, layout.X, err
	}
	arrays, err := d.arrays()
	if err != nil {
		return m, nil, nil, err
	}
	names := lists.Map(arrays, func(a numpy.Array) string { return a.Name })
	i, k := slices.Index(names, layout.Array), slices.Index(names, layout.XArray)
	if layout.Array == "" && len(arrays) == 1 {
		i = 0
	}
	if i < 0 || layout.XArray != "" && k < 0 {
		return m, nil, nil, fault.At(d.file, 0, "the `array` and `x` of its `layout` must be among its arrays, which are %s", listNames(names))
	}
	if x = layout.X; layout.XArray != "" {
		x = arrays[k].Values
	}
	return arrays[i], nil, x, nil
}

// textMatrix reads rows of numbers, below whatever lines have none.
func (d document) textMatrix() (m numpy.Array, labels []string, err error) {
	for at := d.start(); !at.done() && at.line <= maxRows; at.skip() {
		if isComment(at.peek()) || isEmptyRow(at.peek()) {
			continue
		}
		for _, separator := range separators {
			first := at
			cells := withoutEmptyEnd(first.cells(nil, separator))
			splits := len(cells) > 1 || separator == noSeparator
			if splits && slices.ContainsFunc(cells, isNumber) && !slices.ContainsFunc(cells[1:], func(cell string) bool { return !isValue(cell) }) {
				header := lists.Generate(len(cells), func(j int) string { return "number " + strconv.Itoa(j+1) })
				s := newSheet(d.file, header, at.line, at, separator)
				return s.numbersOf(!isValue(cells[0]) && !isValue(append(s.rows.last(), "")[0]))
			}
		}
	}
	return m, nil, fault.At(d.file, 0, "no line is a row of numbers")
}

func (s *sheet) numbersOf(labelled bool) (m numpy.Array, labels []string, err error) {
	m.Shape = []int{0, len(s.header)}
	if labelled {
		m.Shape[1]--
	}
	err = s.eachFilled(func(r row) error {
		if m.Shape[0]++; labelled {
			labels = append(labels, r.cell(0))
		}
		for j := len(s.header) - m.Shape[1]; j < len(s.header); j++ {
			v, err := s.number(r, j)
			if err != nil {
				return err
			}
			m.Values = append(m.Values, v)
		}
		return nil
	})
	return m, labels, err
}
