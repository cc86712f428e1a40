package sensitivity

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
)

// Two groups measure x², and a third the sign of x, weakly beside them. Without
// the third the weights are even, but there is a second mode, and a bit is lost.
func TestReweightingGivesWayToANewMode(t *testing.T) {
	const n = 40
	x, names := calibrate.Uniform("x", -2, 2), []string{"square", "again", "sign"}
	runs := emulator.Runs{Space: design.Space{x.Axis()}, Observables: names, X: mat.NewDense(n, 1, nil), Y: mat.NewDense(n, 3, nil)}
	for i := range n {
		v := x.Axis().FromUnit(float64(i) / (n - 1))
		runs.X.Set(i, 0, v)
		runs.Y.SetRow(i, []float64{v * v, -v * v, v})
	}
	model := expect.Must(emulator.Fit(t.Context(), runs, emulator.Options{}, nil, nil))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: names, Groups: names, Values: []float64{1, -1, 1}, Sigma: []float64{0.1, 0.2, 0.3}}, calibrate.ErrorModel{}))
	p := expect.Must(calibrate.NewPosterior(expect.Must(calibrate.NewPrior([]calibrate.Parameter{x}, calibrate.Joint{})), expect.Must(calibrate.Emulated(model, data))))
	draws := expect.Must(p.Calibrate(t.Context(), sampler.Options{}, 1, sampler.Hooks{})).Draws
	// Each measurement's precision in x is (slope/σ)².
	square, again, sign := 400.0, 100.0, 1/0.09
	lost := func(precision float64) float64 { return -math.Log2(1-precision/(square+again+sign)) / 2 }
	want := map[string]float64{"square": lost(square), "again": lost(again), "sign": 1 + lost(sign)}
	for _, g := range expect.Must(Constrain(t.Context(), p, []string{""}, draws, Options{Reweight: true, Seed: 1})).Groups {
		expect.Near(t, "bits lost without "+g.Name, g.Lost[0], want[g.Name], 0.08)
	}
}
