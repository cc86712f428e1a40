package inputs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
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

// Runs are a set of runs as they were read.
type Runs struct {
	results.Runs
	// Failures names runs that are of no use, and says why.
	Failures []string
}

// Runs returns a set of runs, with the observables that the data ask for.
func (f *Files) Runs(set RunTables) (Runs, error) {
	if runs, ok := f.runs[set.Section]; ok {
		return runs, nil
	}
	observables, err := f.Observables()
	if err != nil {
		return Runs{}, err
	}
	runs, err := f.readRuns(set, observables, false)
	if err == nil {
		f.runs[set.Section] = runs
	}
	return runs, err
}

// RunsLike is [Files.Runs] with the curves on the grids of other runs, which have the given outputs.
func (f *Files) RunsLike(set RunTables, outputs []string) (Runs, error) {
	runs, errRuns := f.Runs(set)
	observables, err := f.Observables()
	if err = cmp.Or(errRuns, err); err != nil {
		return runs, err
	}
	if observables != nil {
		outputs, _ = curve.Sources(observables, outputs)
	}
	if lists.ContainsAll(runs.Outputs.Names, outputs) {
		return runs, nil
	}
	return f.readRuns(set, outputs, true)
}

func (f *Files) readRuns(set RunTables, observables []string, atNeeded bool) (Runs, error) {
	read, parameters := f.readTables, f.parametersOf(set)
	if set.Folders != nil {
		read = f.readFolders
	}
	runs, err := read(set, parameters, observables, atNeeded)
	if err != nil {
		return Runs{}, f.locate(set, err)
	}
	all := Runs{stored(runs), runs.Failures}
	all.Design = results.Matrix{Names: parameters, Values: runs.Design.Values}
	return all, nil
}

// stored returns the runs' outputs as a results folder keeps them.
func stored(runs *table.Runs) results.Runs {
	return results.Runs{
		Outputs:       results.Matrix{Names: runs.Observables, Values: runs.Outputs},
		Errors:        results.Matrix{Names: runs.Observables, Values: runs.Errors},
		Interpolation: results.InterpolationOf(runs.Observables, runs.Interpolation),
	}
}

// locate gives a mistake in a set's settings its place in the workflow file.
func (f *Files) locate(set RunTables, err error) error {
	if in, ok := errors.AsType[*fault.Input](err); ok && in.Key == "exclude" {
		in.Key = set.Section + ".exclude"
	}
	return f.system.Locate(err)
}

func (f *Files) runFiles(set RunTables) table.RunFiles {
	l := set.Layout
	return table.RunFiles{
		Design: f.system.Workflow().Path(set.Design), Pairs: set.Pairs, Exclude: set.Exclude,
		DesignLayout: l.Design.ForTable(), OutputsLayout: l.Outputs.ForTable(), ErrorsLayout: l.OfErrors().ForTable(),
	}
}

// tables is [Files.runFiles] with the outputs and their errors.
func (f *Files) tables(set RunTables) (table.RunFiles, error) {
	outputs, errOutputs := f.resolve(set.Outputs...)
	errs, err := f.resolve(set.Errors...)
	files := f.runFiles(set)
	files.Outputs, files.Errors = outputs, errs
	return files, cmp.Or(errOutputs, err)
}

func (f *Files) readTables(set RunTables, parameters, observables []string, atNeeded bool) (*table.Runs, error) {
	files, err := f.tables(set)
	if err != nil {
		return nil, err
	}
	files.AtNeeded = atNeeded
	return table.ReadRuns(files, parameters, observables)
}

// design reads a set's design alone, with the given parameters.
func (f *Files) design(set RunTables, parameters []string) (*table.Matrix, error) {
	if set.Folders == nil {
		return table.ReadDesign(f.runFiles(set), parameters)
	}
	all, err := f.folders(set)
	if err != nil {
		return nil, err
	}
	design, _, _, err := all.design(set, parameters)
	return design, err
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
	points, err := f.design(set, f.parametersOf(set))
	if err != nil {
		return f.locate(set, err)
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
		if set.Tables == s.Runs && s.Relation == nil && values.Len() > 1 {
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
	if set.Folders != nil {
		return nil
	}
	all, err := table.ReadMatrix(s.Workflow().Path(set.Design))
	if set.Layout.Design != nil {
		all, err = f.design(set, nil)
	}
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
