package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

const (
	// The approximations of the means, of the variances and of a shared process may each add an error of this sd to ln L.
	// The first two together lose a sixth of the proposals. A rough one may add roughShare of the sd of ln L itself.
	meanTolerance, varianceTolerance, gridTolerance, roughShare = 0.2, 0.25, 0.3, 0.25
	// The errors are judged on firstProbes points, or on roughProbes.
	firstProbes, roughProbes = 32, 16
	// stepCost is that of a sampler's step beside the emulator's part, in multiply-adds for each parameter.
	stepCost = 6000
)

// Approximates reports whether [Posterior.Approximate] saves anything, which takes an emulator.
func (p *Posterior) Approximates() bool {
	return slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return b.view != nil }) && differentiable(p.terms)
}

// Costly implements [sampler.Costly].
func (p *Posterior) Costly() bool {
	return slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return likelihood.Costly(b.density) })
}

// Approximate implements [sampler.Approximable]. Each emulator gives way to a surrogate of
// its means, and a cheap form of its variances. Direct models stay exact.
func (p *Posterior) Approximate(near *mat.Dense, rough bool) sampler.Approximation {
	var (
		parts               []func(dst []float64, grad, x *mat.Dense)
		offset, squaredMiss float64
		own                 = stepCost * float64(len(p.free))
		exact               = own
	)
	for _, b := range p.terms {
		if b.view == nil {
			parts = append(parts, func(dst []float64, grad, x *mat.Dense) {
				if b.add(dst, grad, x) != nil { // the exact likelihood will report it
					floats.AddConst(math.Inf(-1), dst)
				}
			})
			continue
		}
		a, misses := b.approximate(near, rough)
		mean, variance := stat.PopMeanVariance(misses, nil)
		parts, offset, squaredMiss = append(parts, a.add), offset+mean, squaredMiss+variance
		own += a.surrogate.Cost + likelihood.Cost(a.density)
		exact += a.surrogate.ExactCost + likelihood.Cost(b.density)
	}
	if !numeric.Finite(offset) {
		offset = 0
	}
	return sampler.Approximation{Error: math.Sqrt(squaredMiss), Cost: own / exact, Likelihood: func(dst []float64, grad, x *mat.Dense) {
		for i := range linalg.Rows(x) {
			dst[i] = offset
			clear(linalg.Row(grad, i))
		}
		for _, add := range parts {
			add(dst, grad, x)
		}
	}}
}

// probes are points at which a term is known exactly.
type probes struct {
	x                *mat.Dense
	means, variances *mat.Dense // the variances are nil if the term has none
	like             []float64
}

// probe evaluates the term at up to n of the points.
func (b *boundTerm) probe(near *mat.Dense, n int) probes {
	p := probes{x: numeric.Thin(near, n)}
	n, k := linalg.Rows(p.x), b.forward.Traits().Outputs
	if p.means, p.like = mat.NewDense(n, k, nil), make([]float64, n); b.forward.Traits().Uncertain {
		p.variances = mat.NewDense(n, k, nil)
	}
	parallel.Batches(n, batchUnit, 4*batchUnit, func(from, to int) {
		_ = b.each(linalg.RowRange(p.x, from, to), forward.Request{Variance: true}, func(w *workspace, i, _ int) { // only a simulator can fail
			p.means.SetRow(from+i, w.Mean)
			copy(linalg.Row(p.variances, from+i), w.Variance)
			p.like[from+i] = b.density.LogDensity(&w.Point, 1)
		})
	})
	return p
}

// atProbes calls visit with a density's value, and perhaps its gradients, at each probe, given these variances there.
func (b *boundTerm) atProbes(density likelihood.Density, p probes, variances *mat.Dense, gradient bool, visit func(value float64, at *likelihood.Point)) {
	w := new(workspace)
	for i := range p.like {
		w.Release(0)
		b.loadPoint(w, p.x.RawRowView(i), p.means.RawRowView(i), linalg.Row(variances, i), gradient)
		visit(density.LogDensity(&w.Point, 1), &w.Point)
	}
}

// approximate returns the term's approximation near the points, and by how much the exact ln L exceeds it
// at some of them. The variances are frozen at their average, unless the likelihood is sensitive to how they vary.
func (b *boundTerm) approximate(near *mat.Dense, rough bool) (a *approximateTerm, misses []float64) {
	count := firstProbes
	if rough {
		count = roughProbes
	}
	p := b.probe(near, count)
	tolerance := func(least float64) float64 {
		if spread := stat.StdDev(numeric.KeepFinite(slices.Clone(p.like)), nil); rough && spread > least/roughShare {
			return roughShare * spread
		}
		return least
	}
	valuesOf := func(density likelihood.Density, variances *mat.Dense) (values []float64) {
		b.atProbes(density, p, variances, false, func(value float64, _ *likelihood.Point) { values = append(values, value) })
		return values
	}
	within := func(values, wanted []float64, least float64) bool {
		return !(stat.StdDev(floats.SubTo(values, values, wanted), nil) > tolerance(least))
	}
	density := b.density
	for _, coarse := range b.coarse {
		if within(valuesOf(coarse(), p.variances), p.like, gridTolerance) {
			density = coarse()
			break
		}
	}
	a = &approximateTerm{boundTerm: b, density: density.Frozen(nil)}
	free, squaredSlopes := []float64{}, make([]float64, b.forward.Traits().Outputs)
	b.atProbes(a.density, p, p.variances, true, func(value float64, at *likelihood.Point) {
		for c, slope := range at.DMean {
			if numeric.Finite(slope) {
				squaredSlopes[c] += slope * slope / float64(len(p.like))
			}
		}
		free = append(free, value)
	})
	allowed := tolerance(meanTolerance)
	a.surrogate = emulator.NewSurrogate(b.view, b.allArguments(near), squaredSlopes, allowed*allowed)
	if p.variances != nil {
		frozen := density.Frozen(linalg.ColumnMeans(p.variances))
		modelled := linalg.Rows(near) >= a.surrogate.VarianceProbes() && !within(valuesOf(frozen, nil), free, varianceTolerance)
		if modelled {
			p = b.probe(near, linalg.Rows(near))
		}
		if !modelled || !a.surrogate.FitVariances(b.allArguments(p.x), p.variances) {
			a.density = frozen
		}
	}
	if len(b.nuisances) == 0 {
		a.panels = likelihood.ForPanels(a.density)
	}
	misses = make([]float64, len(p.like))
	a.add(misses, nil, p.x)
	return a, numeric.KeepFinite(floats.SubTo(misses, p.like, misses))
}
