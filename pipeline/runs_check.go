package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/table"
)

// sameValue is the share of a parameter's range within which two values differ
// only by how they were rounded for a table.
const sameValue = 1e-6

// checkDesign refuses a table of points that cannot teach or test an emulator
// over the parameters as the workflow declares them.
func (s *System) checkDesign(set tableSet) error {
	points, err := table.ReadPoints(s.results.Workflow.Path(set.Design), s.Space().Names())
	if err != nil {
		return err
	}
	columns := columnsByName(points.Names)
	for _, p := range s.Parameters {
		j, emulated := columns[p.Name]
		if !emulated {
			continue
		}
		values := points.Values.ColView(j)
		for i, line := range points.Lines {
			if v := values.AtVec(i); p.Axis().Log && v <= 0 {
				return fault.At(points.File, line, "%s is %g, and a parameter with `scale: log` must be above 0", p.Name, v).
					WithFix("Take this run out of the tables, or give %s a linear scale.", p.Name)
			}
		}
		if set.prefix != heldOut && values.Len() > 1 {
			if err := s.checkVaried(p, values, points.File); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkVaried refuses to move a parameter from the one value that all runs have.
// The emulator's error alone would grow there, and hold the posterior at that value.
func (s *System) checkVaried(p calibrate.Parameter, values mat.Vector, file string) error {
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
	if len(s.results.Systems) > 1 {
		remedy = fmt.Sprintf("Fix it at %g, list it under this system's `without`", value)
	}
	return fault.At(file, 0, "%s is %g in every run, so the runs say nothing of its other values", p.Name, value).
		WithFix("%s, or add runs that vary it.", remedy)
}

// unusedColumns names the columns of a design that vary and are no parameter.
func (s *System) unusedColumns(set tableSet) (unused []string) {
	all, err := table.ReadMatrix(s.results.Workflow.Path(set.Design))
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
