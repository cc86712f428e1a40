package inputs

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/results"
	"github.com/emucal/emucal/pipeline/workflow"
)

// RunTables names the tables of a set of runs that already exist.
type RunTables struct {
	*workflow.Tables
	// Section is their key in the workflow file.
	Section string
	// Stored are the artifacts that they become.
	Stored results.RunFiles
}

// RunTables lists the system's sets: that for training, that for validation, both or neither.
func (f *Files) RunTables() []RunTables {
	s := f.system
	sets := []RunTables{{s.Runs, "runs", results.TrainingFiles.Of(s.Name)}, {s.Validation, "validation", results.HeldOutFiles.Of(s.Name)}}
	return slices.DeleteFunc(sets, func(set RunTables) bool { return set.Tables == nil || s.Emulator.None })
}

// Runs returns a set of runs, with the observables that the data ask for.
func (f *Files) Runs(set RunTables) (results.Runs, error) {
	if runs, ok := f.runs[set.Section]; ok {
		return runs, nil
	}
	observables, errData := f.Observables()
	outputs, errOutputs := f.resolve(set.Outputs...)
	errs, errErrors := f.resolve(set.Errors...)
	if err := cmp.Or(errData, errOutputs, errErrors); err != nil {
		return results.Runs{}, err
	}
	parameters := f.system.Space().Names()
	runs, err := table.ReadRuns(table.RunFiles{Design: f.system.Workflow().Path(set.Design), Outputs: outputs, Errors: errs, Pairs: set.Pairs}, parameters, observables)
	if err == nil {
		f.runs[set.Section] = results.Runs{
			Design:  results.Matrix{Names: parameters, Values: runs.Design.Values},
			Outputs: results.Matrix{Names: runs.Observables, Values: runs.Outputs},
			Errors:  results.Matrix{Names: runs.Observables, Values: runs.Errors},
		}
	}
	return f.runs[set.Section], err
}

// Release frees the memory of a set of runs that has been stored.
func (f *Files) Release(set RunTables) { delete(f.runs, set.Section) }

// sameValue is the share of a parameter's range within which two values differ
// only by how they were rounded for a table.
const sameValue = 1e-6

// CheckDesign refuses a table of points that cannot teach or test an emulator
// over the parameters as the workflow declares them.
func (f *Files) CheckDesign(set RunTables) error {
	s := f.system
	points, err := table.ReadPoints(s.Workflow().Path(set.Design), s.Space().Names())
	if err != nil {
		return err
	}
	for _, p := range s.Parameters {
		j := slices.Index(points.Names, p.Name)
		if j < 0 {
			continue
		}
		values := points.Values.ColView(j)
		for i, line := range points.Lines {
			if v := values.AtVec(i); p.Axis().Log && v <= 0 {
				return fault.At(points.File, line, "%s is %g, and a parameter with `scale: log` must be above 0", p.Name, v).
					WithFix("Take this run out of the tables, or give %s a linear scale.", p.Name)
			}
		}
		if set.Tables == s.Runs && values.Len() > 1 {
			if err := checkVaried(s, p, values, points.File); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkVaried refuses to move a parameter from the one value that all runs have.
// The emulator's error alone would grow there, and hold the posterior at that value.
func checkVaried(s *workflow.System, p calibrate.Parameter, values mat.Vector, file string) error {
	axis, value := p.Axis(), values.AtVec(0)
	same := func(a, b float64) bool {
		if axis.Log {
			return math.Abs(math.Log(a/b)) <= sameValue*math.Log(axis.High/axis.Low)
		}
		return math.Abs(a-b) <= sameValue*(axis.High-axis.Low)
	}
	if !same(mat.Min(values), mat.Max(values)) || p.Fixed != nil && same(*p.Fixed, value) {
		return nil
	}
	remedy := fmt.Sprintf("Fix it with {name: %s, fixed: %g}", p.Name, value)
	if s.Prefix() != "" {
		remedy = fmt.Sprintf("Fix it at %g, list it under this system's `without`", value)
	}
	return fault.At(file, 0, "%s is %g in every run, so the runs say nothing of its other values", p.Name, value).
		WithFix("%s, or add runs that vary it.", remedy)
}

// UnusedColumns names the columns of a design that vary and are no parameter.
func (f *Files) UnusedColumns(set RunTables) (unused []string) {
	s := f.system
	all, err := table.ReadMatrix(s.Workflow().Path(set.Design))
	if err != nil {
		return nil // the mistake is in a column that nothing uses
	}
	for j, name := range all.Names {
		column := all.Values.ColView(j)
		if mat.Min(column) < mat.Max(column) && !slices.ContainsFunc(s.Space().Names(), func(p string) bool { return strings.EqualFold(p, name) }) {
			unused = append(unused, name)
		}
	}
	return unused
}
