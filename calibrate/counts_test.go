package calibrate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
)

// No count is seen where λ = 15u − 3 is expected, so λ is exponential and Z = 1/15.
func TestNegativeExpectedCountsAreImpossible(t *testing.T) {
	p := newProblem(1, 1, 1, 0, 1)
	p.weights.Set(0, 0, 15)
	p.bend, p.spread, p.basis.Residual[0], p.basis.Centre[0] = 0, 1e-8, 0, -3
	p.basis.Vectors.Set(0, 0, 1)
	p.measured, p.model = Measurements{Observables: []string{"y0"}, Values: []float64{0}}, ErrorModel{Likelihood: "poisson"}
	for _, p.basis.Low[0] = range []float64{-3, 0.1} { // whether or not a run has shown it
		r, s := calibrated(t, p.posterior(), 2000)
		expect.Near(t, "mean of λ", 15*s[0].Mean-3, 1, 0.08)
		expect.Near(t, "ln Z", r.Evidence.Value, -math.Log(15), 0.08)
	}

	p.spread = 0.1
	x := mat.NewDense(3, 1, []float64{0.02, 0.12, 0.19})
	_, gradient := p.posterior().Gradients()
	checkGradient(t, gradient, x)
	expect.Near(t, "an undershoot within the emulator's error", logLikelihoods(p.posterior(), x)[2], 0, 0.3)
}
