package calibrate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
)

// measuredOnce returns the posterior of a parameter a with these settings, given one measurement of it.
func measuredOnce(settings string, value, sigma float64) *Posterior {
	data := expect.Must(NewData(Measurements{Observables: []string{"y"}, Values: []float64{value}, Sigma: []float64{sigma}}, ErrorModel{}))
	return posteriorOf(decoded[[]Parameter]("[{name: a, "+settings+"}]"), expect.Must(Direct(Function([]string{"a"}, func(y, a []float64) { y[0] = a[0] }), data)))
}

func TestPriorsCutFarInATail(t *testing.T) {
	// The mean of a normal beyond z is φ(z)/Q(z), by its continued fraction.
	beyond := func(z float64) float64 { return z + 1/(z+2/(z+3/(z+4/(z+5/z)))) }
	for settings, want := range map[string]float64{
		"range: [6, 12], prior: {normal: {mean: 0, sd: 1}}":        beyond(6),
		"range: [-51, -50], prior: {normal: {mean: 0, sd: 1}}":     -beyond(50),
		"range: [0, 1], prior: {normal: {mean: 0, sd: 1e12}}":      0.5,
		"range: [900, 950], prior: {gamma: {shape: 1, rate: 1}}":   901,
		"range: [0, 1e-6], prior: {gamma: {shape: 3, rate: 1}}   ": 0.75e-6,
	} {
		p := expect.Must(NewPrior(decoded[[]Parameter]("[{name: a, "+settings+"}]"), Joint{}))
		mass, mean := integrate(p, 20_000)
		sampled, sd := stat.MeanStdDev(mat.Col(nil, 0, p.Sample(4000, 1)), nil)
		expect.Near(t, settings+": mass", mass, 1, 1e-4)
		expect.Near(t, settings+": mean", mean/mass, want, 1e-3*sd)
		expect.Near(t, settings+": mean of draws", sampled, want, 4*sd/math.Sqrt(4000))
	}
}

// Under data that say nothing, the posterior is the prior and the evidence is the likelihood.
func TestPriorsWithTinyShapes(t *testing.T) {
	for settings, want := range map[string]float64{
		"range: [0, 1], prior: {beta: {a: 0.02, b: 0.02}}":          0.5,
		"range: [2, 3], prior: {beta: {a: 0.001, b: 0.003}}":        2.25,
		"range: [-1, 0], prior: {beta: {a: 0.3, b: 0.1}}":           -0.25,
		"range: [0, 30], prior: {gamma: {shape: 0.002, rate: 1}}  ": 0.002,
	} {
		r, s := calibrated(t, measuredOnce(settings, 0, 1e4), 2000)
		if !r.Converged {
			t.Errorf("%s: %s", settings, r.Stop)
		}
		expect.Near(t, settings+": mean", s[0].Mean, want, 0.1*s[0].SD+0.002)
		expect.Near(t, settings+": ln Z", r.Evidence.Value, -math.Log(1e4*math.Sqrt(2*math.Pi)), 0.1)
	}
}

func TestHugeRanges(t *testing.T) {
	conjugate := [3]float64{3 * 100 / 101.0, math.Sqrt(100 / 101.0), -9/202.0 - math.Log(2*math.Pi*101)/2}
	for settings, want := range map[string][3]float64{ // the mean, the sd and ln Z
		"range: [-1e20, 1e20], prior: {normal: {mean: 0, sd: 10}}": conjugate,
		"range: [-1e30, 1e12], prior: {normal: {mean: 0, sd: 10}}": conjugate,
		"range: [-1e20, 1e20]": {3, 1, -math.Log(2e20)},
		"range: [-3e20, 1e20]": {3, 1, -math.Log(4e20)},
		"range: [-1e20, 100]":  {3, 1, -math.Log(1e20)},
		"range: [-100, 1e20]":  {3, 1, -math.Log(1e20)},
	} {
		r, s := calibrated(t, measuredOnce(settings, 3, 1), 1000)
		if !r.Converged {
			t.Errorf("%s: %s", settings, r.Stop)
			continue
		}
		expect.Near(t, settings+": mean", s[0].Mean, want[0], 0.12)
		expect.Near(t, settings+": sd", s[0].SD, want[1], 0.1)
		expect.Near(t, settings+": ln Z", r.Evidence.Value, want[2], 0.1)
	}
}
