package table

import (
	"math"
	"slices"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
)

// ReadOtherOutputs reads the outputs of a set of runs besides those that are known already, and returns nil if
// there are none. Nothing depends on them yet, so a cell that is no number is missing, and a column
// whose name is ambiguous is left out.
func ReadOtherOutputs(files RunFiles, parameters, known []string) (*Runs, error) {
	files.besides = append([]string{}, known...)
	runs, err := ReadRuns(files, parameters, nil)
	if err != nil || len(runs.Observables) == 0 {
		return nil, err
	}
	return runs, nil
}

// otherColumns lists a sheet's columns of numbers that are neither known nor the design's, and makes them known.
func (j *runJoin) otherColumns(s *sheet) []string {
	known, header := indexNames(slices.Concat(j.besides, j.design.Names)), indexNames(s.header)
	names := slices.DeleteFunc(s.numericColumns(), func(name string) bool {
		return known.find(name) != absent || header.find(name) == repeated || j.design.cells[fold(name)] != nil
	})
	j.besides = append(j.besides, names...)
	return names
}

// otherCurves returns the outputs of long tables that are not among the known ones.
func otherCurves(curves []runCurves, known []string) []runCurves {
	index := indexNames(append(lists.Map(curve.Find(known), func(p curve.Points) string { return p.Group }), known...))
	return slices.DeleteFunc(curves, func(c runCurves) bool { return index.find(c.name) != absent })
}

// numberOrMissing is [sheet.number] that takes any other text for a missing value.
func (s *sheet) numberOrMissing(r row, column int) (float64, error) {
	if v, err := s.number(r, column); err == nil {
		return v, nil
	}
	return math.NaN(), nil
}

// otherNames returns the names that are not known.
func otherNames(names, known []string) []string {
	index := indexNames(known)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return index.find(name) != absent })
}
