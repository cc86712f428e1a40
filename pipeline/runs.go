package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"go.uber.org/zap"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/internal/table"
	"github.com/emucal/emucal/pipeline/workflow"
)

// runSteps lists the steps that give a system its runs: made by its simulator,
// read from tables, or some of each.
func (r *run) runSteps(s *System) []step {
	var steps []step
	if s.Simulator != nil {
		if steps = append(steps, s.design()); !s.adaptive() {
			steps = append(steps, r.simulate(s))
		}
	}
	for _, set := range s.tableSets() {
		steps = append(steps, s.importDesign(set), s.importOutputs(set))
	}
	return steps
}

// tableSet is a set of runs that already exist.
type tableSet struct {
	*workflow.Tables
	section string // of the workflow file
	prefix  string // of its artifacts
}

func (s *System) tableSets() []tableSet {
	sets := []tableSet{{s.Runs, "runs", ""}, {s.Validation, "validation", heldOut}}
	return slices.DeleteFunc(sets, func(set tableSet) bool { return set.Tables == nil })
}

// stepOf names the step of a stage that reads this set.
func (set tableSet) stepOf(stage string) string {
	return strings.TrimSuffix(stage+"/"+set.section, "/runs")
}

// paths resolves the files that a setting names.
func (s *System) paths(names ...string) ([]string, error) {
	return table.Paths(names).Resolve(s.results.Workflow.Dir())
}

// keyFiles adds the contents of the files that a setting names.
func (s *System) keyFiles(k *key, setting string, names ...string) {
	var sums string
	paths, err := s.paths(names...)
	for _, path := range paths {
		sum, err := store.HashFile(path)
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			k.hash(setting, "", s.Locate(fault.Setting(setting, "cannot read %s: %v", path, cause.Err).
				WithFix("Paths are relative to the workflow file.")))
		}
		sums += sum
	}
	k.hash(setting, store.Hash([]byte(sums)), err)
}

// readTables parses a set's files, and keeps them until they are imported.
func (s *System) readTables(set tableSet) (*table.Runs, error) {
	if runs := s.imported[set.prefix]; runs != nil {
		return runs, nil
	}
	observables, errData := s.observables()
	outputs, errOutputs := s.paths(set.Outputs...)
	errs, errErrors := s.paths(set.Errors...)
	if err := cmp.Or(errData, errOutputs, errErrors); err != nil {
		return nil, err
	}
	files := table.RunFiles{Design: s.results.Workflow.Path(set.Design), Outputs: outputs, Errors: errs}
	runs, err := table.ReadRuns(files, s.Space().Names(), observables)
	s.imported[set.prefix] = runs
	return runs, err
}

func (s *System) keyDesign(k *key, set tableSet) {
	s.keyFiles(k, set.section+".design", set.Design)
	k.setting("the list of parameters", s.Space().Names())
}

func (s *System) importDesign(set tableSet) step {
	return step{
		name: s.step(set.stepOf("design")), version: 1,
		key: func(k *key) { s.keyDesign(k, set) },
		run: func(_ context.Context, out *output) error {
			runs, err := s.readTables(set)
			if err != nil {
				return err
			}
			out.table(s.file(set.prefix+designFile), matrixTable(s.Space().Names(), runs.Design.Values))
			if unused := s.unusedColumns(set); len(unused) > 0 {
				out.log.Warn("columns that are not among the parameters are ignored, so whatever they change counts as noise",
					zap.String("in", set.Design), zap.Strings("columns", unused))
			}
			return nil
		},
	}
}

func (s *System) importOutputs(set tableSet) step {
	return step{
		name: s.step(set.stepOf("simulate")), version: 1,
		key: func(k *key) {
			s.keyDesign(k, set) // outputs may join it by run number
			s.keyFiles(k, set.section+".outputs", set.Outputs...)
			s.keyFiles(k, set.section+".errors", set.Errors...)
			s.keyObservables(k)
		},
		run: func(_ context.Context, out *output) error {
			runs, err := s.readTables(set)
			if err != nil {
				return err
			}
			delete(s.imported, set.prefix)
			s.writeOutputs(out, set.prefix, runs.Observables, runs.Outputs, runs.Errors)
			return nil
		},
	}
}

// writeOutputs stores a set of runs. errs may be nil.
func (s *System) writeOutputs(out *output, prefix string, observables []string, values, errs *mat.Dense) {
	out.table(s.file(prefix+runsFile), matrixTable(observables, values))
	if errs != nil {
		out.table(s.file(prefix+errorsFile), matrixTable(observables, errs))
	}
}

func matrixTable(names []string, m mat.Matrix) store.Table {
	var t store.Table
	t.AddMatrix(names, m)
	return t
}

// readColumns returns the named columns of a table of numbers, or all if names is nil.
func (s *System) readColumns(file string, names []string) ([]string, *mat.Dense, error) {
	t, err := s.results.readTable(s.file(file))
	if err != nil || names == nil {
		return t.Names(), t.Matrix(0, len(t.Columns)), err
	}
	byName := make(map[string]store.Column, len(t.Columns))
	for _, c := range t.Columns {
		byName[c.Name] = c
	}
	var chosen store.Table
	for _, name := range names {
		c, ok := byName[name]
		if !ok {
			return nil, nil, s.Locate(fault.Setting("data.file", "the runs have no observable %q", name).
				WithFix("The nearest that they have is %q.", fault.Nearest(name, t.Names())))
		}
		chosen.Columns = append(chosen.Columns, c)
	}
	return names, chosen.Matrix(0, len(names)), nil
}

// runFiles lists the artifacts that readRuns reads.
func (s *System) runFiles(prefix string) []string {
	return s.files(prefix+designFile, prefix+runsFile, prefix+errorsFile)
}

func (s *System) readRuns(prefix string, observables []string) (runs emulator.Runs, err error) {
	runs.Space = s.Space()
	if _, runs.X, err = s.readColumns(prefix+designFile, runs.Space.Names()); err != nil {
		return runs, err
	}
	if runs.Observables, runs.Y, err = s.readColumns(prefix+runsFile, observables); err != nil {
		return runs, err
	}
	if s.results.has(s.file(prefix + errorsFile)) {
		_, runs.Errors, err = s.readColumns(prefix+errorsFile, runs.Observables)
	}
	return runs, err
}

// TrainingRuns returns the runs from which the emulator was made, failed ones included.
func (s *System) TrainingRuns() (emulator.Runs, error) { return s.emulatedRuns("") }

// HeldOutRuns returns the validation runs, or nil if there are none.
func (s *System) HeldOutRuns() (*emulator.Runs, error) {
	if !s.results.has(s.file(heldOut + runsFile)) {
		return nil, nil
	}
	runs, err := s.emulatedRuns(heldOut)
	return &runs, err
}

func (s *System) emulatedRuns(prefix string) (emulator.Runs, error) {
	t, err := s.results.readTable(s.file(reductionFile))
	if err != nil {
		return emulator.Runs{}, err
	}
	var observables []string
	if err := json.Unmarshal([]byte(t.Meta[observablesMeta]), &observables); err != nil {
		return emulator.Runs{}, err
	}
	return s.readRuns(prefix, observables)
}
