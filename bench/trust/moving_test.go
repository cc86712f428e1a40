package trust

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

// BenchmarkMoving scores the default emulator and the PCA on 300 held-out runs, over three designs.
// The error is the root mean square over the whole curve, in units of its sd between the runs.
func BenchmarkMoving(b *testing.B) {
	const designs = 3
	for _, p := range moving {
		simulate := func(seed uint64, n int) emulator.Runs {
			own := p
			own.runs = n
			points, outputs, _ := newTrial(&own, seed).simulate(len(p.x), own.expected, " runs")
			names := lists.Map(p.x, func(x float64) string { return curve.Name(p.groups[0], x) })
			return emulator.Runs{Space: p.parameters, Observables: names, X: p.parameters.FromUnit(points), Y: outputs}
		}
		for _, family := range []string{"pca-gp", ""} {
			b.Run(p.name+"/family="+family, func(b *testing.B) {
				test, misses, coverage := simulate(0, 300), 0.0, 0.0
				for seed := range uint64(designs) {
					model := expect.Must(emulator.Fit(b.Context(), simulate(seed+1, p.runs), emulator.Options{Family: family}, make([]bool, len(p.x)), nil))
					v := model.HeldOut(test)
					var miss, spread mat.Dense
					miss.Sub(v.Truth, v.Mean)
					centre := linalg.ColumnMeans(v.Truth)
					spread.Apply(func(_, j int, y float64) float64 { return y - centre[j] }, v.Truth)
					misses, coverage = misses+math.Pow(miss.Norm(2)/spread.Norm(2), 2)/designs, coverage+v.Coverage90/designs
				}
				b.ReportMetric(math.Sqrt(misses), "error")
				b.ReportMetric(coverage, "coverage")
			})
		}
	}
}
