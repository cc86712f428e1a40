package table

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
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
	design, err := readDesign(files.Design, parameters)
	if err != nil {
		return nil, err
	}
	if len(files.Outputs) == 0 {
		return nil, fault.At(files.Design, 0, "no file gives the outputs of these runs")
	}
	if err := files.checkPairs(); err != nil {
		return nil, err
	}
	j := &runJoin{design: design, pairs: files.Pairs}
	outputs, err := j.read(files.Outputs, observables, len(files.Outputs) > 1)
	if err != nil {
		return nil, err
	}
	runs := &Runs{Design: design.Matrix, Observables: observables}
	if len(observables) == 0 {
		runs.Observables = outputs.Names
	}
	if runs.Outputs, err = outputs.columns(runs.Observables); err != nil {
		return nil, err
	}
	if k := firstEmptyColumn(runs.Outputs); k != absent && len(observables) > 0 {
		return nil, fault.At(outputs.File, 0, "no run has a value for %s", quote(observables[k]))
	}
	if len(files.Errors) > 0 {
		if runs.Errors, err = j.readErrors(files.Errors, runs.Observables); err != nil {
			return nil, err
		}
	}
	if j.reordered != "" && j.byPosition != "" {
		return nil, fault.At(j.byPosition, 0, "this table has no run ids, so its rows may be in the order of %s or in that of %s", files.Design, j.reordered).
			WithFix("Give it a column `run` too.")
	}
	return runs, nil
}

func readDesign(path string, parameters []string) (*runTable, error) {
	s, err := openSheet(path, parameters)
	if err != nil {
		return nil, err
	}
	return s.runTable(parameters, s.eachFilled, s.finite, func(string) bool { return true })
}

// runTable is [sheet.matrix] with the ids of the rows, and the text of the columns to keep.
func (s *sheet) runTable(names []string, rows func(func(row) error) error, read func(row, int) (float64, error), keep func(string) bool) (*runTable, error) {
	t, wanted, inHeader := &runTable{kind: runID, cells: map[string][]string{}}, indexNames(names), indexNames(s.header)
	id := slices.IndexFunc(s.header, func(name string) bool { return isRunID(name) && wanted.find(name) == absent })
	if id == absent {
		t.kind, id = frameIndex, slices.IndexFunc(s.header, func(name string) bool { return isIndex(name) && (name != "" || s.header[0] == "") })
	}
	kept := slices.DeleteFunc(lists.Indices(len(s.header)), func(j int) bool {
		return j == id || !keep(s.header[j]) || inHeader.folded[fold(s.header[j])] == repeated
	})
	var err error
	t.Matrix, err = s.matrix(names, func(visit func(row) error) error {
		return rows(func(r row) error {
			if t.blank = append(t.blank, r.blank); id != absent {
				t.ids = append(t.ids, strings.Clone(r.cell(id)))
			}
			for _, j := range kept {
				t.cells[fold(s.header[j])] = append(t.cells[fold(s.header[j])], r.cell(j))
			}
			return visit(r)
		})
	}, read)
	if err != nil || s.ids == nil || t.kind == runID {
		return t, err
	}
	if t.ids, t.kind = s.ids, s.idKind; len(t.ids) != len(t.Lines) {
		return nil, fault.At(s.file, 0, "the header has %d design point indices, but the table has %d rows", len(t.ids), len(t.Lines))
	}
	return t, nil
}

// runJoin reads tables into the rows of a design.
type runJoin struct {
	design *runTable
	pairs  []Pair
	// reordered is a file whose ids put its rows in another order, and byPosition
	// one without ids. With both, the order of the second is unknown.
	reordered, byPosition string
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

// readErrors gives NaN for an observable that has no column of errors, as long
// as some other has one.
func (j *runJoin) readErrors(paths, observables []string) (*mat.Dense, error) {
	errs, err := j.read(paths, observables, true)
	if err != nil {
		return nil, err
	}
	_, lacking := partition(observables, errs.Names)
	if len(lacking) > 0 && len(lacking) < len(observables) {
		errs = sideBySide([]*Matrix{errs, {Names: lacking, Values: unknownMatrix(len(errs.Lines), len(lacking))}})
	}
	return errs.columns(observables)
}

// read gathers columns from the files. Unless a file may be partial, it must have
// all the observables.
func (j *runJoin) read(paths, observables []string, partial bool) (*Matrix, error) {
	tables, err := j.readTables(paths, observables, partial)
	if err != nil {
		return nil, err
	}
	parts := make([]*Matrix, len(tables))
	for i, t := range tables {
		rows, err := matchRuns(j.design, t)
		if err != nil {
			return nil, err
		}
		parts[i] = t.takeRows(rows)
		if !t.joinsByID(j.design) && t.parameters == nil {
			j.byPosition = t.File
		} else if !slices.IsSorted(slices.DeleteFunc(rows, func(row int) bool { return row == absent })) {
			j.reordered = t.File
		}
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

func (j *runJoin) readTables(paths, observables []string, partial bool) ([]*runTable, error) {
	var (
		parts       []*runTable
		predictions []*jetscapeTable
	)
	for _, path := range paths {
		d, err := load(path)
		if err != nil {
			return nil, err
		}
		if native := d.jetscape(); native.kind == jetscapePrediction {
			predictions = append(predictions, native)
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
		part, err := s.runTable(names, s.each, s.number, func(name string) bool { return j.design.cells[fold(name)] != nil })
		if err != nil {
			return nil, err
		}
		for _, name := range j.design.Names {
			if part.cells[fold(name)] != nil && slices.Contains(s.header, name) && !slices.Contains(observables, name) {
				part.parameters = append(part.parameters, name)
			}
		}
		parts = append(parts, part)
	}
	predicted, err := readPredictions(predictions, j.pairs)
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
