package table

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// RunFiles names the tables of runs that already exist. The observables may be
// spread over several files.
type RunFiles struct {
	Design          string
	Outputs, Errors []string
	Pairs           []Pair
	// The layouts describe bare matrices, and are nil for tables with a header.
	DesignLayout, OutputsLayout, ErrorsLayout *Layout
	// Exclude lists rows of the design, counted from 0, that are left out.
	Exclude []int
	// AtNeeded returns curves at the points asked for, in place of the runs' common grid.
	AtNeeded bool

	// besides is set by [ReadOtherOutputs].
	besides []string
}

// Runs are a simulator's inputs and outputs, one row per run. The outputs of a
// failed run are NaN. Errors is nil if no file gives any.
type Runs struct {
	Design          *Matrix
	Observables     []string
	Outputs, Errors *mat.Dense
	// Interpolation is, for each observable, the root mean square error of putting the
	// runs' curves on a common grid. It is nil if there is none.
	Interpolation []float64
	// Failures says of each run whose curves are of no use why that is.
	Failures []string
}

// ReadRuns reads the given parameters and observables of a set of runs. Either
// list may be nil, for all that the files have. A point of a curve that is no
// column of theirs stands for the whole curve.
func ReadRuns(files RunFiles, parameters, observables []string) (*Runs, error) {
	design, err := files.readDesign(parameters)
	if err != nil {
		return nil, err
	}
	if len(files.Outputs) == 0 {
		return nil, fault.At(files.Design, 0, "no file gives the outputs of these runs")
	}
	if err := files.checkPairs(); err != nil {
		return nil, err
	}
	j := &runJoin{design: design, pairs: files.Pairs, besides: files.besides}
	outputs, err := j.read(files.Outputs, files.OutputsLayout, observables, len(files.Outputs) > 1)
	if err != nil {
		return nil, err
	}
	runs := &Runs{Design: design.Matrix, Observables: outputs.Names}
	if files.besides != nil {
		runs.Observables, j.curves = otherNames(outputs.Names, files.besides), otherCurves(j.curves, files.besides)
		if len(runs.Observables)+len(j.curves) == 0 {
			return runs, nil
		}
	}
	var groups []string
	if len(observables) > 0 {
		runs.Observables, groups = wholeCurves(slices.DeleteFunc(slices.Clone(observables), j.inLong), outputs.Names)
	}
	if len(runs.Observables) > 0 {
		if err := j.fill(runs, outputs, files); err != nil {
			return nil, err
		}
	} else if len(files.Errors) > 0 && files.besides == nil {
		return nil, fault.At(files.Errors[0], 0, "a long table of outputs has its errors in its own column `error`")
	}
	if j.reordered != "" && j.byPosition != "" {
		return nil, fault.At(j.byPosition, 0, "this table has no run ids, so its rows may be in the order of %s or in that of %s", files.Design, j.reordered).
			WithFix("Give it a column `run` too.")
	}
	curves := append(runs.takeCurves(outputs.File, groups), j.curves...)
	for k, name := range runs.Observables {
		if len(observables) > 0 && isEmptyColumn(runs.Outputs, k) {
			return nil, fault.At(outputs.File, 0, "no run has a value for %s", quote(name))
		}
	}
	kept, err := Included(len(design.Lines), files.Exclude)
	if err != nil {
		return nil, err
	}
	runs.keep(kept, curves)
	return runs, runs.addCurves(curves, observables, files.AtNeeded, func(run int) string {
		if design.kind == runID {
			return design.ids[kept[run]]
		}
		return strconv.Itoa(kept[run])
	})
}

// fill takes the runs' observables from the outputs, and reads their errors.
func (j *runJoin) fill(runs *Runs, outputs *Matrix, files RunFiles) (err error) {
	if outputs.Values == nil {
		groups := lists.Map(j.curves, func(c runCurves) string { return c.name })
		return fault.At(j.curves[0].file, 0, "no group gives %s", listNames(runs.Observables)).WithFix("The groups are %s.", listNames(groups))
	}
	if runs.Outputs, err = outputs.columns(runs.Observables); err == nil && len(files.Errors) > 0 {
		runs.Errors, err = j.readErrors(files.Errors, files.ErrorsLayout, runs.Observables)
	}
	return err
}

