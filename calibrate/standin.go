package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
)

// Approximate returns the likelihood with each emulator's rough mean, and a cheap
// form of its variances that is best near the points. Without an emulator it is nil.
func (p *Posterior) Approximate(near *mat.Dense) sampler.Gradient {
	if !slices.ContainsFunc(p.terms, func(b *binding) bool { return b.emulator != nil }) {
		return nil
	}
	terms := make([]evaluation, len(p.terms))
	for i, b := range p.terms {
		terms[i] = b.standIn(near)
	}
	return likelihoodGradient(terms)
}

const (
	// varianceProbes is the least number of points over which variances are averaged.
	varianceProbes = 64
	// maxFrozenMiss is the sd of the log likelihood's error under those averages
	// beyond which it pays to model the variances, on probesPerTerm points a term.
	maxFrozenMiss = 0.4
	probesPerTerm = 5
)

// standIn freezes the variances at their average or, where the likelihood feels
// them change, follows them with a [smoothVariance].
func (b *binding) standIn(near *mat.Dense) evaluation {
	cheap := need{sketch: true, gradient: true}
	if b.emulator == nil || b.certain {
		return evaluation{b, b.density, cheap}
	}
	wanted := probesPerTerm * (1 + 2*len(b.inputs))
	probes := numeric.Thin(near, max(wanted, varianceProbes))
	unit, variances := b.variancesAt(probes)
	frozen, free := evaluation{b, b.density.frozen(linalg.ColumnMeans(variances)), cheap}, b.density.frozen(nil)
	misses := make([]float64, rows(probes))
	_ = b.each(probes, need{sketch: true}, func(w *workspace, i, _ int) { // an emulator cannot fail
		misses[i] = -frozen.density.logDensity(&w.point, 1)
		w.variance = variances.RawRowView(i)
		misses[i] += free.logDensity(&w.point, 1)
	})
	if rows(probes) < wanted || !(stat.StdDev(misses, nil) > maxFrozenMiss) {
		return frozen
	}
	variances.Apply(func(_, _ int, v float64) float64 { return math.Log(v) }, variances)
	smooth := fitVariance(b.emulator, unit, variances)
	if smooth == nil {
		return frozen
	}
	term, bound := *b.Term, *b
	term.emulator, bound.Term, cheap.variance = smooth, &term, true
	return evaluation{&bound, free, cheap}
}

// variancesAt returns the points in the emulator's coordinates, and the components' variances there.
func (b *binding) variancesAt(x *mat.Dense) (unit, variances *mat.Dense) {
	unit, variances = mat.NewDense(rows(x), len(b.inputs), nil), mat.NewDense(rows(x), b.width, nil)
	_ = b.each(x, need{variance: true}, func(w *workspace, i, inBatch int) { // an emulator cannot fail
		unit.SetRow(i, w.headers[0].RawRowView(inBatch))
		variances.SetRow(i, w.variance)
	})
	return unit, variances
}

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

// fitVariance fits the log variances at the points by least squares, with a
// small ridge for coordinates that do not vary. It returns nil if that fails.
func fitVariance(e emulator.Emulator, unit, logs *mat.Dense) *smoothVariance {
	const ridge = 0.1
	n, d := unit.Dims()
	s := &smoothVariance{Emulator: e, mean: make([]float64, d), perSD: make([]float64, d)}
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
	var fitted mat.Dense
	if fitted.Solve(basis, logs.Grow(2*d, 0)) != nil || !numeric.Finite(mat.Sum(&fitted)) {
		return nil
	}
	s.coefficients = mat.DenseCopyOf(fitted.T())
	return s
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
				linear, bent := row[1+2*j], row[2+2*j]*t[j]
				logVariance += t[j] * (linear + bent)
				gradient[j] = slope[j] * (linear + 2*bent)
			}
			variances[c] = math.Exp(logVariance)
			floats.Scale(variances[c], gradient)
		}
	}
}
