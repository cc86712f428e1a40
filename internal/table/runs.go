package table

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
)

// RunFiles names the tables of runs that already exist. The observables may be
// spread over several files.
type RunFiles struct {
	Design          string
	Outputs, Errors []string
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
	outputs, err := readOutputs(files.Outputs, design, observables)
	if err != nil {
		return nil, err
	}
	runs := &Runs{Design: design, Observables: outputs.Names, Outputs: outputs.Values}
	if len(files.Errors) > 0 {
		errs, err := readOutputs(files.Errors, design, outputs.Names)
		if err != nil {
			return nil, err
		}
		runs.Errors = errs.Values
	}
	return runs, nil
}

// readOutputs gathers the observables from the files, with the design's rows.
func readOutputs(paths []string, design *Matrix, observables []string) (*Matrix, error) {
	parts, err := readOutputParts(paths, observables)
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
	if len(observables) == 0 {
		observables = all.Names
	}
	values, err := all.Select(observables)
	if err != nil {
		return nil, err
	}
	data := values.RawMatrix().Data
	for i, v := range data {
		if math.IsInf(v, 0) {
			data[i] = math.NaN()
		}
	}
	return &Matrix{Names: observables, Values: values}, nil
}

func readOutputParts(paths, observables []string) ([]*Matrix, error) {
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
		if len(paths) > 1 {
			index := indexNames(s.header)
			names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return index.find(name) == absent })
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
