package emulator

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

const scatterCorrelation = 0.8

func scatterSD(theta float64) float64 { return 0.05 * math.Exp(1.5*theta) }

// scatteredRuns has a = θ + c and b = c − θ², whose scatter is correlated and grows with θ.
// Each point is repeated, and the errors of single runs may be declared.
func scatteredRuns(points, repeats int, declared bool, seed uint64) Runs {
	random := rng.New(seed, "scatter")
	unit, n := design.LatinHypercube(points, 2, random), points*repeats
	r := Runs{
		Space: design.Space{{Name: "theta", Low: 0, High: 1}, {Name: "c", Low: 0, High: 1}}, Observables: []string{"a", "b"},
		X: mat.NewDense(n, 2, nil), Y: mat.NewDense(n, 2, nil),
	}
	if declared {
		r.Errors = mat.NewDense(n, 2, nil)
	}
	for i := range n {
		theta, c := unit.At(i/repeats, 0), unit.At(i/repeats, 1)
		sd, first, second := scatterSD(theta), random.NormFloat64(), random.NormFloat64()
		second = scatterCorrelation*first + math.Sqrt(1-scatterCorrelation*scatterCorrelation)*second
		r.X.SetRow(i, []float64{theta, c})
		if r.Y.SetRow(i, []float64{theta + c + sd*first, c - theta*theta + sd*second}); declared {
			r.Errors.SetRow(i, []float64{sd, sd})
		}
	}
	return r
}

func fitScattered(t *testing.T, runs Runs, oneRun bool) *Model {
	t.Helper()
	m, err := Fit(t.Context(), runs, Options{OneRun: oneRun}, nil, nil)
	if err == nil {
		m, err = Restore(m.Record())
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// The rows are a and b of one experiment, a at another setting, and the first row again.
var scatteredRows = Requests{Outputs: []string{"a", "b", "a", "a"}, Controls: []Control{{"c", []float64{0.4, 0.4, 0.6, 0.4}}}}

func TestOneRunHasTheScatterOnce(t *testing.T) {
	for name, layout := range map[string]struct {
		points, repeats int
		declared        bool
	}{"replicates": {40, 10, false}, "declared errors": {200, 1, true}, "residuals": {200, 1, false}} {
		const seeds = 3
		for _, theta := range []float64{0.2, 0.8} {
			var ratio, within, between float64
			for seed := range uint64(seeds) {
				run, err := ViewOneRun(fitScattered(t, scatteredRuns(layout.points, layout.repeats, layout.declared, seed), true), scatteredRows)
				if err != nil {
					t.Fatal(err)
				}
				c := Covariance(run, []float64{theta})
				correlation := func(j int) float64 { return c.At(0, j) / math.Sqrt(c.At(0, 0)*c.At(j, j)) / seeds }
				ratio += math.Sqrt(c.At(0, 0)) / scatterSD(theta) / seeds
				within, between = within+correlation(1), between+max(correlation(2), correlation(3))
			}
			t.Logf("%s at %g: sd %.2f of the true one, correlations %.2f and %.2f", name, theta, ratio, within, between)
			if math.Abs(ratio-1) > 0.17 || math.Abs(within-scatterCorrelation) > 0.12 || between > 0.2 {
				t.Errorf("%s is wrong at %g", name, theta)
			}
		}
	}
}

func TestReplicatedScatterIsNoErrorOfTheMean(t *testing.T) {
	for seed := range uint64(3) {
		m := fitScattered(t, scatteredRuns(40, 10, false, seed), false)
		p := m.Predict(mat.NewDense(1, 2, []float64{0.5, 0.5}))
		// One point's mean has 0.32 of a run's scatter, and the neighbours lower that.
		if sd := p.SD.At(0, 0); !m.Replicated() || sd > 0.25*scatterSD(0.5) || math.Abs(p.Mean.At(0, 0)-1) > 3*sd {
			t.Errorf("seed %d: %.4f ± %.4f, want 1", seed, p.Mean.At(0, 0), sd)
		}
	}
}

func TestGradientOfTheScatter(t *testing.T) {
	run, err := ViewOneRun(fitScattered(t, scatteredRuns(40, 10, false, 1), false), scatteredRows)
	if err != nil {
		t.Fatal(err)
	}
	const step = 1e-5
	k := linalg.Rows(run.Basis().Vectors)
	z := Moments{Variance: mat.NewDense(3, k, nil), VarianceGrad: mat.NewDense(3, k, nil)}
	run.Components(z, mat.NewDense(3, 1, []float64{0.45 - step, 0.45, 0.45 + step}))
	slopes := floats.SubTo(make([]float64, k), z.Variance.RawRowView(2), z.Variance.RawRowView(0))
	if floats.Scale(0.5/step, slopes); !floats.EqualApprox(slopes, z.VarianceGrad.RawRowView(1), 1e-4) {
		t.Errorf("got %v, want %v", z.VarianceGrad.RawRowView(1), slopes)
	}
}
