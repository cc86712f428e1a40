package adaptive_test

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/adaptive"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

// study measures the two outputs of a simulator on the unit square.
type study struct {
	simulator func(a, b float64) []float64
	values    []float64
	sigma     float64
	joint     calibrate.Joint
}

func curved(a, b float64) []float64 {
	return []float64{a + 0.12*math.Sin(7*b+4*a), b + 0.12*math.Cos(8*a-3*b)}
}

func (s study) analyse(x *mat.Dense) adaptive.Analysis {
	ctx, n := context.Background(), x.RawMatrix().Rows
	parameters := []calibrate.Parameter{calibrate.Uniform("a", 0, 1), calibrate.Uniform("b", 0, 1)}
	runs := emulator.Runs{Space: calibrate.Space(parameters), Observables: []string{"y", "z"}, X: x, Y: mat.NewDense(n, 2, nil)}
	for i := range n {
		runs.Y.SetRow(i, s.simulator(x.At(i, 0), x.At(i, 1)))
	}
	o := emulator.Options{Transform: "none", Components: 2}
	model := expect.Must(emulator.Train(ctx, runs, expect.Must(emulator.Reduce(runs, o, nil)), o, nil))
	data := expect.Must(calibrate.NewData(calibrate.Measurements{Observables: runs.Observables, Values: s.values, Sigma: []float64{s.sigma, s.sigma}}, calibrate.ErrorModel{}))
	posterior := expect.Must(calibrate.NewPosterior(expect.Must(calibrate.NewPrior(parameters, s.joint)), expect.Must(calibrate.Emulated(model, data))))
	result := expect.Must(posterior.Calibrate(ctx, sampler.Options{Method: "grid", ESS: 400}, 1, sampler.Hooks{}))
	return adaptive.Analysis{Posterior: posterior, Draws: result.Draws, Model: model, Runs: x}
}

func (s study) start(n int, seed uint64) adaptive.Analysis {
	return s.analyse(design.LatinHypercube(n, 2, rng.New(seed, "design")))
}

func propose(a adaptive.Analysis, n int) *mat.Dense {
	return expect.Must(adaptive.Propose(context.Background(), a, n, 1))
}

func (s study) grow(a adaptive.Analysis, n int) adaptive.Analysis {
	var all mat.Dense
	all.Stack(a.Runs, propose(a, n))
	return s.analyse(&all)
}

// share returns the part of the points that meet a condition.
func share(x *mat.Dense, meets func(a, b float64) bool) (part float64) {
	n, _ := x.Dims()
	for i := range n {
		if meets(x.At(i, 0), x.At(i, 1)) {
			part++
		}
	}
	return part / float64(n)
}

func Example() {
	s := study{simulator: curved, values: curved(0.3, 0.6), sigma: 0.005}
	before := s.start(12, 1)
	wave, err := adaptive.Propose(context.Background(), before, 8, 1)
	if err != nil {
		panic(err)
	}
	var runs mat.Dense
	runs.Stack(before.Runs, wave)
	a := calibrate.Describe(mat.Col(nil, 0, s.analyse(&runs).Draws))
	fmt.Printf("a = %.1f, to better than 0.02: %v\n", a.Median, a.SD < 0.02)
	// Output: a = 0.3, to better than 0.02: true
}

