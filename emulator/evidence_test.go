package emulator

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
)

// placed is simulate with the points moved first.
func placed(n, d int, move func(i int, x []float64), f simulator) Runs {
	runs := simulate(1, n, d, 0, f)
	for i := range n {
		move(i, runs.X.RawRowView(i))
		runs.Y.SetRow(i, f(runs.X.RawRowView(i)))
	}
	return runs
}

func TestUnseenTermsKeepTheirVariance(t *testing.T) {
	for name, c := range map[string]struct {
		move    func(i int, x []float64)
		f       func(x []float64) float64
		far, on []float64
	}{
		"two levels":    {func(i int, x []float64) { x[0] = float64(i % 2) }, func(x []float64) float64 { return 4*x[0]*x[0] + x[1] - 1 }, []float64{0.5, 0.6}, []float64{1, 0.6}},
		"one at a time": {func(i int, x []float64) { x[i%2] = 0.5 }, func(x []float64) float64 { return x[0]*x[1] - 0.2 }, []float64{0.9, 0.1}, []float64{0.5, 0.3}},
		"a diagonal":    {func(_ int, x []float64) { x[1] = x[0] }, func(x []float64) float64 { return 2*x[0] + x[1] - 1 }, []float64{0.8, 0.3}, []float64{0.4, 0.4}},
	} {
		m := fit(t, placed(20, 2, c.move, func(x []float64) []float64 { return []float64{c.f(x)} }), Options{})
		m = expect.Must(Restore(m.Record()))
		p := m.Predict(at(c.far...))
		within(t, name+": pull away from the runs", (p.Mean.At(0, 0)-c.f(c.far))/p.SD.At(0, 0), -2, 2)
		within(t, name+": sd among them", m.Predict(at(c.on...)).SD.At(0, 0), 0, 0.002)

		got := Moments{Variance: mat.NewDense(1, 1, nil), VarianceGrad: mat.NewDense(1, 2, nil)}
		variance := func(x []float64) float64 { m.Components(got, at(x...)); return got.Variance.At(0, 0) }
		point := []float64{0.3, 0.8}
		want := fd.Gradient(nil, variance, point, &fd.Settings{Formula: fd.Central, Step: 1e-3})
		covariance, _ := m.ComponentCovariance(0, at(point...))
		within(t, name+": covariance over variance", covariance.At(0, 0)/variance(point), 0.999, 1.001)
		if !floats.EqualApprox(got.VarianceGrad.RawRowView(0), want, 1e-4) {
			t.Errorf("%s: the variance has the gradient %v, want %v", name, got.VarianceGrad.RawRowView(0), want)
		}
	}
}

func TestRunsBeyondAThresholdStay(t *testing.T) {
	for _, beyond := range []int{1, 2} {
		dropped := overSeeds(20, func(seed uint64) float64 {
			runs := simulate(seed, 40, 2, 0, func(x []float64) []float64 { return []float64{1 + 0.1*x[0], x[0] - x[1]} })
			sums, order := make([]float64, 40), make([]int, 40)
			floats.ArgsortStable(floats.AddTo(sums, mat.Col(nil, 0, runs.X), mat.Col(nil, 1, runs.X)), order)
			for _, i := range order[40-beyond:] {
				runs.Y.Set(i, 0, 50)
			}
			return min(1, float64(len(screen(t, runs).Outliers)))
		})
		within(t, "share of designs that lose the far side", dropped, 0, 0.21)
	}
}

func TestDroppedRunsDoNotFlatterTheScores(t *testing.T) {
	noise := func([]float64) []float64 { return []float64{0} }
	runs := simulate(1, 60, 2, 1, noise)
	runs.X.SetRow(7, []float64{0.4, 0.6})
	runs.Y.Set(7, 0, 1e4)
	m := fit(t, runs, Options{})
	within(t, "leave-one-out NRMSE of noise", m.Validation().NRMSE, 0.8, 1.2)
	within(t, "held-out NRMSE of noise", m.HeldOut(simulate(2, 60, 2, 1, noise)).NRMSE, 0.8, 1.2)
}

func TestOverflowingValuesAreNamed(t *testing.T) {
	runs := simulate(1, 30, 2, 0, spectrum)
	runs.Y.Set(3, 5, -1e200)
	m := fit(t, runs, Options{})
	if noted(t, m, "beyond ±1e+150: y5"); !slices.Equal(m.Info().FailedRuns, []int{3}) {
		t.Errorf("failed runs %v", m.Info().FailedRuns)
	}
	runs.Y.SetCol(5, slices.Repeat([]float64{1e200, -1e200}, 15))
	if _, err := Reduce(runs, Options{}, nil); !fault.IsInput(err) || !strings.Contains(err.Error(), "y5 has values beyond") {
		t.Errorf("got %v", err)
	}
}

func TestDataCannotVetoTheOnlyTransformThatWorks(t *testing.T) {
	for decay, want := range map[float64]Transform{2: Identity, 20: Log, 60: Log, 200: Log} {
		for seed := range uint64(5) {
			runs := simulate(seed, 40, 2, 0, func(x []float64) []float64 { return []float64{math.Exp(-decay*x[0]) * (1 + x[1]), x[1]} })
			if got := screen(t, runs).Veto([]bool{false, false}).Transforms[0]; got != want {
				t.Errorf("exp(−%g a), seed %d: %v, want %v", decay, seed, got, want)
			}
		}
	}
}

func TestPerRunNoiseNeedsErrors(t *testing.T) {
	noted(t, fit(t, simulate(1, 20, 2, 0, spectrum), Options{Noise: "per-run"}), "the runs declare no errors")
}

// With 200 runs the mean is known to 1%, and weighting by the noisy values would raise it by 4.5%.
func TestDeclaredNoiseDoesNotBiasALogarithm(t *testing.T) {
	growth := func(x []float64) []float64 { return []float64{math.Exp(4 * x[0])} }
	for _, followsTheValue := range []bool{false, true} {
		within(t, "prediction over truth", overSeeds(6, func(seed uint64) float64 {
			runs := withNoise(seed, simulate(seed, 200, 1, 0, growth), func(y float64) float64 { return 0.15 * y })
			if followsTheValue {
				runs.Errors.Scale(0.15, runs.Y)
			}
			return fit(t, runs, Options{Transform: "log"}).Predict(at(0.5)).Mean.At(0, 0) / math.Exp(2)
		}), 0.987, 1.013)
	}
}
