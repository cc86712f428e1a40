package sensitivity

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

func box(low, high float64, constraints ...string) *calibrate.Prior {
	parameters := []calibrate.Parameter{calibrate.Uniform("a", low, high), calibrate.Uniform("b", low, high), calibrate.Uniform("c", low, high)}
	return expect.Must(calibrate.NewPrior(parameters, calibrate.Joint{Constraints: constraints}))
}

func function(f func(a, b, c float64) float64) Model {
	return Model{Observables: []string{"y"}, Predict: func(x *mat.Dense) (*mat.Dense, error) {
		y := mat.NewDense(x.RawMatrix().Rows, 1, nil)
		y.Apply(func(i, _ int, _ float64) float64 { return f(x.At(i, 0), x.At(i, 1), x.At(i, 2)) }, y)
		return y, nil
	}}
}

func ExampleSobol() {
	model := function(func(a, b, _ float64) float64 { return a + 2*b })
	for _, index := range expect.Must(Sobol(context.Background(), box(0, 1), model, 8192, 1)) {
		fmt.Printf("%s %.2f\n", index.Parameter, index.Total)
	}
	// Output:
	// a 0.20
	// b 0.80
	// c 0.00
}

// The closed form is that of Ishigami and Homma's function with a = 7 and b = 0.1.
func TestIshigamiLiesWithinItsErrors(t *testing.T) {
	model := function(func(a, b, c float64) float64 {
		return 1e6 + math.Sin(a)*(1+0.1*math.Pow(c, 4)) + 7*math.Pow(math.Sin(b), 2)
	})
	v1, v2, v13 := math.Pow(1+0.1*math.Pow(math.Pi, 4)/5, 2)/2, 49.0/8, 0.01*math.Pow(math.Pi, 8)*8/225
	v := v1 + v2 + v13
	first, total, squares := []float64{v1 / v, v2 / v, 0}, []float64{(v1 + v13) / v, v2 / v, v13 / v}, 0.0
	const seeds = 20
	for seed := range uint64(seeds) {
		for j, i := range expect.Must(Sobol(t.Context(), box(-math.Pi, math.Pi), model, 8192, seed)) {
			expect.Near(t, "first of "+i.Parameter, i.First, first[j], 0.025)
			expect.Near(t, "total of "+i.Parameter, i.Total, total[j], 0.025)
			a, b := (i.First-first[j])/i.FirstError, (i.Total-total[j])/i.TotalError
			squares += a*a + b*b
		}
	}
	expect.Near(t, "the rms error in stated errors", math.Sqrt(squares/(6*seeds)), 1.05, 0.3)
}

func TestSobolOnAwkwardModels(t *testing.T) {
	constant := expect.Must(Sobol(t.Context(), box(0, 1), function(func(_, _, _ float64) float64 { return 0.1 }), 256, 1))
	if constant[0] != (Index{Observable: "y", Parameter: "a"}) {
		t.Errorf("a constant has %+v", constant[0])
	}
	failing := function(func(a, b, c float64) float64 { return a + 2*b + 0*math.Sqrt(c-0.2) })
	expect.Near(t, "total with failures", expect.Must(Sobol(t.Context(), box(0, 1), failing, 8192, 1))[1].Total, 0.8, 0.03)
	if _, err := Sobol(t.Context(), box(0, 1), function(func(_, _, _ float64) float64 { return math.NaN() }), 256, 1); err == nil {
		t.Error("a model that always fails must be an error")
	}
	// Under a < b the marginal variance of a is 1/18, and c keeps 1/12.
	tied := expect.Must(Sobol(t.Context(), box(0, 1, "a < b"), function(func(a, _, c float64) float64 { return a + c }), 32768, 1))
	expect.Near(t, "total under a constraint", tied[0].Total, 0.4, 0.02)
}

func TestResponsesAreTheSlopes(t *testing.T) {
	draws := box(1.9, 2.1).Sample(4000, 1)
	r := expect.Must(Responses(box(0, 5), function(func(a, b, _ float64) float64 { return a * a * b }), []float64{0.5}, draws))
	expect.Near(t, "slope", r[0].Slope, 8, 0.05)
	expect.Near(t, "elasticity", r[0].Elasticity, 2, 1e-6)
	expect.Near(t, "shift", r[1].Shift, 4*0.2/math.Sqrt(12)/0.5, 0.02)
}

