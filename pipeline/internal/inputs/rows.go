package inputs

import (
	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/workflow"
)

// inputsOf lists a system's controls, and its other parameters.
func inputsOf(s *workflow.System) (in table.Inputs) {
	for _, p := range s.Parameters {
		if p.Control {
			in.Controls = append(in.Controls, p.Name)
		} else {
			in.Parameters = append(in.Parameters, p.Name)
		}
	}
	return in
}

// ReadRows reads a table of rows for a system to predict, and checks their settings. It returns them
// with the file's own columns, and as measurements whose values and errors may be NaN.
func ReadRows(s *workflow.System, path string) (*table.Rows, calibrate.Measurements, error) {
	rows, err := table.ReadRows(path, inputsOf(s))
	if err != nil {
		return nil, calibrate.Measurements{}, err
	}
	m := Of(s).measured(rows.Measurements)
	return rows, m, m.CheckControls(s.Parameters)
}

// Locate is [workflow.System.Locate], but gives the line of the data to a mistake in what a row asks of the runs.
func (f *Files) Locate(err error) error {
	if data, unread := f.Data(); unread == nil {
		err = data.Stored.Locate(err)
	}
	return f.system.Locate(err)
}
