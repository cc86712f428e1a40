package fit

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/internal/expect"
)

const z90 = 1.6448536269514722

// line is y = a + b x at x = 0, 1, 2 with errors of 0.1. Its best fit is a = 1 and
// b = 2, with the covariance 0.01 [[5/6, −1/2], [−1/2, 1/2]].
func line(b calibrate.Parameter, errors calibrate.ErrorModel, constraints ...string) *calibrate.Posterior {
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{calibrate.Uniform("a", -5, 5), b}, calibrate.Joint{Constraints: constraints}))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: []string{"0", "1", "2"}, Values: []float64{1, 3, 5}, Sigma: []float64{0.1, 0.1, 0.1}}, errors))
	model := calibrate.Function([]string{"a", "b"}, func(y, p []float64) { y[0], y[1], y[2] = p[0], p[0]+p[1], p[0]+2*p[1] })
	return expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Direct(model, data))))
}

func Example() {
	result := expect.Must(Run(context.Background(), line(calibrate.Uniform("b", 0, 5), calibrate.ErrorModel{}), Options{Level: 0.9}))
	b := result.Parameters[1]
	fmt.Printf("%.2f ± %.2f, [%.2f, %.2f]\n", b.Value, *b.SD, b.Profile.Low, b.Profile.High)
	// Output: 2.00 ± 0.07, [1.88, 2.12]
}

func TestALineAgreesWithLeastSquares(t *testing.T) {
	r := expect.Must(Run(t.Context(), line(calibrate.Uniform("b", 0, 5), calibrate.ErrorModel{}), Options{Level: 0.9, Bootstrap: 600, Coverage: 100}))
	expect.Near(t, "covariance", r.Covariance[0][1], -0.005, 1e-6)
	expect.Near(t, "ln L", r.LogLikelihood, -1.5*math.Log(2*math.Pi*0.01), 1e-6)
	for j, e := range r.Parameters {
		sd := 0.1 * math.Sqrt([]float64{5.0 / 6, 0.5}[j])
		for m, i := range e.Intervals() {
			name, tolerance := Methods[m]+" of "+e.Name, sd*[]float64{0.002, 0.002, 0.25}[m]
			expect.Near(t, name, i.Low, float64(j+1)-z90*sd, tolerance)
			expect.Near(t, name, i.High, float64(j+1)+z90*sd, tolerance)
			expect.Near(t, "coverage of "+name, *i.Coverage, 0.9, 0.09)
		}
	}
	if len(r.Findings) > 0 {
		t.Error(r.Findings)
	}
}

func TestPriorsScalesAndNuisances(t *testing.T) {
	b := calibrate.Parameter{Name: "b", Range: []float64{0.1, 10}, Scale: "log"}
	expect.Near(t, "sd on a log scale", *expect.Must(Run(t.Context(), line(b, calibrate.ErrorModel{}), Options{Level: 0.9})).Parameters[1].SD, math.Sqrt(0.005), 1e-4)

	b.Scale, b.Prior = "", &calibrate.Distribution{Normal: &calibrate.Normal{Mean: 3, SD: math.Sqrt(0.005)}}
	e := expect.Must(Run(t.Context(), line(b, calibrate.ErrorModel{}), Options{Level: 0.9})).Parameters[1]
	expect.Near(t, "the mode under an equally strong prior", e.Value, 2.5, 1e-4)
	expect.Near(t, "its sd", *e.SD, 0.05, 1e-4)

	// A 5% normalisation adds 0.1 to the slope's error, in the bootstrap as well.
	scaled := line(calibrate.Uniform("b", 0, 5), calibrate.ErrorModel{Normalisation: []calibrate.Normalisation{{Name: "n", SD: 0.05}}})
	for m, i := range expect.Must(Run(t.Context(), scaled, Options{Level: 0.9, Bootstrap: 400})).Parameters[1].Intervals() {
		expect.Near(t, Methods[m]+" with a normalisation", (i.High-i.Low)/2/z90, math.Sqrt(0.015), 0.015)
	}
}

