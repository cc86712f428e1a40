package table

import (
	"cmp"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Inputs are the names of a model's inputs, which a table of rows may have as columns.
type Inputs struct{ Controls, Parameters []string }

// Control is one control's setting in each row. It is NaN where a file has no such column.
type Control struct {
	Name   string
	Values []float64
}

// requestColumns say what each row asks of a model: an observable, or a group and an x, at a setting of the controls.
type requestColumns struct {
	name, group, x int
	controls       []int
}

// requestColumns finds those columns, and describes them in uses.
func (s *sheet) requestColumns(in Inputs, uses map[int]string) (c requestColumns, _ error) {
	columns, err := s.columns(nil, "observable", "group", "x")
	if err != nil {
		return c, err
	}
	if c.name, c.group, c.x = columns[0], columns[1], columns[2]; c.name == absent && (c.group == absent || c.x == absent) {
		return c, fault.At(s.file, s.line, `there is no column for "observable", nor one for each of "group" and "x"`).
			WithFix("The columns are %s; the nearest is %s.", listNames(s.header), quote(fault.Nearest("observable", s.header)))
	}
	uses[c.name], uses[c.group], uses[c.x] = "name of the observable", "group", "x"
	if c.name == absent {
		uses[c.group], uses[c.x] = "name of the curve", "x, at which the curve is taken"
	}
	if c.controls, err = s.columns(in.Controls); err != nil {
		return c, err
	}
	for k, j := range c.controls {
		if uses[j] != "" && (j != c.x || c.name == absent) {
			return c, fault.At(s.file, s.line, "the one column %s cannot be both the %s and the control %s", quote(s.header[j]), uses[j], in.Controls[k]).
				WithFix("Give the control another name.")
		}
		uses[j] = "setting of the control " + in.Controls[k]
	}
	return c, nil
}

// checkUnset refuses a column that has the name of a parameter and no other use. Rows
// that were measured at several of its values would be fitted with a single one.
func (s *sheet) checkUnset(parameters []string, used func(column int) bool) error {
	index := indexNames(s.header)
	for _, name := range parameters {
		if j := index.find(name); j >= 0 && !used(j) {
			return fault.At(s.file, s.line, "the column %s has the name of a parameter that is not a control", quote(s.header[j])).
				WithFix("If the rows set it, give %s control: true. If not, remove or rename the column.", name)
		}
	}
	return nil
}

// request reads what a row asks for.
func (s *sheet) request(r row, c requestColumns) (next datum, err error) {
	next = datum{name: r.cell(c.name), group: r.cell(c.group), line: r.line, repeatable: len(c.controls) > 0}
	if next.x, err = s.number(r, c.x); err != nil {
		return next, err
	}
	group, x, isPoint := curve.Parse(next.name)
	switch {
	case next.name == "" && (next.group == "" || c.name != absent && !numeric.Finite(next.x)):
		return next, fault.At(s.file, r.line, "this row names no observable")
	case next.name == "" && math.IsNaN(next.x): // an output that is no curve
		next.name, next.repeatable = next.group, true
	case next.name == "":
		next.x, err = s.finite(r, c.x)
		next.name, next.repeatable = curve.Name(next.group, next.x), true
	case isPoint && next.repeatable && math.IsNaN(next.x):
		next.group, next.x = cmp.Or(next.group, group), x
	}
	for _, j := range c.controls {
		value, errControl := s.finite(r, j)
		next.setting, err = append(next.setting, value), cmp.Or(err, errControl)
	}
	return next, err
}

// Rows are rows to predict. They look like measurements, but Values and Stat are NaN where the file gives none.
type Rows struct {
	*Measurements
	// Header and Cells are the file's own columns, as text.
	Header []string
	Cells  [][]string
}

// ReadRows reads a table of rows to predict. Published data, from HEPData or JETSCAPE, have no columns of their own.
func ReadRows(path string, in Inputs) (*Rows, error) {
	d, err := load(path)
	if err != nil {
		return nil, err
	}
	if d.isHEPData() || d.jetscape().kind == jetscapeData {
		m, err := ReadMeasurements(path)
		return &Rows{Measurements: m}, err
	}
	s, err := d.open([]string{"observable", "group", "x"})
	if err != nil {
		return nil, err
	}
	rows := &Rows{Header: slices.Clone(s.header)}
	set, err := s.dataSet(in, func(r row) { rows.Cells = append(rows.Cells, lists.Generate(len(s.header), r.cell)) })
	if err != nil {
		return nil, err
	}
	rows.Measurements, err = collect([]*dataSet{set}, in.Controls)
	return rows, err
}

// HasColumn reports whether the table whose header has the known columns also has one of these names.
func HasColumn(path string, known []string, names ...string) bool {
	s, err := openSheet(path, known)
	return err == nil && slices.ContainsFunc(names, func(name string) bool { return name != "" && indexNames(s.header).find(name) != absent })
}
