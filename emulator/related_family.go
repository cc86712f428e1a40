package emulator

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

const relatedName = "related"

// related is the family that has learned from other simulators. Its components are
// those of several models side by side: the relatives', and those of the differences from them.
type related struct {
	space  design.Space
	blocks []block
	basis  Basis
	// means and variances are the transformed observables at each run, as predicted without it.
	means, variances *mat.Dense
	// explored has the unit coordinates of the relatives' runs.
	explored *mat.Dense
}

// block is one model within the family.
type block struct {
	// Level is the number of the simulator on whose runs it rests.
	Level int `json:"level"`
	// Weight multiplies its components' means and variances.
	Weight float64 `json:"weight"`
	// Header is that of its record, and only set in the family's.
	Header json.RawMessage `json:"header"`

	model *Model
	// parameters are the places of its own among the family's, or nil if it has them all.
	parameters []int
}

func (f *related) bind() {
	places := lists.Places(f.space.Names())
	for i := range f.blocks {
		if b := &f.blocks[i]; len(b.model.Space()) < len(f.space) {
			b.parameters = lists.Map(b.model.Space().Names(), func(name string) int { return places[name] })
		}
	}
}

func (f *related) Space() design.Space { return f.space }

func (f *related) Basis() *Basis { return &f.basis }

func (f *related) Components(dst Moments, unit *mat.Dense) { f.each((*Model).Components, dst, unit) }

func (f *related) Sketch(dst Moments, unit *mat.Dense) {
	f.each((*Model).Sketch, Moments{Mean: dst.Mean, MeanGrad: dst.MeanGrad}, unit)
}

func (f *related) each(predict func(*Model, Moments, *mat.Dense), dst Moments, unit *mat.Dense) {
	from, k := 0, linalg.Rows(f.basis.Vectors)
	for _, b := range f.blocks {
		own := columnsOf(dst, from, from+b.model.info.Components, k)
		from += b.model.info.Components
		b.predict(predict, own, unit)
		for _, m := range [...]*mat.Dense{own.Mean, own.Variance, own.MeanGrad, own.VarianceGrad} {
			for i := 0; m != nil && b.Weight != 1 && i < linalg.Rows(m); i++ {
				floats.Scale(b.Weight, m.RawRowView(i))
			}
		}
	}
}

var blockScratches = sync.Pool{New: func() any { return new([3]mat.Dense) }}

// predict calls the block's model at its own parameters. The gradients along the others are zero.
func (b block) predict(predict func(*Model, Moments, *mat.Dense), dst Moments, unit *mat.Dense) {
	if b.parameters == nil {
		predict(b.model, dst, unit)
		return
	}
	s := blockScratches.Get().(*[3]mat.Dense)
	defer blockScratches.Put(s)
	n, d := unit.Dims()
	inner, k, own := dst, b.model.info.Components, len(b.parameters)
	points := reshaped(&s[0], n, own)
	points.Apply(func(i, a int, _ float64) float64 { return unit.At(i, b.parameters[a]) }, points)
	if dst.MeanGrad != nil {
		inner.MeanGrad = reshaped(&s[1], n, k*own)
	}
	if dst.VarianceGrad != nil {
		inner.VarianceGrad = reshaped(&s[2], n, k*own)
	}
	predict(b.model, inner, points)
	for _, pair := range [...][2]*mat.Dense{{dst.MeanGrad, inner.MeanGrad}, {dst.VarianceGrad, inner.VarianceGrad}} {
		for i := 0; pair[0] != nil && i < n; i++ {
			to := pair[0].RawRowView(i)
			clear(to)
			for place, slope := range pair[1].RawRowView(i) {
				to[place/own*d+b.parameters[place%own]] = slope
			}
		}
	}
}

func (f *related) leftOut() (means, variances *mat.Dense) {
	return mat.DenseCopyOf(f.means), mat.DenseCopyOf(f.variances)
}

