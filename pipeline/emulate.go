package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
)

// Keys of the Arrow files' metadata. Each holds JSON.
const (
	headerMeta      = "emucal.header"
	observablesMeta = "emucal.observables"
)

func (s *System) keyEmulator(k *key) {
	k.setting("emulator", s.Emulator.Options)
	k.setting("the parameters' ranges", s.Space())
}

// dataVetoTransforms reports whether there are transforms to choose, and data that may rule some out.
func (s *System) dataVetoTransforms() bool {
	return s.Emulator.Options.ChoosesTransforms() && s.Data != nil
}

// transformable says of each observable whether its measurement is precise
// enough to be carried through a transform. It is nil where no transform is chosen.
func (s *System) transformable(observables []string) ([]bool, error) {
	if !s.dataVetoTransforms() {
		return nil, nil
	}
	t, err := s.results.readTable(s.file(dataFile))
	values, sigma := store.Values[float64](t, "value"), store.Values[float64](t, "sigma")
	if err == nil && s.Data.Normalisation != nil {
		data, err := s.ErrorModel()
		if err != nil {
			return nil, err
		}
		sigma = data.Leeway()
	}
	allowed := make([]bool, len(observables))
	for i, name := range store.Values[string](t, "observable") {
		if j, ok := slices.BinarySearch(observables, name); ok {
			allowed[j] = emulator.Transformable(values[i], sigma[i])
		}
	}
	return allowed, err
}

// preferTransforms records the transforms that the runs alone call for, so that
// an edit of the data reaches the emulator only if it changes one of those.
func (s *System) preferTransforms() step {
	return step{
		name: s.step("reduce/transforms"), version: 1,
		needs: s.runFiles(""),
		key: func(k *key) {
			s.keyEmulator(k)
			s.keyObservables(k)
		},
		run: func(_ context.Context, out *output) error {
			observables, err := s.observables()
			if err != nil {
				return err
			}
			runs, err := s.readRuns("", observables)
			if err != nil {
				return err
			}
			transforms, err := emulator.PreferredTransforms(runs, s.Emulator.Options)
			if err != nil {
				return s.Locate(err)
			}
			var t store.Table
			t.Add("observable", runs.Observables)
			t.Add("power", lists.Map(transforms, func(t emulator.Transform) float64 { return t.Power }))
			out.table(s.file(transformsFile), t)
			return nil
		},
	}
}

// wantedAndAllowed marks the observables whose runs call for a transform that their data allow.
func (s *System) wantedAndAllowed(observables []string) ([]bool, error) {
	allowed, err := s.transformable(observables)
	if allowed == nil || err != nil {
		return nil, err
	}
	t, err := s.results.readTable(s.file(transformsFile))
	for j, power := range store.Values[float64](t, "power") {
		allowed[j] = allowed[j] && power != emulator.Identity.Power
	}
	return allowed, err
}

func (s *System) reduce() step {
	var (
		observables   []string
		transformable []bool
	)
	return step{
		name: s.step("reduce"), version: 1,
		needs: s.runFiles(""),
		key: func(k *key) {
			s.keyEmulator(k)
			s.keyObservables(k)
			var err error
			if observables, err = s.observables(); err == nil {
				transformable, err = s.wantedAndAllowed(observables)
			}
			k.hash("the choice of transforms", store.Hash(fmt.Append(nil, transformable)), err)
		},
		run: func(_ context.Context, out *output) error {
			runs, err := s.readRuns("", observables)
			if err != nil {
				return err
			}
			reduction, err := emulator.Reduce(runs, s.Emulator.Options, transformable)
			if err != nil {
				return s.Locate(err)
			}
			t := recordTable(reduction.Record())
			t.Meta[observablesMeta] = marshal(runs.Observables)
			out.table(s.file(reductionFile), t)
			return nil
		},
	}
}

func (s *System) train() step {
	return step{
		name: s.step("train"), version: 1,
		needs: append(s.runFiles(""), s.file(reductionFile)),
		key:   s.keyEmulator,
		run: func(ctx context.Context, out *output) error {
			runs, err := s.TrainingRuns()
			if err != nil {
				return err
			}
			reduction, err := restore(s, reductionFile, emulator.RestoreReduction)
			if err != nil {
				return err
			}
			model, err := emulator.Train(ctx, runs, reduction, s.Emulator.Options, func(done, total int) { out.progress(done, total, "") })
			if err != nil {
				return s.Locate(err)
			}
			out.table(s.file(emulatorFile), recordTable(model.Record()))
			s.model = model // the same bits as restoring the file gives, without factorising again
			return nil
		},
	}
}

// Model returns the trained emulator.
func (s *System) Model() (model *emulator.Model, err error) {
	if s.Emulator.None {
		return nil, s.Locate(fault.Setting("emulator", "this workflow has no emulator"))
	}
	if s.model == nil {
		s.model, err = restore(s, emulatorFile, emulator.Restore)
	}
	return s.model, err
}

// recordTable gives each of a record's arrays a row.
func recordTable(record emulator.Record) store.Table {
	n := len(record.Arrays)
	names, rows, cols, values := make([]string, n), make([]int64, n), make([]int64, n), make([][]float64, n)
	for i, a := range record.Arrays {
		names[i], rows[i], cols[i], values[i] = a.Name, int64(a.Rows), int64(a.Cols), a.Values
	}
	t := store.Table{Meta: map[string]string{headerMeta: string(record.Header)}}
	t.Add("array", names)
	t.Add("rows", rows)
	t.Add("cols", cols)
	t.Add("values", values)
	return t
}

// restore undoes [recordTable].
func restore[T any](s *System, file string, from func(emulator.Record) (*T, error)) (*T, error) {
	t, err := s.results.readTable(s.file(file))
	if err != nil {
		return nil, err
	}
	record := emulator.Record{Header: []byte(t.Meta[headerMeta])}
	rows, cols, values := store.Values[int64](t, "rows"), store.Values[int64](t, "cols"), store.Values[[]float64](t, "values")
	for i, name := range store.Values[string](t, "array") {
		record.Arrays = append(record.Arrays, emulator.Array{Name: name, Rows: int(rows[i]), Cols: int(cols[i]), Values: values[i]})
	}
	return from(record)
}
