package emulator

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/lists"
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
	Space    design.Space    `json:"space"`
	Options  Options         `json:"options"`
	Features json.RawMessage `json:"features"` // in a form of the family's own
	Trained  Info            `json:"trained"`
}

type namedArray struct {
	name     string
	matrix   **mat.Dense
	optional bool
}

func (a *arrays) named() []namedArray {
	return []namedArray{
		{"columns", &a.columns, false}, {"vectors", &a.vectors, false}, {"scores", &a.scores, false},
		{"score_noise", &a.scoreNoise, true}, {"rest", &a.rest, true}, {"noise_factor", &a.noiseFactor, true},
		{"design", &a.design, true}, {"kept_spread", &a.keptSpread, true},
	}
}

// Record returns the reduction as plain data. It shares the reduction's memory.
func (r *Reduction) Record() Record { return record(r.about, r.named()) }

// Record returns the model as plain data. It shares the model's memory.
func (m *Model) Record() Record {
	features, arrays := m.family.record()
	if m.scatter != nil {
		arrays = append(arrays, m.scatter.named()...)
	}
	return record(modelHeader{m.reduction.about, m.Space(), m.options, marshal(features), m.info}, append(m.reduction.named(), arrays...))
}

func marshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err) // every number in a header is finite
	}
	return text
}

func record(header any, arrays []namedArray) Record {
	r := Record{Header: marshal(header)}
	for _, a := range arrays {
		if *a.matrix != nil {
			raw := (*a.matrix).RawMatrix()
			r.Arrays = append(r.Arrays, Array{a.name, raw.Rows, raw.Cols, raw.Data})
		}
	}
	return r
}

func (r Record) restore(arrays []namedArray) error {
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
	return nil
}

// prefixed returns the arrays as part of another record.
func (r Record) prefixed(prefix string) []namedArray {
	return lists.Map(r.Arrays, func(a Array) namedArray {
		return namedArray{prefix + a.Name, new(mat.NewDense(a.Rows, a.Cols, a.Values)), false}
	})
}

// within is the inverse of prefixed, for the part with that header.
func (r Record) within(prefix string, header []byte) Record {
	part := Record{Header: header}
	for _, a := range r.Arrays {
		if name, ok := strings.CutPrefix(a.Name, prefix); ok {
			part.Arrays = append(part.Arrays, Array{name, a.Rows, a.Cols, a.Values})
		}
	}
	return part
}

// RestoreReduction is the inverse of [Reduction.Record].
func RestoreReduction(record Record) (*Reduction, error) {
	r := new(Reduction)
	return r, cmp.Or(record.restore(r.named()), json.Unmarshal(record.Header, &r.about))
}

// Restore is the inverse of [Model.Record].
func Restore(record Record) (*Model, error) {
	var header modelHeader
	r, err := RestoreReduction(record)
	if err = cmp.Or(err, json.Unmarshal(record.Header, &header)); err != nil {
		return nil, err
	}
	if header.Trained.Components == 0 {
		return nil, errors.New("emulator: the record is not of a trained model")
	}
	header.Trained.Family = cmp.Or(header.Trained.Family, pcaGPName) // the first release stored no name
	restore, known := families()[header.Trained.Family]
	if !known {
		return nil, fmt.Errorf("emulator: the record is of the family %q, which needs a newer emucal", header.Trained.Family)
	}
	f, err := restore(r, header, record)
	if err != nil {
		return nil, err
	}
	m, s := newModel(f, r, header.Options, header.Trained), new(scatter)
	err = record.restore(s.named())
	m.scatter = s.ready()
	return m, err
}
