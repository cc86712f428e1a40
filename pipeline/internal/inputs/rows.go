package inputs

import (
	"math"
	"slices"
	"strconv"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// inputsOf lists the systems' controls, and their other parameters.
func inputsOf(systems ...*workflow.System) (in table.Inputs) {
	for _, s := range systems {
		for _, p := range s.Parameters {
			if !p.Control {
				in.Parameters = append(in.Parameters, p.Name)
			} else if !slices.Contains(in.Controls, p.Name) {
				in.Controls = append(in.Controls, p.Name)
			}
		}
	}
	return in
}

// ReadRows reads a table of rows to predict, and checks their settings. Unless there
// is only one system to choose from, a column `system` must name each row's.
func ReadRows(path string, systems ...*workflow.System) (results.Rows, error) {
	in := inputsOf(systems...)
	if len(systems) > 1 { // the rows may be of those that lack a control
		in.Controls = slices.DeleteFunc(in.Controls, func(name string) bool { return !table.HasColumn(path, []string{"system"}, name) })
	}
	read, err := table.ReadRows(path, in)
	if err != nil {
		return results.Rows{}, err
	}
	m := Of(systems[0]).measured(read.Measurements)
	m.System, m.Systematics, m.Percent, m.Sigma = "", nil, nil, lists.Generate(len(m.Values), read.Total)
	if i := slices.IndexFunc(read.Stat, func(sigma float64) bool { return sigma < 0 }); i >= 0 {
		return results.Rows{}, fault.At(path, m.Lines[i], "%s has the negative error %g", m.Observables[i], read.Stat[i])
	}
	rows := results.Rows{Rows: calibrate.Rows{Measurements: m}, Header: read.Header, Cells: read.Cells}
	if rows.Header == nil {
		rows = Spelled(rows.Rows, true)
	}
	names := lists.Map(systems, func(s *workflow.System) string { return s.Name })
	if names[0] != "" {
		if rows.Systems = rows.Column("system"); rows.Systems == nil && len(systems) > 1 {
			return rows, fault.At(path, 0, "nothing says which of the systems %s the rows are of", fault.List(names)).
				WithFix("Add a column `system`, or give the file with --system NAME or under that system's own `predict:`.")
		} else if rows.Systems == nil {
			rows.Systems = slices.Repeat(names, len(m.Values))
		}
	}
	if i := slices.IndexFunc(rows.Systems, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
		return rows, fault.At(path, m.Lines[i], "the row's system is %q, and must be one of: %s", rows.Systems[i], fault.List(names))
	}
	for _, s := range systems {
		if own, places := rows.Of(s.Name, s.Parameters); len(places) > 0 && err == nil {
			err = own.CheckControls(s.Parameters)
		}
	}
	return rows, err
}

// Spelled gives columns of text to rows that come from no table of their own.
func Spelled(rows calibrate.Rows, measured bool) results.Rows {
	spelled := results.Rows{Rows: rows, Cells: make([][]string, len(rows.Observables))}
	add := func(name string, cells []string) {
		spelled.Header = append(spelled.Header, name)
		for i, cell := range cells {
			spelled.Cells[i] = append(spelled.Cells[i], cell)
		}
	}
	addNumbers := func(name string, values []float64) {
		add(name, lists.Map(values, func(v float64) string {
			if math.IsNaN(v) {
				return ""
			}
			return strconv.FormatFloat(v, 'g', -1, 64)
		}))
	}
	if rows.Systems != nil {
		add("system", rows.Systems)
	}
	add("observable", rows.Observables)
	for _, c := range rows.Controls {
		addNumbers(c.Name, c.Values)
	}
	if measured {
		add("group", rows.Groups)
		addNumbers("x", rows.X)
		addNumbers("value", rows.Values)
		addNumbers("sigma", rows.Sigma)
	}
	return spelled
}

// Predicted reads the rows of a workflow's `predict:`, and of each system's own.
func Predicted(w *workflow.Workflow) (all calibrate.Rows, _ error) {
	read := func(files workflow.Paths, systems ...*workflow.System) error {
		paths, err := files.Resolve(w.Dir())
		for i := 0; i < len(paths) && err == nil; i++ {
			var rows results.Rows
			rows, err = ReadRows(paths[i], systems...)
			all = all.Join(rows.Rows)
		}
		return err
	}
	err := read(w.Predict, w.AllSystems()...)
	for _, s := range w.AllSystems() {
		if s.Name != "" && err == nil {
			err = read(s.Predict, s)
		}
	}
	return all, err
}

// OtherOutputs returns the outputs that a set of tables has besides the known ones. Runs in folders have been read whole.
func (f *Files) OtherOutputs(set RunTables, known []string) (results.Runs, error) {
	if set.Folders != nil {
		return results.Runs{}, nil
	}
	files, err := f.tables(set)
	if err != nil {
		return results.Runs{}, err
	}
	runs, err := table.ReadOtherOutputs(files, f.system.Space().Names(), known)
	if runs == nil {
		return results.Runs{}, err
	}
	return stored(runs), nil
}

// Locate is [workflow.System.Locate], but gives the line of the data to a mistake in what a row asks of the runs.
func (f *Files) Locate(err error) error {
	if data, unread := f.Data(); unread == nil {
		err = data.Stored.Locate(err)
	}
	return f.system.Locate(err)
}
