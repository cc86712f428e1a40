package calibrate

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
)

// logarithmic is m equal measurements of y = exp(6u − 3), emulated exactly in the logarithm.
func logarithmic(m int, value, sigma float64) *problem {
	p := newProblem(1, 1, 1, 0, m)
	p.weights.Set(0, 0, 6)
	p.bend, p.spread = 0, 0
	p.basis.Transforms = slices.Repeat([]emulator.Transform{emulator.Log}, m)
	p.basis.Centre, p.basis.Residual, p.basis.Vectors = repeat(-3, m), repeat(0, m), mat.NewDense(1, m, repeat(1, m))
	p.basis.Low, p.basis.High = repeat(0.05, m), repeat(20, m)
	p.measured.Values, p.measured.Sigma = repeat(value, m), repeat(sigma, m)
	return p
}

// The reference integrates the emulator's log-normal error out by quadrature.
// The tangent alone misses it by up to 0.8 at two standard deviations.
func TestLikelihoodFollowsALogarithm(t *testing.T) {
	const value = 3.0
	for _, c := range []struct{ data, emulator, tolerance float64 }{{0.19, 1e-6, 1e-6}, {0.15, 0.1, 0.15}, {0.002, 0.2, 1e-3}} {
		p := logarithmic(1, value, c.data*value)
		p.basis.Residual[0] = c.emulator * c.emulator
		total := math.Hypot(c.data, c.emulator)
		for _, pull := range []float64{-2, 0, 2} {
			logMean := math.Log(value) + pull*total
			// The integrand is a narrow peak between the prediction and the measurement.
			middle, width := logMean-pull*c.emulator*c.emulator/total, 10*c.data*c.emulator/total
			want := quad.Fixed(func(z float64) float64 {
				return distuv.Normal{Mu: logMean, Sigma: c.emulator}.Prob(z) * distuv.Normal{Mu: math.Exp(z), Sigma: c.data * value}.Prob(value)
			}, middle-width, middle+width, 200, nil, 0)
			got := logLikelihoods(p.posterior(), mat.NewDense(1, 1, []float64{(logMean + 3) / 6}))[0]
			expect.Near(t, "log likelihood", got, math.Log(want), c.tolerance)
		}
	}
}

func TestGradientsFollowTransforms(t *testing.T) {
	p := newProblem(3, 4, 3, 2, 20)
	p.model = ErrorModel{Normalisation: overlapping}
	for j := range 12 {
		g := []emulator.Transform{emulator.Log, {Power: 0.5}}[j%2]
		p.basis.Transforms[j], p.basis.Centre[j] = g, g.Apply(p.measured.Values[j])
		p.basis.Low[j], p.basis.High[j] = 1, 100
	}
	post := p.posterior()
	_, exact := post.Gradients()
	checkGradient(t, exact, uniforms(4, 3, len(post.free)))
}

// A measurement of 2 ± 1 allows any prediction near zero, at a pull of 2.
func TestPredictionsFarBelowTheTangent(t *testing.T) {
	for _, emulatorError := range []float64{1e-6, 0.1} {
		p := logarithmic(1, 2, 1)
		p.weights.Set(0, 0, 60)
		p.basis.Centre[0], p.basis.Low[0], p.basis.Residual[0] = -57, 1e-25, emulatorError*emulatorError
		post, x := p.posterior(), mat.NewDense(2, 1, []float64{0.1, 0.94})
		expect.Near(t, "log likelihood", logLikelihoods(post, x)[0], distuv.UnitNormal.LogProb(2), 0.06)
		_, gradient := post.Gradients()
		checkGradient(t, gradient, x)
		r, _ := calibrated(t, post, 400)
		if fit := expect.Must(post.Assess(r, 1)).Fits[0]; fit.Observables[0].Pull < 0 || fit.Observables[0].Pull > 2 {
			t.Errorf("the pull is %g", fit.Observables[0].Pull)
		}
	}
}