func TestABoundaryIsReported(t *testing.T) {
	r := expect.Must(Run(t.Context(), line(calibrate.Uniform("b", 2.1, 5), calibrate.ErrorModel{}), Options{Level: 0.9, Bootstrap: 50}))
	b := r.Parameters[1]
	if !b.OnBound || b.Value != 2.1 || b.Wald != nil || b.Profile.Low != 2.1 || len(r.Findings) != 1 || r.Findings[0].Code != "boundary" {
		t.Errorf("%+v, %v", b, r.Findings)
	}
	expect.Near(t, "the upper limit", b.Profile.High, 2+math.Sqrt(0.01+z90*z90*0.005), 1e-3)

	cut := expect.Must(Run(t.Context(), line(calibrate.Uniform("b", 0, 5), calibrate.ErrorModel{}, "b < 2.05"), Options{Level: 0.9}))
	expect.Near(t, "a profile that meets a constraint", cut.Parameters[1].Profile.High, 2.05, 1e-3)
}

// With a count of 3 the profile solves 2(λ − 3 − 3 ln(λ/3)) = z², and Wald's interval covers too rarely.
func TestACountHasASkewedProfile(t *testing.T) {
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{calibrate.Uniform("rate", 0, 30)}, calibrate.Joint{}))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: []string{"n"}, Values: []float64{3}}, calibrate.ErrorModel{Likelihood: "poisson"}))
	p := expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Direct(calibrate.Function([]string{"rate"}, func(y, x []float64) { y[0] = x[0] }), data))))
	r := expect.Must(Run(t.Context(), p, Options{Level: 0.9, Coverage: 400}))
	e := r.Parameters[0]
	for _, end := range []float64{e.Profile.Low, e.Profile.High} {
		expect.Near(t, "the deviance at an end", 2*(end-3-3*math.Log(end/3)), z90*z90, 0.01)
	}
	expect.Near(t, "Wald's coverage, P(2 ≤ n ≤ 7)", *e.Wald.Coverage, 0.789, 0.07)
	if len(r.Findings) != 1 || r.Findings[0].Code != "coverage" {
		t.Error(r.Findings)
	}
}

func TestAFreeDirectionHasOnlyProfiles(t *testing.T) {
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{calibrate.Uniform("a", 0, 1), calibrate.Uniform("idle", 0, 1)}, calibrate.Joint{}))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: []string{"y"}, Values: []float64{0.5}, Sigma: []float64{0.1}}, calibrate.ErrorModel{}))
	p := expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Direct(calibrate.Function([]string{"a"}, func(y, x []float64) { y[0] = x[0] }), data))))
	r := expect.Must(Run(t.Context(), p, Options{Level: 0.9}))
	if r.Covariance != nil || *r.Parameters[1].Profile != (Interval{High: 1}) || r.Findings[0].Code != "singular" {
		t.Errorf("%+v", r)
	}
	expect.Near(t, "the other's profile", r.Parameters[0].Profile.High, 0.5+0.1*z90, 1e-3)
}

func TestANarrowBootstrapIsReported(t *testing.T) {
	profile := &Interval{Low: 0, High: 1}
	r := Result{Covariance: [][]float64{}, Parameters: []Estimate{
		{Name: "sound", Profile: profile, Bootstrap: &Interval{Low: 0.1, High: 0.8}},
		{Name: "shrunk", Profile: profile, Bootstrap: &Interval{Low: 0.4, High: 0.6}},
	}}
	if f := r.findings(); len(f) != 1 || !strings.HasSuffix(f[0].Message, "for shrunk.") {
		t.Errorf("got %v", f)
	}
}

func TestAHugeRangeChangesNoInterval(t *testing.T) {
	for _, b := range []calibrate.Parameter{calibrate.Uniform("b", -1e20, 3e20), calibrate.Uniform("b", -1e10, 1e10), calibrate.Uniform("b", 0, 1e20)} {
		e, sd := expect.Must(Run(t.Context(), line(b, calibrate.ErrorModel{}), Options{Level: 0.9})).Parameters[1], 0.1*math.Sqrt(0.5)
		expect.Near(t, fmt.Sprint("best fit in ", b.Range), e.Value, 2, 0.01*sd)
		expect.Near(t, fmt.Sprint("profile in ", b.Range), e.Profile.High, 2+z90*sd, 0.01*sd)
	}
}
