package forward

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/numeric"
)

// smoothVariance is an emulator whose sketch has variances too:
//
//	ln v = a + Σⱼ tⱼ (bⱼ + cⱼ tⱼ),
//
// where tⱼ is a standardised coordinate that levels off, which bounds v. A
// process's variance mostly grows with the distance from the runs' centre.
type smoothVariance struct {
	emulator.Emulator
	mean, perSD  []float64
	coefficients *mat.Dense // a row (a, b₁, c₁, b₂, …) for each component
}

// levelling is where a coordinate levels off, in standard deviations.
const levelling = 5

func (s *smoothVariance) coordinate(j int, u float64) (t, slope float64) {
	t = (u - s.mean[j]) * s.perSD[j]
	damping := 1 / math.Sqrt(1+t*t/(levelling*levelling))
	return t * damping, s.perSD[j] * damping * damping * damping
}

// Smoothed fits the log variances by least squares, with a small ridge for coordinates that do not vary.
func (e emulated) Smoothed(unit, variances *mat.Dense) Forward {
	const ridge, noVariance = 0.1, 1e-200
	n, d := unit.Dims()
	s := &smoothVariance{Emulator: e.emulator, mean: make([]float64, d), perSD: make([]float64, d)}
	basis := mat.NewDense(n+2*d, 1+2*d, nil)
	basis.SetCol(0, append(slices.Repeat([]float64{1}, n), make([]float64, 2*d)...))
	for j := range d {
		column := mat.Col(nil, j, unit)
		if floats.Min(column) < floats.Max(column) {
			s.mean[j], s.perSD[j] = stat.Mean(column, nil), 1/stat.StdDev(column, nil)
		}
		for i, u := range column {
			t, _ := s.coordinate(j, u)
			basis.Set(i, 1+2*j, t)
			basis.Set(i, 2+2*j, t*t)
		}
		basis.Set(n+2*j, 1+2*j, ridge)
		basis.Set(n+2*j+1, 2+2*j, ridge)
	}
	var logs, fitted mat.Dense
	logs.Apply(func(_, _ int, v float64) float64 { return math.Log(max(v, noVariance)) }, variances)
	if fitted.Solve(basis, logs.Grow(2*d, 0)) != nil || !numeric.Finite(mat.Sum(&fitted)) {
		return nil
	}
	s.coefficients, e.emulator = mat.DenseCopyOf(fitted.T()), s
	return &e
}

func (s *smoothVariance) Sketch(dst emulator.Moments, unit *mat.Dense) {
	s.Emulator.Sketch(emulator.Moments{Mean: dst.Mean, MeanGrad: dst.MeanGrad}, unit)
	var t, slope [emulator.MaxParameters]float64
	n, d := unit.Dims()
	for i := range n {
		for j, u := range unit.RawRowView(i) {
			t[j], slope[j] = s.coordinate(j, u)
		}
		variances, gradients := dst.Variance.RawRowView(i), dst.VarianceGrad.RawRowView(i)
		for c := range variances {
			row, gradient := s.coefficients.RawRowView(c), gradients[c*d:][:d]
			logVariance := row[0]
			for j := range gradient {
				linear, quadratic := row[1+2*j], row[2+2*j]*t[j]
				logVariance += t[j] * (linear + quadratic)
				gradient[j] = slope[j] * (linear + 2*quadratic)
			}
			variances[c] = math.Exp(logVariance)
			floats.Scale(variances[c], gradient)
		}
	}
}
