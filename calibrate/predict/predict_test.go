package predict_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/predict"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

func normals(n, d int, seed uint64) *mat.Dense {
	random, m := rng.New(seed, "test"), mat.NewDense(n, d, nil)
	m.Apply(func(int, int, float64) float64 { return random.NormFloat64() }, m)
	return m
}

// plan measures the columns of truth, given draws of the parameters.
func plan(theta, truth *mat.Dense, sigma ...float64) predict.Plan {
	d := theta.RawMatrix().Cols
	p := predict.Plan{Names: lists.Map(lists.Indices(d), func(j int) string { return fmt.Sprint(j) }), Quantities: theta, Parameters: d, True: truth}
	for j := range truth.RawMatrix().Cols {
		p.Sigma, p.Options = append(p.Sigma, sigma[j%len(sigma)]), append(p.Options, predict.Option{Name: fmt.Sprint(j), Rows: []int{j}})
	}
	return p
}

func forecast(t *testing.T, p predict.Plan) []predict.Forecast {
	t.Helper()
	f, err := p.Forecast(t.Context(), 1)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func within(t *testing.T, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %.4g, want %.4g", what, got, want)
	}
}

// With θ ~ N(0, I) and y = Aᵀθ + σε, the covariance after y is (I + A Aᵀ/σ²)⁻¹.
func TestForecastOfALinearModel(t *testing.T) {
	for seed, c := range []struct {
		d, rows, draws, copies int
		sigma                  float64
	}{{1, 1, 4000, 1, 1}, {3, 2, 4000, 1, 0.5}, {3, 2, 4000, 1, 1e-6}, {3, 5, 4000, 1, 1e-6}, {6, 6, 2000, 4, 1e-3}, {8, 60, 4000, 1, 5}, {2, 1, 4000, 1, 100}, {2, 700, 2000, 1, 10}} {
		a, distinct := normals(c.d, c.rows, uint64(seed)), normals(c.draws, c.d, uint64(100+seed))
		theta := linalg.Stack(lists.Map(lists.Indices(c.draws*c.copies), func(i int) []float64 { return distinct.RawRowView(i / c.copies) }))
		var covariance mat.Dense
		precision := linalg.Mul(a, a.T())
		precision.Scale(1/(c.sigma*c.sigma), precision)
		linalg.AddIdentity(precision)
		if err := covariance.Inverse(precision); err != nil {
			t.Fatal(err)
		}
		p := plan(theta, linalg.Mul(theta, a), c.sigma)
		p.Options = nil
		for j, f := range forecast(t, p) {
			within(t, fmt.Sprintf("%+v: the expected sd of %d", c, j), f.ExpectedSD, math.Sqrt(covariance.At(j, j)), 0.08)
		}
	}
}

func TestForecastOfCurvedModels(t *testing.T) {
	theta := normals(4000, 2, 1)
	of := func(columns int, f func(j int, a, b float64) float64) *mat.Dense {
		y := mat.NewDense(4000, columns, nil)
		y.Apply(func(i, j int, _ float64) float64 { return f(j, theta.At(i, 0), theta.At(i, 1)) }, y)
		return y
	}
	// A precise y = exp(a/2) leaves σ/y′, whose mean is 2σ exp(1/8).
	f := forecast(t, plan(theta, of(1, func(_ int, a, _ float64) float64 { return math.Exp(a / 2) }), 1e-3))
	within(t, "through an exponential", f[0].ExpectedSD, 2e-3*math.Exp(0.125), 0.1)
	within(t, "what it does not depend on", f[1].ExpectedSD, f[1].SD, 0.02)

	// a² leaves the sign open, so the sd is |a|, whose mean is √(2/π).
	f = forecast(t, plan(theta, of(1, func(_ int, a, _ float64) float64 { return a * a }), 1e-3))
	within(t, "through a square", f[0].ExpectedSD, math.Sqrt(2/math.Pi), 0.05)

	// With b known too, a = y₀ − b²/2 has the sd σ√(1 + b²), whose mean is 1.3545 σ.
	f = forecast(t, plan(theta, of(2, func(j int, a, b float64) float64 { return []float64{a + b*b/2, b}[j] }), 1e-3))
	within(t, "along a ridge", f[0].ExpectedSD, 1.3545e-3, 0.1)
}

func TestForecastRanksAndWeighsTheEmulator(t *testing.T) {
	theta, errors := normals(4000, 1, 1), normals(4000, 1, 2)
	truth := mat.NewDense(4000, 2, nil)
	truth.Apply(func(i, j int, _ float64) float64 { return theta.At(i, 0) + float64(1-j)*errors.At(i, 0) }, truth)
	p := plan(theta, truth, 0.1, 0.5)
	p.EmulatorError = errors
	f := forecast(t, p)[0]
	if f.Ranking[0].Name != "1" {
		t.Fatalf("the ranking is %+v", f.Ranking)
	}
	within(t, "the rough row", f.Ranking[0].ExpectedSD, 1/math.Sqrt(1+4), 0.05)
	within(t, "the precise row", f.Ranking[1].ExpectedSD, 1/math.Sqrt(1+1/1.01), 0.05)
	within(t, "the precise row with an exact emulator", f.Ranking[1].ExactEmulator, 1/math.Sqrt(1+100), 0.05)
	within(t, "an exact emulator alone", f.EmulatorAlone, f.SD, 0.01)
}

func TestForecastNeedsDistinctDraws(t *testing.T) {
	stuck := mat.NewDense(1000, 1, nil)
	if _, err := plan(stuck, stuck, 1).Forecast(t.Context(), 1); err == nil {
		t.Error("a chain that never moved gave a forecast")
	}
}

func TestSummaries(t *testing.T) {
	nan, draws := math.NaN(), normals(20000, 3, 1)
	draws.Apply(func(i, j int, z float64) float64 { return []float64{10 + 3*z, 0.1, []float64{z, nan}[i%2]}[j] }, draws)
	s := predict.Summarise(draws, []float64{20, 0.1, nan}, []float64{4, nan, nan})
	within(t, "the pull", s[0].Pull, 2, 0.02)
	within(t, "the upper end", s[0].Q95, 10+3*1.645, 0.01)
	within(t, "the 84% quantile", predict.Quantiles(draws, 0.8413)[0][0], 13, 0.01)
	above := predict.Above(draws, []float64{13, nan, 0})
	within(t, "the chance above 1 sd", above[0], 0.1587, 0.05)
	within(t, "the chance among defined draws", above[2], 0.5, 0.05)
	if want := (predict.Summary{Mean: 0.1, Q05: 0.1, Q50: 0.1, Q95: 0.1, Defined: 1}); s[1] != want {
		t.Errorf("a constant gives %+v", s[1])
	}
	if s[2].Defined != 0.5 || !math.IsNaN(s[2].Pull) || !math.IsNaN(above[1]) {
		t.Errorf("a row without a value gives %+v, and one without a threshold %g", s[2], above[1])
	}
}
