package calibrate

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

// Thirty measurements of one mean, with errors of 0.05 and a shared one of 10%. Taken
// as given, that error gives 0.8. The right covariance has the best fit in place of the values.
func TestProportionalErrorsScaleWithThePrediction(t *testing.T) {
	const n, full = 30, "systematics: {lumi: {correlation: full, across: all}}"
	random, y := rng.New(1, "noise"), make([]float64, n)
	for i := range y {
		y[i] = 1 + 0.05*random.NormFloat64()
	}
	tenth, varying := floats.ScaleTo(make([]float64, n), 0.1, y), make([]float64, n)
	whole, lengths := mat.NewDense(n, n, nil), mat.NewDense(n, n, nil)
	whole.Outer(1, mat.NewVecDense(n, tenth), mat.NewVecDense(n, tenth))
	whole.Add(whole, mat.NewDiagDense(n, repeat(0.0025, n)))
	x, percent := floats.Span(make([]float64, n), 0, 1), floats.Span(make([]float64, n), 0.05, 0.15)
	floats.MulTo(varying, percent, y)
	lengths.Apply(func(i, j int, _ float64) float64 { return 0.01 * math.Exp(-math.Pow(math.Abs(x[i]-x[j])/0.5, 1.9)) }, lengths)
	flat := mat.NewDense(n, n, repeat(0.01, n*n))
	var sloped, asGiven mat.Dense
	sloped.Outer(1, mat.NewVecDense(n, percent), mat.NewVecDense(n, percent))
	asGiven.Outer(1, mat.NewVecDense(n, tenth), mat.NewVecDense(n, tenth))
	for name, c := range map[string]struct {
		m        Measurements
		settings string
		shared   *mat.Dense
		scales   bool
	}{
		"in proportion": {Measurements{Systematics: []Source{{"lumi", tenth}}}, full, flat, true},
		"in percent":    {Measurements{Systematics: []Source{{"lumi", varying}}, Percent: []string{"lumi"}}, full, &sloped, true},
		"declared":      {Measurements{Systematics: []Source{{"lumi", varying}}}, full + ", proportional: all", &sloped, true},
		"with a length": {Measurements{Systematics: []Source{{"lumi", tenth}}}, "systematics: {lumi: {length: 0.5}}", lengths, true},
		"in a matrix":   {Measurements{Covariance: whole}, "", flat, true},
		"absolute":      {Measurements{Systematics: []Source{{"lumi", repeat(0.1, n)}}}, full, flat, false},
		"as given":      {Measurements{Systematics: []Source{{"lumi", tenth}}}, full + ", proportional: none", &asGiven, false},
	} {
		c.m.Observables, c.m.Values, c.m.Sigma, c.m.X = numbered("y", n), y, repeat(0.05, n), x
		data := expect.Must(NewData(c.m, decoded[ErrorModel]("{"+c.settings+"}")))
		post := posteriorOf([]Parameter{Uniform("m", 0, 3)}, expect.Must(Direct(Function([]string{"m"}, func(y, m []float64) { copy(y, repeat(m[0], n)) }), data)))
		// Generalised least squares, iterated to its fixed point.
		best, shared := stat.Mean(y, nil), mat.DenseCopyOf(c.shared)
		for i := 0; c.scales && i < 10; i++ {
			var total mat.Dense
			var weights mat.VecDense
			shared.Scale(best*best, c.shared)
			total.Add(shared, mat.NewDiagDense(n, repeat(0.0025, n)))
			best = expect.Must(stat.Mean, weights.SolveVec(&total, mat.NewVecDense(n, repeat(1, n))))(y, weights.RawVector().Data)
		}
		for _, m := range []float64{0.8, 1, 1.2} {
			want := denseLogDensity(y, repeat(m, n), shared, mat.NewDiagDense(n, repeat(0.0025, n)))
			expect.Near(t, name, logLikelihoods(post, mat.NewDense(1, 1, []float64{m / 3}))[0], want, 0.01)
		}
	}
}