// Included returns those of n runs that are not excluded.
func Included(n int, exclude []int) ([]int, error) {
	for _, run := range exclude {
		if run < 0 || run >= n {
			return nil, fault.Setting("exclude", "there is no run %d: the %d runs are counted from 0", run, n)
		}
	}
	included := lists.Without(lists.Indices(n), exclude)
	if len(included) == 0 {
		return nil, fault.Setting("exclude", "none of the %d runs is left", n)
	}
	return included, nil
}

// keep drops the other runs, from the curves too.
func (r *Runs) keep(runs []int, curves []runCurves) {
	if len(runs) == len(r.Design.Lines) {
		return
	}
	r.Design = r.Design.takeRows(runs)
	r.Outputs, r.Errors = linalg.PickRows(r.Outputs, runs), linalg.PickRows(r.Errors, runs)
	for i := range curves {
		curves[i].runs = lists.Pick(curves[i].runs, runs)
	}
}

// ReadDesign is [ReadRuns] for the design alone.
func ReadDesign(files RunFiles, parameters []string) (*Matrix, error) {
	design, err := files.readDesign(parameters)
	if err != nil {
		return nil, err
	}
	kept, err := Included(len(design.Lines), files.Exclude)
	if err != nil {
		return nil, err
	}
	return design.takeRows(kept), nil
}

func (files RunFiles) readDesign(parameters []string) (*runTable, error) {
	d, err := load(files.Design)
	if err != nil {
		return nil, err
	}
	s, err := d.openAs(files.DesignLayout, parameters)
	if err != nil {
		return nil, err
	}
	run, excluded := -1, lists.Places(files.Exclude)
	rows := func(visit func(row) error) error {
		return s.eachFilled(func(r row) error { run++; return visit(r) })
	}
	return s.runTable(parameters, rows, func(r row, column int) (float64, error) {
		v, err := s.finite(r, column)
		if _, ok := excluded[run]; ok {
			err = nil // it may be left out for that very reason
		}
		return v, err
	}, func(string) bool { return true })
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
	// besides, if not nil, lists the outputs that are not to be read.
	besides []string
	curves  []runCurves // from long tables
	// reordered is a file whose ids put its rows in another order, and byPosition
	// one without ids. With both, the order of the second is unknown.
	reordered, byPosition string
}

func isEmptyColumn(m *mat.Dense, j int) bool {
	for i := range linalg.Rows(m) {
		if !math.IsNaN(m.At(i, j)) {
			return false
		}
	}
	return true
}

// readErrors gives NaN for an observable that has no column of errors, as long
// as some other has one.
func (j *runJoin) readErrors(paths []string, layout *Layout, observables []string) (*mat.Dense, error) {
	errs, err := j.read(paths, layout, observables, true)
	if err != nil {
		return nil, err
	} else if errs.Values == nil && j.besides != nil {
		return nil, nil
	} else if errs.Values == nil {
		return nil, fault.At(paths[0], 0, "errors are laid out as the outputs are, with a row for each run")
	}
	_, lacking := partition(observables, errs.Names)
	if len(lacking) > 0 && (len(lacking) < len(observables) || j.besides != nil) {
		errs = sideBySide([]*Matrix{errs, {Names: lacking, Values: unknownMatrix(len(errs.Lines), len(lacking))}})
	}
	return errs.columns(observables)
}

// read gathers columns from the files. Unless a file may be partial, it must have
// all the observables.
func (j *runJoin) read(paths []string, layout *Layout, observables []string, partial bool) (*Matrix, error) {
	tables, err := j.readTables(paths, layout, observables, partial)
	if err != nil || len(tables) == 0 {
		return &Matrix{}, err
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

func (j *runJoin) readTables(paths []string, layout *Layout, observables []string, partial bool) ([]*runTable, error) {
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
		s, err := d.openOutputs(layout, observables)
		if err != nil {
			return nil, err
		}
		if s.isLong() {
			if err := j.readLong(s); err != nil {
				return nil, err
			}
			continue
		}
		names, _ := wholeCurves(observables, s.header)
		if partial {
			names, _ = partition(names, s.header)
		}
		read := s.number
		if j.besides != nil {
			if read = s.numberOrMissing; observables == nil {
				names = j.otherColumns(s)
			}
			if len(names) == 0 {
				continue
			}
		}
		part, err := s.runTable(names, s.each, read, func(name string) bool { return j.design.cells[fold(name)] != nil })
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
