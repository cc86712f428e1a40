package table

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
)

// RunFiles names the tables of runs that already exist. The observables may be
// spread over several files.
type RunFiles struct {
	Design          string
	Outputs, Errors []string
	Pairs           []Pair
}

// Runs are a simulator's inputs and outputs, one row per run. The outputs of a
// failed run are NaN. Errors is nil if no file gives any.
type Runs struct {
	Design          *Matrix
	Observables     []string
	Outputs, Errors *mat.Dense
}

// ReadRuns reads the given parameters and observables of a set of runs. Either
// list may be nil, for all that the files have.
func ReadRuns(files RunFiles, parameters, observables []string) (*Runs, error) {
	design, err := ReadPoints(files.Design, parameters)
	if err != nil {
		return nil, err
	}
	if len(files.Outputs) == 0 {
		return nil, fault.At(files.Design, 0, "no file gives the outputs of these runs")
	}
	outputs, err := readOutputs(files.Outputs, design, observables, len(files.Outputs) > 1)
	if err != nil {
		return nil, err
	}
	runs := &Runs{Design: design, Observables: observables}
	if len(observables) == 0 {
		runs.Observables = outputs.Names
	}
	if runs.Outputs, err = outputs.Select(runs.Observables); err != nil {
		return nil, err
	}
	if j := firstEmptyColumn(runs.Outputs); j != absent && len(observables) > 0 {
		return nil, fault.At(outputs.File, 0, "no run has a value for %s", quote(observables[j]))
	}
	if len(files.Errors) > 0 {
		if runs.Errors, err = readRunErrors(files.Errors, design, runs.Observables); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func firstEmptyColumn(m *mat.Dense) int {
	rows, columns := m.Dims()
	for j := range columns {
		i := 0
		for i < rows && math.IsNaN(m.At(i, j)) {
			i++
		}
		if i == rows {
			return j
		}
	}
	return absent
}

// readRunErrors gives NaN for an observable that has no column of errors, as long
// as some other has one.
func readRunErrors(paths []string, design *Matrix, observables []string) (*mat.Dense, error) {
	errs, err := readOutputs(paths, design, observables, true)
	if err != nil {
		return nil, err
	}
	_, lacking := partition(observables, errs.Names)
	if len(lacking) > 0 && len(lacking) < len(observables) {
		errs = sideBySide([]*Matrix{errs, {Names: lacking, Values: unknownMatrix(len(errs.Lines), len(lacking))}})
	}
	return errs.Select(observables)
}

// readOutputs gathers columns from the files, with the design's rows. Unless a
// file may be partial, it must have all the observables.
func readOutputs(paths []string, design *Matrix, observables []string, partial bool) (*Matrix, error) {
	parts, err := readOutputParts(paths, observables, partial)
	if err != nil {
		return nil, err
	}
	for i, part := range parts {
		rows, err := matchRuns(design, part)
		if err != nil {
			return nil, err
		}
		parts[i] = part.takeRows(rows)
	}
	all := sideBySide(parts)
	values := all.Values.RawMatrix().Data
	for i, v := range values {
		if math.IsInf(v, 0) {
			values[i] = math.NaN()
		}
	}
	return all, nil
}

func readOutputParts(paths, observables []string, partial bool) ([]*Matrix, error) {
	var (
		parts       []*Matrix
		predictions []*jetscapeTable
	)
	for _, path := range paths {
		d, err := load(path)
		if err != nil {
			return nil, err
		}
		if j := d.jetscape(); j.kind == jetscapePrediction {
			predictions = append(predictions, j)
			continue
		}
		s, err := d.open(observables)
		if err != nil {
			return nil, err
		}
		names := observables
		if partial {
			names, _ = partition(observables, s.header)
		}
		part, err := s.matrix(names, s.each, s.number)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	predicted, err := readPredictions(predictions)
	return append(parts, predicted...), err
}

// sideBySide joins tables of the same rows.
func sideBySide(parts []*Matrix) *Matrix {
	if len(parts) == 1 {
		return parts[0]
	}
	all := &Matrix{Lines: parts[0].Lines}
	for _, part := range parts {
		all.Names = append(all.Names, part.Names...)
	}
	all.File, all.Values = fmt.Sprintf("%s and %d more", parts[0].File, len(parts)-1), mat.NewDense(len(all.Lines), len(all.Names), nil)
	for i := range all.Lines {
		rest := all.Values.RawRowView(i)
		for _, part := range parts {
			rest = rest[copy(rest, part.Values.RawRowView(i)):]
		}
	}
	return all
}