func TestWaveGathersAndSpreads(t *testing.T) {
	a := study{simulator: curved, values: curved(0.3, 0.6), sigma: 0.005}.start(16, 1)
	wave := propose(a, 10)
	near := share(wave, func(a, b float64) bool { return math.Hypot(a-0.3, b-0.6) < 0.1 })
	if near < 0.3 || near == 1 {
		t.Errorf("%v of the wave lies in the 3%% of the square around the truth", near)
	}
	for i := range 10 {
		for j := range i {
			if gap := floats.Distance(wave.RawRowView(i), wave.RawRowView(j), 2); gap < 0.005 {
				t.Errorf("picks %d and %d are %g apart", j, i, gap)
			}
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !mat.Equal(propose(a, 14).Slice(0, 10, 0, 2), wave) {
		t.Error("a larger wave, on one core, begins differently")
	}
	for _, n := range []int{0, adaptive.MaxWave + 1} {
		if _, err := adaptive.Propose(t.Context(), a, n, 1); err == nil {
			t.Errorf("a wave of %d was accepted", n)
		}
	}
}

func TestWaveAvoidsFailuresAndMeetsConstraints(t *testing.T) {
	s := study{values: curved(0.55, 0.4), sigma: 0.1, joint: calibrate.Joint{Constraints: []string{"b < 0.7"}}}
	s.simulator = func(a, b float64) []float64 {
		if a > 0.6 {
			return []float64{math.NaN(), math.NaN()}
		}
		return curved(a, b)
	}
	wave := propose(s.start(40, 1), 20)
	if lost := share(wave, func(a, _ float64) bool { return a > 0.7 }); lost > 0 {
		t.Errorf("%v of the wave lies deep among failed runs", lost)
	}
	if share(wave, func(_, b float64) bool { return b >= 0.7 }) > 0 {
		t.Error("the wave breaks a constraint")
	}
}

func TestMissedModeIsFound(t *testing.T) {
	// y is 0.2 at a = 0.2, and again in a dip around a = 0.85 that no first run sees.
	s := study{values: []float64{0.2, 0.5}, sigma: 0.02, simulator: func(a, b float64) []float64 {
		return []float64{a - 0.7*math.Exp(-(a-0.85)*(a-0.85)/0.01), b}
	}}
	first := design.LatinHypercube(14, 2, rng.New(1, "design"))
	first.Apply(func(_, j int, u float64) float64 { return u * []float64{0.5, 1}[j] }, first)
	a, second := s.analyse(first), func(a, _ float64) bool { return a > 0.7 }
	if share(a.Draws, second) > 0.01 {
		t.Fatal("the first runs already show the mode")
	}
	if found := share(s.grow(s.grow(a, 10), 10).Draws, second); found < 0.1 {
		t.Errorf("the second mode has %v of the posterior", found)
	}
}

func TestCoverageHoldsAfterAdaptation(t *testing.T) {
	const trials, sigma = 20, 0.01
	covered := 0
	for trial := range trials {
		random := rng.New(1, "truth", trial)
		truth := []float64{random.Float64(), random.Float64()}
		s := study{simulator: curved, values: curved(truth[0], truth[1]), sigma: sigma}
		floats.AddScaled(s.values, sigma, []float64{random.NormFloat64(), random.NormFloat64()})
		draws := s.grow(s.start(11, uint64(trial)), 8).Draws
		for j, value := range truth {
			if d := calibrate.Describe(mat.Col(nil, j, draws)); d.Q05 < value && value < d.Q95 {
				covered++
			}
		}
	}
	if covered < 31 { // 36 ± 1.9 are expected
		t.Errorf("%d of %d 90%% intervals hold the truth", covered, 2*trials)
	}
}

func TestComponentPrecisionIsTheCurvature(t *testing.T) {
	const sigma = 0.03
	a := study{simulator: curved, values: curved(0.3, 0.6), sigma: sigma}.start(12, 1)
	x := mat.NewDense(1, 2, []float64{0.7, 0.2})
	_, precision := a.Posterior.ComponentPrecision(0, x)
	total := mat.DenseCopyOf(a.Model.Covariance(x.RawRowView(0)))
	total.Add(total, mat.NewDiagDense(2, slices.Repeat([]float64{sigma * sigma}, 2)))
	var inverse mat.Dense
	expect.Must(0, inverse.Inverse(total))
	moments := emulator.Moments{Variance: mat.NewDense(1, 2, nil)}
	a.Model.Components(moments, x)
	for c := range 2 {
		v := a.Model.Basis().Vectors.RowView(c)
		if got, want := precision.At(0, c), mat.Inner(v, &inverse, v); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("component %d has precision %g, want %g", c, got, want)
		}
		covariance, runNoise := a.Model.ComponentCovariance(c, x)
		if got, want := covariance.At(0, 0)+runNoise, moments.Variance.At(0, c); math.Abs(got/want-1) > 1e-6 {
			t.Errorf("component %d has variance %g from its covariance, want %g", c, got, want)
		}
	}
}

func TestShift(t *testing.T) {
	before := []calibrate.Summary{{Name: "a", Mean: 1, SD: 6}, {Name: "b", Mean: 0, SD: 1}}
	after := []calibrate.Summary{{Name: "b", Mean: 1, SD: 1}, {Name: "a", Mean: 4, SD: 2}, {Name: "new", Mean: 9, SD: 1}}
	if got := adaptive.Shift(before, after); got != 2.5 {
		t.Errorf("got %v, want 2.5", got)
	}
}
