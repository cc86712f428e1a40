package likelihood

import (
	"math"
	"testing"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

func TestPanelsMatchSinglePoints(t *testing.T) {
	// There may be fewer observables than components, and components without a variance.
	for seed, size := range []struct{ observables, components, uncertain int }{{30, 7, 7}, {3, 7, 7}, {30, 19, 17}, {5, 1, 1}, {9, 4, 0}} {
		random, k := rng.New(uint64(seed), "panel"), size.components
		normals := func(n int) []float64 { return lists.Generate(n, func(int) float64 { return random.NormFloat64() }) }
		vectors := lists.Generate(k, func(int) []float64 { return normals(size.observables) })
		density := project(vectors, normals(size.observables), size.uncertain, -3)
		panel := Panel{Mean: normals(k * lanes), DMean: normals(k * lanes), DVariance: make([]float64, k*lanes)}
		if size.uncertain > 0 {
			panel.Variance = lists.Map(normals(k*lanes), func(v float64) float64 { return math.Exp(3 * v) })
		}
		ForPanels(density).Evaluate(&panel)
		for l := range lanes {
			lane := func(of []float64) []float64 {
				return lists.Pick(of, lists.Generate(k, func(c int) int { return c*lanes + l }))
			}
			p := Point{Mean: lane(panel.Mean), Variance: lane(panel.Variance), DMean: make([]float64, k), DVariance: make([]float64, k)}
			expect.Near(t, "log density", panel.LogDensity[l], density.LogDensity(&p, 1), 1e-8)
			for c := range k {
				expect.Near(t, "along the mean", lane(panel.DMean)[c], p.DMean[c], 1e-7)
				expect.Near(t, "along the variance", lane(panel.DVariance)[c], p.DVariance[c], 1e-7)
			}
		}
	}
}
