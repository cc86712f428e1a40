package emulator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/parallel"
)

// Record is a [Reduction] or a [Model] as plain data, for storage. Restoring it
// gives the same predictions to the bit, on one build and CPU type.
type Record struct {
	Header []byte // JSON
	Arrays []Array
}

// Array is a named row-major matrix.
type Array struct {
	Name       string
	Rows, Cols int
	Values     []float64
}

type modelHeader struct {
	reductionHeader
	Space    design.Space `json:"space"`
	Options  Options      `json:"options"`
	Features features     `json:"features"`
	Trained  Info         `json:"trained"`
}

type namedArray struct {
	name     string
	matrix   **mat.Dense
	optional bool
}

func (a *arrays) named() []namedArray {
	return []namedArray{
		{"columns", &a.columns, false}, {"vectors", &a.vectors, false}, {"scores", &a.scores, false},
		{"score_noise", &a.scoreNoise, true}, {"rest", &a.rest, true},
	}
}

func (m *Model) named() []namedArray {
	return append(m.reduction.named(), namedArray{"inputs", &m.x, false})
}

// Record returns the reduction as plain data. It shares the reduction's memory.
func (r *Reduction) Record() Record { return record(r.about, r.named()) }

// Record returns the model as plain data. It shares the model's memory.
func (m *Model) Record() Record {
	return record(modelHeader{m.reduction.about, m.Space(), m.options, m.inputs.features, m.info}, m.named())
}

func record(header any, arrays []namedArray) (r Record) {
	var err error
	if r.Header, err = json.Marshal(header); err != nil {
		panic(err) // every number in a header is finite
	}
	for _, a := range arrays {
		if *a.matrix != nil {
			raw := (*a.matrix).RawMatrix()
			r.Arrays = append(r.Arrays, Array{a.name, raw.Rows, raw.Cols, raw.Data})
		}
	}
	return r
}

func (r Record) restore(header any, arrays []namedArray) error {
	for _, want := range arrays {
		i := slices.IndexFunc(r.Arrays, func(a Array) bool { return a.Name == want.name })
		if i < 0 && want.optional {
			continue
		}
		if i < 0 || len(r.Arrays[i].Values) == 0 || len(r.Arrays[i].Values) != r.Arrays[i].Rows*r.Arrays[i].Cols {
			return fmt.Errorf("emulator: the record's array %q is missing or misshapen", want.name)
		}
		*want.matrix = mat.NewDense(r.Arrays[i].Rows, r.Arrays[i].Cols, r.Arrays[i].Values)
	}
	return json.Unmarshal(r.Header, header)
}

// RestoreReduction is the inverse of [Reduction.Record].
func RestoreReduction(record Record) (*Reduction, error) {
	r := new(Reduction)
	return r, record.restore(&r.about, r.named())
}

// Restore is the inverse of [Model.Record]. It factorises each component again.
func Restore(record Record) (*Model, error) {
	var header modelHeader
	stored := Model{reduction: new(Reduction)}
	if err := record.restore(&header, stored.named()); err != nil {
		return nil, err
	}
	r := stored.reduction
	r.about = header.reductionHeader
	in, err := compileInputs(header.Space, header.Options)
	if err != nil {
		return nil, err
	}
	in.features = header.Features
	components := make([]*trained, len(header.Trained.Processes))
	if len(components) == 0 {
		return nil, errors.New("emulator: the record is not of a trained model")
	}
	err = parallel.Try(context.Background(), len(components), func(c int) (err error) {
		t := &trained{Component: header.Trained.Processes[c]}
		components[c] = t
		kernel := gp.KernelNamed(t.Kernel)
		if kernel == nil {
			return fmt.Errorf("emulator: the record has the unknown kernel %q", t.Kernel)
		}
		t.process, err = gp.New(kernel, r.data(stored.x, t.Index), t.Hyperparameters)
		return err
	})
	if err != nil {
		return nil, err
	}
	return newModel(r, in, stored.x, header.Options, header.Trained, components), nil
}