func (f *related) covariance(c int, unit *mat.Dense) (covariance *mat.Dense, runNoise float64) {
	blocks := f.blocks
	for ; c >= blocks[0].model.info.Components; blocks = blocks[1:] {
		c -= blocks[0].model.info.Components
	}
	b := blocks[0]
	if b.parameters != nil {
		unit = linalg.PickColumns(unit, b.parameters)
	}
	covariance, runNoise = b.model.ComponentCovariance(c, unit)
	covariance.Scale(b.Weight, covariance)
	return covariance, b.Weight * runNoise
}

// Levels says for each component whose runs make it better known: 0 for the
// main simulator's, and i for those of the i-th [Relative], counted from 1.
func (m *Model) Levels() []int { return m.levels(0) }

func (m *Model) levels(own int) (levels []int) {
	f, learned := m.family.(*related)
	if !learned {
		return slices.Repeat([]int{own}, m.info.Components)
	}
	for _, b := range f.blocks {
		levels = append(levels, b.model.levels(b.Level)...)
	}
	return levels
}

// RelatedDesign returns the unit coordinates of the related runs from which the model has learned, or nil.
// A parameter that a relative lacks has the values of the main runs there.
func (m *Model) RelatedDesign() *mat.Dense {
	if f, learned := m.family.(*related); learned {
		return f.explored
	}
	return nil
}

// conditioned leaves the runs out of the differences, and keeps the factors and the relatives as they are.
func (f *related) conditioned(_ *Reduction, rows []int) family {
	return f.vary(func(b block, v varied) family {
		if b.Level != 0 {
			return nil
		}
		return v.conditioned(b.model.reduction, lists.Among(rows, b.model.reduction.about.Used))
	})
}

func (f *related) restructured(ctx context.Context, _ *Reduction, _ Options, s Structure) family {
	return f.vary(func(b block, v varied) family { return v.restructured(ctx, b.model.reduction, b.model.options, s) })
}

// vary returns the family with the variants of those blocks that have one, or nil if none has.
func (f related) vary(variant func(block, varied) family) (changed family) {
	f.blocks = slices.Clone(f.blocks)
	for i, b := range f.blocks {
		if other := b.model.with(variant(b, b.model.family.(varied))); other != nil {
			f.blocks[i].model, changed = other, &f
		}
	}
	return changed
}

// named lists the arrays of a record. Offsets has the basis's Centre, Residual, Low and High as rows.
func (f *related) named(offsets **mat.Dense) []namedArray {
	return []namedArray{
		{"basis_offsets", offsets, false}, {"basis_vectors", &f.basis.Vectors, false}, {"basis_dropped", &f.basis.Dropped, true},
		{"left_out_means", &f.means, false}, {"left_out_variances", &f.variances, false}, {"explored", &f.explored, false},
	}
}

func blockPrefix(i int) string { return fmt.Sprintf("block%d/", i) }

func (f *related) record() (any, []namedArray) {
	b := &f.basis
	blocks, arrays := slices.Clone(f.blocks), f.named(new(linalg.Stack([][]float64{b.Centre, b.Residual, b.Low, b.High})))
	for i := range blocks {
		own := blocks[i].model.Record()
		blocks[i].Header, arrays = own.Header, append(arrays, own.prefixed(blockPrefix(i))...)
	}
	return blocks, arrays
}

func restoreRelated(r *Reduction, header modelHeader, record Record) (family, error) {
	var offsets *mat.Dense
	f := &related{space: header.Space, basis: r.emptyBasis()}
	err := cmp.Or(record.restore(f.named(&offsets)), json.Unmarshal(header.Features, &f.blocks))
	for i := 0; err == nil && i < len(f.blocks); i++ {
		f.blocks[i].model, err = Restore(record.within(blockPrefix(i), f.blocks[i].Header))
	}
	if err != nil {
		return nil, err
	}
	b := &f.basis
	b.Centre, b.Residual, b.Low, b.High = offsets.RawRowView(0), offsets.RawRowView(1), offsets.RawRowView(2), offsets.RawRowView(3)
	f.bind()
	return f, nil
}
