package calibrate

import (
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/expect"
)

func quantilesOf(d law) *Quantiles {
	sorted := make([]float64, 100_000)
	for i := range sorted {
		sorted[i] = d.Quantile((float64(i) + 0.5) / float64(len(sorted)))
	}
	return NewQuantiles(sorted)
}

func TestQuantilesGiveAnyLevel(t *testing.T) {
	skewed := distuv.LogNormal{Sigma: 1}
	band := quantilesOf(skewed).Band()
	for _, level := range []float64{0.1, 0.6, 0.6827, 0.9, 0.95, WidestLevel} {
		low, high := band.Interval(level)
		expect.Near(t, "the probability inside", skewed.CDF(high)-skewed.CDF(low), level, 5e-4)
	}
}

func TestMixInvertsTheMixtureOfDistributionFunctions(t *testing.T) {
	a, b, weights := distuv.Normal{Sigma: 1}, distuv.Normal{Mu: 3, Sigma: 0.2}, []float64{0.7, 0.3}
	mixed := Mix(weights, []*Quantiles{quantilesOf(a), quantilesOf(b)})
	for _, p := range []float64{0.025, 0.05, 0.2, 0.5, 0.8, 0.95, 0.975} {
		x := mixed.At(p)
		expect.Near(t, "the probability below", weights[0]*a.CDF(x)+weights[1]*b.CDF(x), p, 2e-3)
	}
	constant := Mix(weights, []*Quantiles{NewQuantiles([]float64{1}), NewQuantiles([]float64{2})})
	expect.Near(t, "the median of two constants", constant.At(0.5), 1, 1e-12)
	expect.Near(t, "their 90% quantile", constant.At(0.9), 2, 1e-12)
}
