package fit

import (
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

// emulatedLine is [line] under an emulator.
func emulatedLine(t *testing.T, b calibrate.Parameter, constraints ...string) *calibrate.Posterior {
	const n = 40
	a, random, names := calibrate.Uniform("a", -5, 5), rng.New(1, "design"), []string{"0", "1", "2"}
	runs := emulator.Runs{Space: design.Space{a.Axis(), b.Axis()}, Observables: names, X: mat.NewDense(n, 2, nil), Y: mat.NewDense(n, 3, nil)}
	for i := range n {
		p, q := a.Axis().FromUnit(random.Float64()), b.Axis().FromUnit(random.Float64())
		runs.X.SetRow(i, []float64{p, q})
		runs.Y.SetRow(i, []float64{p, p + q, p + 2*q})
	}
	model := expect.Must(emulator.Fit(t.Context(), runs, emulator.Options{}, nil, nil))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: names, Values: []float64{1, 3, 5}, Sigma: []float64{0.1, 0.1, 0.1}}, calibrate.ErrorModel{}))
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{a, b}, calibrate.Joint{Constraints: constraints}))
	return expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Emulated(model, data))))
}

func TestLockStepAgreesWithSeparateFits(t *testing.T) {
	for name, p := range map[string]*calibrate.Posterior{
		"inside":       emulatedLine(t, calibrate.Uniform("b", 0, 5)),
		"on a bound":   emulatedLine(t, calibrate.Uniform("b", 0, 1.95)),
		"a constraint": emulatedLine(t, calibrate.Uniform("b", 0, 5), "a + b < 3.02"),
	} {
		const tolerance = 2e-4 // of the range, and a fiftieth of an sd
		search := sampler.Search{Prior: true}
		best, want := expect.Must(newOptimiser(p).best(t.Context(), p, search)), expect.Must(sampler.Maximise(t.Context(), p, search))
		expect.Near(t, name+": ln L", best.LogLikelihood, want.LogLikelihood, 1e-4)
		if best.OnBound[1] != want.OnBound[1] {
			t.Errorf("%s: on a bound is %v", name, best.OnBound)
		}
		var ends [2][8]float64
		for way, o := range []optimiser{{}, newOptimiser(p).near(best.X)} {
			err := o.each(t.Context(), 4, func(k int, o optimiser) (err error) {
				ends[way][k], err = newProfile(o, p, best, k/2).crossing(t.Context(), k%2, z90)
				return err
			})
			for j, i := range expect.Must(o.bootstrap(t.Context(), p, best.X, 3, 0.9, 1, func() {})) {
				ends[way][4+2*j], ends[way][5+2*j] = i.Low, i.High
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		for k := range ends[0] {
			expect.Near(t, name+": an interval's end", ends[1][k], ends[0][k], tolerance)
		}
	}
}
