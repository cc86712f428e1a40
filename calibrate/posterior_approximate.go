package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/forward"
	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// Approximate returns the likelihood with each emulator's rough mean, and a cheap
// form of its variances that is best near the points. It is nil where that saves nothing, as without an emulator.
func (p *Posterior) Approximate(near *mat.Dense) sampler.Gradient {
	if !slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return b.forward.Traits().Sketches }) || p.Costly() {
		return nil
	}
	return likelihoodGradient(lists.Map(p.terms, func(b *boundTerm) evaluation { return b.approximation(near) }))
}

// Costly implements [sampler.Costly].
func (p *Posterior) Costly() bool {
	return slices.ContainsFunc(p.terms, func(b *boundTerm) bool { return likelihood.Costly(b.density) })
}

const (
	// varianceProbes is the least number of points over which variances are averaged.
	varianceProbes = 64
	// maxFrozenMiss is the sd of the log likelihood's error under those averages
	// beyond which it pays to model the variances, on probesPerTerm points a term.
	maxFrozenMiss = 0.4
	probesPerTerm = 5
)

// approximation freezes the variances at their average. If the likelihood is
// sensitive to how they vary, it uses a smooth fit to them instead.
func (b *boundTerm) approximation(near *mat.Dense) evaluation {
	cheap := forward.Request{Sketch: true, Gradient: true}
	if !b.forward.Traits().Uncertain {
		return evaluation{b, b.density, cheap}
	}
	wanted := probesPerTerm * (1 + 2*len(b.arguments))
	probes := numeric.Thin(near, max(wanted, varianceProbes))
	variances := b.variancesAt(probes)
	frozen, free := evaluation{b, b.density.Frozen(linalg.ColumnMeans(variances)), cheap}, b.density.Frozen(nil)
	misses := make([]float64, linalg.Rows(probes))
	_ = b.each(probes, forward.Request{Sketch: true}, func(w *workspace, i, _ int) { // only a simulator can fail
		misses[i] = -frozen.density.LogDensity(&w.Point, 1)
		w.Variance = variances.RawRowView(i)
		misses[i] += free.LogDensity(&w.Point, 1)
	})
	if linalg.Rows(probes) < wanted || !(stat.StdDev(misses, nil) > maxFrozenMiss) {
		return frozen
	}
	term, smoothed := *b.Term, *b
	if term.forward = b.forward.Smoothed(b.allArguments(probes), variances); term.forward == nil {
		return frozen
	}
	smoothed.Term, cheap.Variance = &term, true
	return evaluation{&smoothed, free, cheap}
}