func TestInformationIsTheDivergenceOfNormals(t *testing.T) {
	parameters := []calibrate.Parameter{calibrate.Uniform("narrow", 0, 1), calibrate.Uniform("unchanged", 0, 1), calibrate.Uniform("normal", -8, 8)}
	parameters[2].Prior = &calibrate.Distribution{Normal: &calibrate.Normal{SD: 1}}
	random, draws := rng.New(1, "draws"), mat.NewDense(4000, 3, nil)
	for i := range 4000 {
		draws.SetRow(i, []float64{0.5 + 1e-5*random.NormFloat64(), random.Float64(), 0.5 + 0.25*random.NormFloat64()})
	}
	want := []float64{-math.Log2(1e-5 * math.Sqrt(2*math.Pi*math.E)), 0, 2 + (0.0625+0.25-1)/2/math.Ln2}
	for j, bits := range information(expect.Must(calibrate.NewPrior(parameters, calibrate.Joint{})))(draws) {
		expect.Near(t, parameters[j].Name, bits, want[j], 0.1)
	}
}

func TestRepeatedDrawsAddNoInformation(t *testing.T) {
	const trials, distinct, repeats = 200, 400, 4
	random, mean := rng.New(1, "draws"), 0.0
	for range trials {
		var x []float64
		for range distinct {
			x = append(x, slices.Repeat([]float64{0.5 + 0.1*random.NormFloat64()}, repeats)...)
		}
		mean += jackknifed(x, floats.Span(make([]float64, priorKnots+1), 0, 1)) / trials
	}
	expect.Near(t, "nats", mean, -math.Log(0.1*math.Sqrt(2*math.Pi*math.E)), 0.025)
}

// Four groups measure x with errors of 1 and a shared error of 1, and the last is far off.
func TestLeaveOutNamesTheGroupInTension(t *testing.T) {
	prior := expect.Must(calibrate.NewPrior([]calibrate.Parameter{calibrate.Uniform("x", -20, 20)}, calibrate.Joint{}))
	names, ones := []string{"p", "q", "r", "far"}, []float64{1, 1, 1, 1}
	data := expect.Must(calibrate.NewData(
		calibrate.Measurements{Observables: names, Groups: names, Values: []float64{0, 0, 0, 5}, Sigma: ones, Systematics: []calibrate.Source{{Name: "s", Errors: ones}}},
		calibrate.ErrorModel{Systematics: map[string]calibrate.Correlation{"s": {Correlation: "full", Across: calibrate.Patterns{"all"}}}}))
	model := calibrate.Function([]string{"x"}, func(y, x []float64) { y[0], y[1], y[2], y[3] = x[0], x[0], x[0], x[0] })
	p, o := expect.Must(calibrate.NewPosterior(prior, expect.Must(calibrate.Direct(model, data)))), sampler.Options{ESS: 4000}
	groups := expect.Must(leaveOut(t.Context(), p, []string{""}, expect.Must(p.Calibrate(t.Context(), o, 1, sampler.Hooks{})).Draws, information(p.Prior), Options{Sampler: o, Seed: 1}))
	expect.Near(t, "χ² of the last", groups[3].Tension.Chi2, 25/(1+1.0/3), 1.5)
	expect.Near(t, "bits lost", groups[0].Lost[0], math.Log2((1+1.0/3)/(1+1.0/4))/2, 0.07)
	if f := findings(groups); len(f) != 1 || !strings.Contains(f[0].Message, "predict far (p") || strings.Contains(f[0].Message, ",") {
		t.Errorf("the findings are %v", f)
	}
}

func TestModelOverThePriorsParameters(t *testing.T) {
	own := []calibrate.Parameter{calibrate.Uniform("last", 0, 1), {Name: "constant", Fixed: new(9.0)}, {Name: "held", Range: []float64{0, 9}, Fixed: new(7.0)}, calibrate.Uniform("a", 0, 1)}
	m := function(func(a, b, c float64) float64 { return 100*a + 10*b + c }).Over(box(0, 9), own, map[string]string{"last": "c"}, "pb/")
	if y := expect.Must(m.Predict(mat.NewDense(1, 3, []float64{1, 2, 3}))).At(0, 0); y != 371 || m.Observables[0] != "pb/y" {
		t.Errorf("%v is %g, want pb/y = 371", m.Observables, y)
	}
}
