package likelihood

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/internal/covariance"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// Linear maps components z to predictions: Centre + Σ z_c Vectors[c] + ε.
type Linear struct {
	Centre  []float64
	Vectors [][]float64
	// Certain counts the last components, which have no variance.
	Certain int
	Dropped covariance.Matrix // of ε
}

// Predict stores Centre + Vᵀz in dst, which may be nil, and returns it.
func (l *Linear) Predict(dst, z []float64) []float64 {
	dst = append(dst[:0], l.Centre...)
	for c, v := range l.Vectors {
		floats.AddScaled(dst, z[c], v)
	}
	return dst
}

// Covariance returns that of the predictions when the components have the given variances.
func (l *Linear) Covariance(variance []float64) covariance.Matrix {
	var components covariance.Matrix
	for c, v := range variance[:min(len(variance), len(l.Vectors)-l.Certain)] {
		components.LowRank = append(components.LowRank, floats.ScaleTo(make([]float64, len(l.Centre)), covariance.SD(v), l.Vectors[c]))
	}
	return l.Dropped.Plus(components)
}

// Basis is an emulator's basis for the measured observables.
type Basis struct {
	Transforms []emulator.Transform
	// Latent predicts the transformed observables g(y).
	Latent Linear
	// Tangent predicts y itself, along the tangent of each g⁻¹ at the value in At.
	Tangent Linear
	At      []float64
	// Low is the least value of each observable in the runs.
	Low []float64
}

// NewBasis picks some observables. If any is transformed, the Tangent needs [Basis.Linearised].
func NewBasis(b *emulator.Basis, columns []int) Basis {
	latent := Linear{
		Centre: lists.Pick(b.Centre, columns), Vectors: linalg.RowViews(linalg.PickColumns(b.Vectors, columns)), Certain: b.Certain,
		Dropped: covariance.Matrix{Diagonal: lists.Pick(b.Residual, columns), LowRank: linalg.RowViews(linalg.PickColumns(b.Dropped, columns))},
	}
	return Basis{Transforms: lists.Pick(b.Transforms, columns), Latent: latent, Tangent: latent, Low: lists.Pick(b.Low, columns)}
}

// Transformed lists the observables that have a transform, or is nil.
func (b Basis) Transformed() (rows []int) {
	for i, g := range b.Transforms {
		if g != emulator.Identity {
			rows = append(rows, i)
		}
	}
	return rows
}

// Linearised returns the basis with the tangent y = at + (g − g(at))/g′(at).
// Observables without a transform come out exact.
func (b Basis) Linearised(at []float64) Basis {
	centre, residual := slices.Clone(b.Latent.Centre), slices.Clone(b.Latent.Dropped.Diagonal)
	slope := slices.Repeat([]float64{1}, len(at))
	for _, i := range b.Transformed() {
		slope[i] = 1 / b.Transforms[i].Slope(at[i])
		centre[i] = at[i] + (centre[i]-b.Transforms[i].Apply(at[i]))*slope[i]
		residual[i] *= slope[i] * slope[i]
	}
	scaled := func(v []float64) []float64 { return floats.MulTo(make([]float64, len(v)), v, slope) }
	b.At, b.Tangent = at, Linear{centre, lists.Map(b.Latent.Vectors, scaled), b.Latent.Certain, covariance.Matrix{Diagonal: residual, LowRank: lists.Map(b.Latent.Dropped.LowRank, scaled)}}
	return b
}

// extended returns the vectors of the components, as [extend] orders them. One follows
// for each of the free observables, and the last is the data less the centre.
func (l *Linear) extended(d Observed, free []int) [][]float64 {
	vectors := slices.Clone(l.Vectors)
	for c := range d.Scaling.Classes {
		for _, v := range append(slices.Clip(l.Vectors), l.Centre) {
			part := make([]float64, len(v))
			for i, class := range d.Scaling.Class {
				if class == c {
					part[i] = v[i]
				}
			}
			vectors = append(vectors, part)
		}
	}
	for _, i := range free {
		unit := make([]float64, len(d.Values))
		unit[i] = 1
		vectors = append(vectors, unit)
	}
	return append(vectors, floats.SubTo(make([]float64, len(d.Values)), d.Values, l.Centre))
}

// project returns the density of the data, whose covariance w whitens. Each of
// the free observables gets a last component of its own.
func (l *Linear) project(d Observed, w *covariance.Whitener, free []int) *projection {
	all := linalg.Stack(l.extended(d, free))
	w.ApplyRows(all)
	vectors := lists.Generate(linalg.Rows(all)-1, all.RawRowView)
	return project(vectors, all.RawRowView(len(vectors)), len(l.Vectors)-l.Certain, w.LogNorm())
}
