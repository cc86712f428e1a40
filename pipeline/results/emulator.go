package results

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/store"
	"github.com/emucal/emucal/pipeline/workflow"
)

// The files of an emulator.
var (
	ScreeningFile  = store.TableCodec("transforms.arrow", screeningTable, decodeScreening)
	ReductionFile  = recordCodec("reduction.arrow", (*emulator.Reduction).Record, emulator.RestoreReduction)
	EmulatorFile   = recordCodec("emulator.arrow", (*emulator.Model).Record, emulator.Restore).WithCache()
	ValidationFile = store.TableCodec("validation.arrow", validationTable, decodeValidation)
	ScoresFile     = store.JSONCodec[*calibrate.EmulatorSummary]("emulator.json")
)

// Screening is what the runs of some observables say about how to emulate them.
type Screening struct {
	Observables []string
	emulator.Screening
}

func decodeScreening(t store.Table) (Screening, error) {
	s, err := headerOf[emulator.Screening](t)
	return Screening{store.Values[string](t, "observable"), s}, err
}

func screeningTable(s Screening) (t store.Table) {
	t.Add("observable", s.Observables)
	t.Add("power", lists.Map(s.Transforms, func(t emulator.Transform) float64 { return t.Power }))
	return withHeader(t, s.Screening)
}

// recordCodec gives each array of a record a row.
func recordCodec[T any](name string, record func(T) emulator.Record, restore func(emulator.Record) (T, error)) store.Codec[T] {
	type array struct {
		Name   string    `json:"name"`
		Rows   int64     `json:"rows"`
		Cols   int64     `json:"cols"`
		Values []float64 `json:"values"`
	}
	return store.TableCodec(name, func(v T) store.Table {
		r := record(v)
		t := store.FromRows(lists.Map(r.Arrays, func(a emulator.Array) array {
			return array{a.Name, int64(a.Rows), int64(a.Cols), a.Values}
		}), "array")
		t.Meta = map[string]string{headerKey: string(r.Header)}
		return t
	}, func(t store.Table) (T, error) {
		return restore(emulator.Record{Header: []byte(t.Meta[headerKey]), Arrays: lists.Map(store.ToRows[array](t, "array"), func(a array) emulator.Array {
			return emulator.Array{Name: a.Name, Rows: int(a.Rows), Cols: int(a.Cols), Values: a.Values}
		})})
	})
}

// Emulator returns a system's trained emulator.
func (f *Folder) Emulator(s *workflow.System) (*emulator.Model, error) {
	if s.Emulator.None {
		return nil, s.Locate(fault.Setting("emulator", "this workflow has no emulator"))
	}
	model, errModel := Read(f, EmulatorFile.Of(s.Name))
	regridding, err := Optional(f, TrainingFiles.Of(s.Name).Interpolation)
	if err = cmp.Or(errModel, err); err != nil || regridding.Values == nil {
		return model, err
	}
	if f.regridded[model] == nil {
		f.regridded[model], err = Regridded(model, regridding)
	}
	return f.regridded[model], err
}

// Regridded gives an emulator the errors of its runs' [Runs.Interpolation], if they have any.
func Regridded(model *emulator.Model, interpolation Matrix) (*emulator.Model, error) {
	if interpolation.Values == nil {
		return model, nil
	}
	sd, err := interpolation.Columns(model.Basis().Observables)
	if err != nil {
		return nil, err
	}
	return model.WithInterpolationError(sd.RawRowView(0))
}

// Term returns the likelihood of a system's data, through its emulator.
func (f *Folder) Term(s *workflow.System) (*calibrate.Term, error) {
	model, errModel := f.Emulator(s)
	data, err := f.Data(s)
	if err = cmp.Or(errModel, err); err == nil && f.terms[model] == nil {
		f.terms[model], err = calibrate.Emulated(model, data)
	}
	return f.terms[model], err
}

// Validation returns the test of a system's emulator, observable by observable and run by run.
func (f *Folder) Validation(s *workflow.System) (emulator.Validation, error) {
	v, errTable := Read(f, ValidationFile.Of(s.Name))
	e, err := Read(f, ScoresFile.Of(s.Name))
	if err = cmp.Or(errTable, err); err == nil {
		v.NRMSE, v.NMedAE, v.Coverage90, v.MedianPull = e.NRMSE, e.NMedAE, e.Coverage90, e.MedianPull
	}
	return v, err
}

type validationHeader struct {
	Method string `json:"method"`
	Runs   []int  `json:"runs"`
}

var validationLists = [...]string{"truth", "mean", "sd"}

// validationTable has a row for each observable, whose lists have an item for each run tested.
func validationTable(v emulator.Validation) store.Table {
	t := store.FromRows(v.Observables, "observable")
	for i, m := range [...]*mat.Dense{v.Truth, v.Mean, v.SD} {
		t.Add(validationLists[i], lists.Generate(len(v.Observables), func(j int) []float64 { return mat.Col(nil, j, m) }))
	}
	return withHeader(t, validationHeader{v.Method, v.Runs})
}

func decodeValidation(t store.Table) (emulator.Validation, error) {
	header, err := headerOf[validationHeader](t)
	if err != nil {
		return emulator.Validation{}, err
	}
	v := emulator.Validation{Method: header.Method, Runs: header.Runs, Observables: store.ToRows[emulator.ObservableScore](t, "observable")}
	for i, m := range [...]**mat.Dense{&v.Truth, &v.Mean, &v.SD} {
		*m = mat.NewDense(len(v.Runs), len(v.Observables), nil)
		for j, column := range store.Values[[]float64](t, validationLists[i]) {
			(*m).SetCol(j, column)
		}
	}
	return v, nil
}
