package emulator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/gp"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/numeric"
)

var bothModels = map[string]Options{"default": {}, "textbook": {Preset: "textbook"}}

// simulate runs f at n random points of the unit cube, with undeclared scatter.
func simulate(seed uint64, n, d int, scatter float64, f func(x []float64) []float64) Runs {
	src := rand.New(rand.NewPCG(seed, 0))
	m := len(f(make([]float64, d)))
	runs := Runs{X: mat.NewDense(n, d, nil), Y: mat.NewDense(n, m, nil)}
	for j := range d {
		runs.Space = append(runs.Space, design.Range{Name: string(rune('a' + j)), High: 1})
	}
	for j := range m {
		runs.Observables = append(runs.Observables, fmt.Sprint("y", j))
	}
	runs.X.Apply(func(int, int, float64) float64 { return src.Float64() }, runs.X)
	for i := range n {
		for j, v := range f(runs.X.RawRowView(i)) {
			runs.Y.Set(i, j, v+scatter*src.NormFloat64())
		}
	}
	return runs
}

func declare(runs Runs, sd float64) Runs {
	runs.Errors = &mat.Dense{}
	runs.Errors.Apply(func(int, int, float64) float64 { return sd }, runs.Y)
	return runs
}

// spectrum is a smooth, positive family of eight observables of two parameters.
func spectrum(x []float64) (y []float64) {
	for j := range 8 {
		y = append(y, (1+x[0])*math.Exp(-float64(j)*(0.1+0.3*x[1]))+0.2*math.Sin(2*x[0]+float64(j))+0.3)
	}
	return y
}

func fit(t *testing.T, runs Runs, o Options) *Model {
	t.Helper()
	r, err := Reduce(runs, o, nil)
	if err != nil {
		t.Fatal(err)
	}
	m, err := Train(t.Context(), runs, r, o, nil)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s = %.4g, want %.4g to %.4g", what, got, low, high)
	}
}

func noted(t *testing.T, m *Model, text string) {
	t.Helper()
	if all := strings.Join(append(m.info.Notes, m.info.Choices...), "\n"); !strings.Contains(all, text) {
		t.Errorf("no mention of %q in:\n%s", text, all)
	}
}

func at(x ...float64) *mat.Dense { return mat.NewDense(1, len(x), x) }

func TestRescaledObservableScalesItsPrediction(t *testing.T) {
	for name, o := range bothModels {
		runs := simulate(1, 40, 2, 0.01, spectrum)
		want := fit(t, runs, o).Predict(at(0.3, 0.6))
		for _, factor := range []float64{1e6, 1e-12} {
			scaled := runs
			scaled.Y = mat.DenseCopyOf(runs.Y)
			scaled.Y.SetCol(2, floats.ScaleTo(make([]float64, 40), factor, mat.Col(nil, 2, runs.Y)))
			got := fit(t, scaled, o).Predict(at(0.3, 0.6))
			within(t, name+" mean", got.Mean.At(0, 2)/factor/want.Mean.At(0, 2), 1-1e-4, 1+1e-4)
			within(t, name+" sd", got.SD.At(0, 2)/factor/want.SD.At(0, 2), 0.99, 1.01)
			within(t, name+" another sd", got.SD.At(0, 5)/want.SD.At(0, 5), 0.99, 1.01)
		}
	}
}

func TestConstantOutputIsNamedAndExact(t *testing.T) {
	for _, o := range bothModels {
		runs := declare(simulate(2, 30, 1, 0, func(x []float64) []float64 { return []float64{x[0], 0.1, x[0] * x[0]} }), 0.01)
		m := fit(t, runs, o)
		noted(t, m, "predicted as that constant: y1")
		if p := m.Predict(at(0.5)); p.Mean.At(0, 1) != 0.1 || p.SD.At(0, 1) != 0 {
			t.Errorf("predicted %g ± %g", p.Mean.At(0, 1), p.SD.At(0, 1))
		}
		within(t, "NRMSE", m.LeaveOneOut(runs).NRMSE, 0, 0.05)
	}
}

func TestRepeatedFailedAndOutsideRuns(t *testing.T) {
	for name, o := range bothModels {
		for _, scatter := range []float64{0, 0.01} {
			runs := simulate(3, 40, 2, 0, spectrum)
			runs.Space[0].High = 0.5 // half the runs lie outside
			runs = runs.subset(slices.Concat(rand.New(rand.NewPCG(1, 1)).Perm(40), []int{0, 0, 1, 2}))
			runs.Y.Set(41, 3, runs.Y.At(41, 3)+scatter)
			runs.Y.Set(5, 1, math.NaN())
			runs.Y.Set(9, 7, math.Inf(1))
			m, extra := fit(t, runs, o), 0
			if scatter > 0 && name == "default" {
				extra = 2 // the three runs of one point differ, so none is a copy
			}
			if info := m.Info(); !slices.Equal(info.FailedRuns, []int{5, 9}) || info.Runs != map[string]int{"default": 38, "textbook": 42}[name]+extra {
				t.Errorf("%s: used %d runs, failed %v", name, info.Runs, info.FailedRuns)
			}
			if got := m.Predict(at(0.8, 0.5)).Mean.RawRowView(0); !floats.EqualApprox(got, spectrum([]float64{0.8, 0.5}), 0.01) {
				t.Errorf("%s: predicted %v", name, got)
			}
		}
	}
}

func TestCopiedRunsDoNotFlatterCrossValidation(t *testing.T) {
	runs := simulate(3, 20, 2, 0, func(x []float64) []float64 { return []float64{math.Sin(9 * x[0] * x[1])} })
	rows, _ := runs.split()
	twice := runs.subset(slices.Concat(rows, rows))
	m := fit(t, twice, Options{})
	noted(t, m, "20 runs are exact copies")
	if got, want := m.LeaveOneOut(twice).NRMSE, fit(t, runs, Options{}).LeaveOneOut(runs).NRMSE; got != want {
		t.Errorf("NRMSE = %g with every run twice, and %g with each once", got, want)
	}
}

func TestScatterIsEmulatorErrorUnlessDeclared(t *testing.T) {
	line := func(x []float64) []float64 { return []float64{10*x[0] - 5} }
	runs, test := simulate(4, 400, 1, 0.3, line), simulate(5, 400, 1, 0.3, line)
	within(t, "sd with undeclared scatter", fit(t, runs, Options{}).Predict(at(0.5)).SD.At(0, 0), 0.27, 0.33)

	m := fit(t, declare(runs, 0.3), Options{})
	within(t, "sd with declared noise", m.Predict(at(0.5)).SD.At(0, 0), 0.01, 0.12)
	within(t, "coverage with the test runs' errors", m.HeldOut(declare(test, 0.3)).Coverage90, 0.86, 0.94)
	within(t, "median pull", m.HeldOut(test).MedianPull, 0.58, 0.77)
	within(t, "coverage with typical errors", m.HeldOut(test).Coverage90, 0.86, 0.94)
}

func TestDeclaredNoiseDoesNotReturnThroughDroppedComponents(t *testing.T) {
	for _, observables := range []int{200, maxProjected + 1} {
		plane := func(x []float64) (y []float64) {
			for j := range observables {
				y = append(y, 10*(x[0]*math.Cos(float64(j))+x[1]*math.Sin(float64(j))))
			}
			return y
		}
		const runs = 160
		m := fit(t, declare(simulate(6, runs, 2, 1, plane), 1), Options{})
		if m.Info().Components != 2 {
			t.Errorf("%d components, want 2", m.Info().Components)
		}
		// A plane fitted to the runs has a variance of 3/runs, averaged over the design.
		test := simulate(7, 50, 2, 0, plane)
		p := m.Predict(test.X)
		for c, component := range m.Info().Processes {
			_, variance := ComponentsAt(m, at(0.5, 0.5))
			within(t, "a component's variance at the centre, in noise/runs", variance.At(0, c)*runs/m.reduction.scoreNoise.At(0, component.Index), 0.8, 1.5)
		}
		test.Y.Sub(test.Y, p.Mean)
		within(t, "claimed variance × runs", runs*stat.Mean(squared(p.SD).RawMatrix().Data, nil), 2.5, 4)
		within(t, "true variance × runs", runs*stat.Mean(squared(test.Y).RawMatrix().Data, nil), 2, 4)
	}
}

func TestUnusableErrorsAreNotExactRuns(t *testing.T) {
	runs := declare(simulate(8, 200, 1, 0.3, func(x []float64) []float64 { return []float64{10*x[0] - 5} }), 0.3)
	want := fit(t, runs, Options{}).Predict(at(0.5))
	for i, e := range []float64{0, -1, math.NaN()} {
		runs.Errors.Set(i, 0, e)
	}
	m := fit(t, runs, Options{})
	noted(t, m, "3 run errors are zero, negative or missing")
	if !mat.Equal(m.Predict(at(0.5)).SD, want.SD) {
		t.Error("the unusable errors changed the prediction")
	}
	m = fit(t, declare(runs, 0), Options{})
	noted(t, m, "all 200 run errors")
	within(t, "sd without usable errors", m.Predict(at(0.5)).SD.At(0, 0), 0.26, 0.34)
}

func TestFailedComponentIsNamedAndDropped(t *testing.T) {
	runs, o := simulate(9, 30, 2, 0.01, spectrum), Options{Preset: "textbook", Components: 3}
	r, err := Reduce(runs, o, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { fitter = gp.Fit }()
	fitter = func(ctx context.Context, data gp.Data, o gp.Options) (gp.Fitted, error) {
		if data.Y[0] == r.scores.At(0, 1) {
			return gp.Fitted{}, gp.ErrSingular
		}
		return gp.Fit(ctx, data, o)
	}
	m := fit(t, runs, o)
	noted(t, m, "component 2 could not be fitted")
	if m.Info().Components != 2 {
		t.Errorf("%d components", m.Info().Components)
	}
	within(t, "coverage", m.HeldOut(simulate(10, 100, 2, 0.01, spectrum)).Coverage90, 0.75, 1)

	fitter = func(context.Context, gp.Data, gp.Options) (gp.Fitted, error) { return gp.Fitted{}, gp.ErrSingular }
	if _, err := Train(t.Context(), runs, r, o, nil); !errors.Is(err, gp.ErrSingular) {
		t.Errorf("with every fit failing: %v", err)
	}
}

func TestTransforms(t *testing.T) {
	runs := simulate(11, 60, 2, 0, func(x []float64) []float64 {
		y := math.Exp(6*x[0] - 4*x[1])
		return []float64{y, y - 1, 2 * y}
	})
	if _, err := Reduce(runs, Options{Transform: "log"}, nil); !fault.IsInput(err) || !strings.Contains(err.Error(), "of y1:") {
		t.Errorf("log of a signed output: %v", err)
	}
	r, err := Reduce(runs, Options{}, []bool{true, true, false})
	if err != nil {
		t.Fatal(err)
	}
	if want := []Transform{Log, Identity, Identity}; !slices.Equal(r.about.Transforms, want) || r.Info().WildRuns != nil {
		t.Errorf("chose %v, want %v; outliers %v", r.about.Transforms, want, r.Info().WildRuns)
	}
	// The moments of a log-normal, and of a quarter of a normal's square.
	mean, sd := Log.moments(1, 0.5)
	mean2, sd2 := Transform{0.5}.moments(4, 0.5)
	if got := []float64{mean, sd, mean2, sd2}; !floats.EqualApprox(got, []float64{3.080217, 1.641572, 4.0625, 1.003899}, 1e-6) {
		t.Errorf("moments %v", got)
	}
}

func TestAFloorOfTinyValuesGetsNoLogarithm(t *testing.T) {
	for name, f := range map[string]func(x []float64) []float64{
		"step": func(x []float64) []float64 { return []float64{math.Round(x[0]) + 0.01 + 0.01*x[1]} },
		"ramp": func(x []float64) []float64 { return []float64{max(0, x[0]+x[1]-1) + 0.001} },
	} {
		for seed := range uint64(5) {
			if m := fit(t, simulate(seed, 50, 2, 0, f), Options{}); m.Basis().Transforms[0] == Log {
				t.Errorf("%s, seed %d: NRMSE %.2f in the logarithm", name, seed, m.HeldOut(simulate(9, 200, 2, 0, f)).NRMSE)
			}
		}
	}
}

func TestOutliersAreDroppedAndTrueFeaturesKept(t *testing.T) {
	runs := simulate(12, 80, 2, 0.002, spectrum)
	floats.Scale(30, runs.Y.RawRowView(7))
	floats.Scale(0, runs.Y.RawRowView(20))
	runs.Y.Set(33, 4, -50)
	m := fit(t, runs, Options{})
	if dropped := m.Info().WildRuns; !slices.Equal(dropped, []int{7, 20, 33}) {
		t.Errorf("outliers %v", dropped)
	}
	if got := m.Predict(runs.X).Mean.RawRowView(7); !floats.EqualApprox(got, spectrum(runs.X.RawRowView(7)), 0.01) {
		t.Errorf("predicted %v at an outlier", got)
	}
	noted(t, m, "run 7, 20, 33")
	within(t, "the highest value that is no outlier", m.Basis().High[0], 2, 3)
	if r, err := Reduce(runs, Options{Wild: "keep"}, nil); err != nil || r.Info().Runs != 80 {
		t.Errorf("wild: keep dropped runs, or failed: %v", err)
	}

	for name, f := range map[string]func(x []float64) float64{
		"peak":  func(x []float64) float64 { return 1/(0.01+(x[0]-0.5)*(x[0]-0.5)+(x[1]-0.5)*(x[1]-0.5)) - 5 },
		"step":  func(x []float64) float64 { return math.Floor(x[0]+x[1]) + 0.1*x[0] - 0.5 },
		"steep": func(x []float64) float64 { return math.Exp(5*(x[0]+x[1])) - 10 },
	} {
		for seed := range uint64(10) {
			r, err := Reduce(simulate(seed, 60, 2, 0, func(x []float64) []float64 { return []float64{f(x)} }), Options{}, nil)
			if err != nil || r.Info().WildRuns != nil {
				t.Errorf("%s, seed %d: dropped %v, %v", name, seed, r.Info().WildRuns, err)
			}
		}
	}
}

func TestRunsOnANarrowPeakAreNoOutliers(t *testing.T) {
	for _, c := range []struct {
		d, n              int
		width, background float64
	}{{2, 60, 0.07, 0.1}, {3, 100, 0.12, 0}, {3, 100, 0.12, 0.1}, {5, 150, 0.2, 0}} {
		peak := func(x []float64) []float64 {
			r := floats.Distance(x, slices.Repeat([]float64{0.45}, c.d), 2) / c.width
			return []float64{math.Exp(-r*r/2) + c.background*(x[0]-0.5)}
		}
		damaged := 0
		for seed := range uint64(10) {
			r, err := Reduce(simulate(seed, c.n, c.d, 0, peak), Options{}, nil)
			if err != nil {
				t.Fatal(err)
			}
			damaged += min(1, len(r.Info().WildRuns))
		}
		if damaged > 1 {
			t.Errorf("%+v: %d of 10 designs lost runs", c, damaged)
		}
	}
}

func TestFewObservablesNeedNoPCA(t *testing.T) {
	separate := fit(t, simulate(13, 160, 2, 0.01, func(x []float64) []float64 { return []float64{math.Sin(5 * x[0]), math.Cos(4 * x[1])} }), Options{})
	noted(t, separate, "no PCA")

	twins := fit(t, simulate(13, 20, 2, 0, func(x []float64) []float64 { return slices.Repeat([]float64{math.Sin(9 * x[0] * x[1])}, 2) }), Options{})
	covariance := twins.Covariance([]float64{0.9, 0.9})
	within(t, "correlation of an observable with its copy", covariance.At(0, 1)/covariance.At(0, 0), 0.999, 1.001)
	within(t, "variance over sd²", covariance.At(0, 0)/math.Pow(twins.Predict(at(0.9, 0.9)).SD.At(0, 0), 2), 1-1e-9, 1+1e-9)
}

// ridge depends on one combination of six parameters, one of them through its logarithm.
func ridge(x []float64) []float64 {
	s := 0.3*math.Log(0.03+x[0]) + x[1] - x[2] + x[3] - x[4] + x[5]
	return []float64{math.Sin(2 * s), math.Cos(2 * s), s}
}

func TestLearnedFeaturesBeatTheTextbook(t *testing.T) {
	runs, test := simulate(14, 160, 6, 0.01, ridge), simulate(15, 200, 6, 0.01, ridge)
	m := fit(t, runs, Options{})
	if learned := m.family.(*pcaGP).inputs.features; learned.Warps == nil || learned.Warps[0] < 1 || learned.Directions == nil {
		t.Errorf("learned %v", learned)
	}
	v := m.HeldOut(test)
	within(t, "NRMSE over the textbook's", v.NRMSE/fit(t, runs, Options{Preset: "textbook"}).HeldOut(test).NRMSE, 0, 0.5)
	within(t, "coverage", v.Coverage90, 0.83, 0.97)
}

func TestGradientsAndRestoreThroughDerivedInputs(t *testing.T) {
	runs := simulate(16, 160, 6, 0.01, ridge)
	runs.Space[1] = design.Range{Name: "b", Low: 0.001, High: 1, Log: true}
	o := Options{Inputs: []string{"b - c", "b * d"}, Hide: []string{"b"}}
	m := fit(t, runs, o)
	k := m.Info().Components
	predict := func(m *Model, u []float64) Moments {
		dst := Moments{Mean: mat.NewDense(1, k, nil), Variance: mat.NewDense(1, k, nil), MeanGrad: mat.NewDense(1, 6*k, nil), VarianceGrad: mat.NewDense(1, 6*k, nil)}
		m.Components(dst, at(u...))
		return dst
	}
	u, want := []float64{0.2, 0.9, 0.4, 0.5, 0.6, 0.7}, mat.NewDense(2*k, 6, nil)
	fd.Jacobian(want, func(y, u []float64) {
		p := predict(m, u)
		copy(y, append(p.Mean.RawRowView(0), p.Variance.RawRowView(0)...))
	}, u, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-4})
	got := predict(m, u)
	if all := append(got.MeanGrad.RawRowView(0), got.VarianceGrad.RawRowView(0)...); !floats.EqualApprox(all, want.RawMatrix().Data, 1e-5) {
		t.Errorf("gradients %v, want %v", all, want.RawMatrix().Data)
	}

	restored, err := Restore(m.Record())
	if err != nil {
		t.Fatal(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for name, other := range map[string]*Model{"restored": restored, "trained on one core": fit(t, runs, o)} {
		if a, b := m.Predict(runs.X), other.Predict(runs.X); !mat.Equal(a.Mean, b.Mean) || !mat.Equal(a.SD, b.SD) {
			t.Errorf("the model differs when %s", name)
		}
	}
	if _, err := Restore(m.reduction.Record()); err == nil {
		t.Error("a reduction was restored as a model")
	}
}

func TestBadInputIsRefused(t *testing.T) {
	runs := simulate(17, 10, 2, 0, spectrum)
	reduce := func(runs Runs, o Options) error {
		_, err := Reduce(runs, o, nil)
		return err
	}
	for want, err := range map[string]error{
		"Did you mean matern52":      reduce(runs, Options{Kernel: "matern5/2"}),
		"Keep one of the two":        reduce(runs, Options{Components: 2, Variance: 0.9}),
		"is not a share":             reduce(runs, Options{Variance: 99}),
		"Ask for 1 to":               reduce(runs, Options{Components: -1}),
		"is not finite":              reduce(runs, Options{Inputs: []string{"log(a - 0.5)"}}),
		"does not vary":              reduce(runs, Options{Inputs: []string{"2"}}),
		"would ignore it":            reduce(runs, Options{Hide: []string{"a"}}),
		"is not a parameter":         reduce(runs, Options{Hide: []string{"z"}}),
		"too few":                    reduce(runs.subset([]int{0, 1}), Options{}),
		"same value in all runs":     reduce(simulate(1, 10, 1, 0, func([]float64) []float64 { return []float64{1} }), Options{}),
		"none of the 10 runs":        reduce(simulate(1, 10, 1, math.NaN(), slices.Clone), Options{}),
		"Ask for at most 89":         Options{Components: 100}.CheckSize(6000, 2, 100),
		"do not hold 10 runs of 1 p": reduce(Runs{Space: runs.Space[:1], Observables: runs.Observables, X: runs.X, Y: runs.Y}, Options{}),
		"runs are more than":         Options{}.CheckSize(maxRuns+1, 1, 1),
		"parameters are more than":   Options{}.CheckSize(10, MaxParameters+1, 1),
		"observables are past the l": Options{}.CheckSize(maxRuns, 1, maxObservables),
	} {
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Least squares on 20 runs predicts the middle of a line to σ/√20.
func TestNoisyLineIsNotOverfitted(t *testing.T) {
	var sds []float64
	for seed := range uint64(15) {
		runs := declare(simulate(seed, 20, 1, 0.01, func(x []float64) []float64 { return []float64{0.08 * (0.5 - x[0])} }), 0.01)
		sds = append(sds, fit(t, runs, Options{}).Predict(at(0.5)).SD.At(0, 0))
	}
	within(t, "median sd over that of least squares", numeric.Median(sds)/(0.01/math.Sqrt(20)), 0.9, 1.4)
}

func TestValuesWithLargeErrorsDoNotSpoilTheirRuns(t *testing.T) {
	runs, test := declare(simulate(18, 160, 2, 0.01, spectrum), 0.01), simulate(19, 100, 2, 0, spectrum)
	o := Options{Transform: "none"}
	clean := fit(t, runs, o).HeldOut(test).NRMSE
	for i := 0; i < 160; i += 2 {
		runs.Y.Set(i, i/2%8, runs.Y.At(i, i/2%8)+1)
		runs.Errors.Set(i, i/2%8, 1)
	}
	m := fit(t, runs, o)
	noted(t, m, "80 values with unusually large errors")
	within(t, "NRMSE over that without them", m.HeldOut(test).NRMSE/clean, 0, 1.5)
}

func TestOneRouteChoosesTransforms(t *testing.T) {
	runs := simulate(11, 60, 2, 0, func(x []float64) []float64 {
		return []float64{math.Exp(6*x[0] - 4*x[1]), x[0] - x[1], math.Exp(5 * x[0] * x[1])}
	})
	runs.Y.Set(7, 1, 50)
	allowed := []bool{true, true, false}
	s := expect.Must(Screen(t.Context(), runs, Options{}))
	if !slices.Equal(s.Transforms, []Transform{Log, Identity, Log}) || !slices.Equal(s.Outliers, []int{7}) {
		t.Fatalf("screened %+v", s)
	}
	if !reflect.DeepEqual(s.Veto([]bool{true, false, true}), s) {
		t.Error("a veto of no chosen transform changed the screening, and so would retrain")
	}
	var stored Screening
	if err := json.Unmarshal(expect.Must(json.Marshal(s)), &stored); err != nil {
		t.Fatal(err)
	}
	stepwise := expect.Must(Train(t.Context(), runs, expect.Must(stored.Veto(allowed).Reduce(t.Context(), runs, Options{})), Options{}, nil))
	atOnce := expect.Must(Fit(t.Context(), runs, Options{}, allowed, nil))
	if !reflect.DeepEqual(stepwise.Record(), atOnce.Record()) || !slices.Equal(atOnce.Basis().Transforms, []Transform{Log, Identity, Identity}) {
		t.Errorf("the routes differ, or chose %v", atOnce.Basis().Transforms)
	}
	asked := expect.Must(Screen(t.Context(), simulate(1, 20, 2, 0, spectrum), Options{Transform: "log"}))
	if !reflect.DeepEqual(asked.Veto(make([]bool, 8)), asked) {
		t.Error("the data vetoed a transform that was asked for")
	}
}

func TestEveryStepCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	runs := simulate(1, 30, 2, 0, spectrum)
	for name, o := range bothModels {
		_, screening := Screen(ctx, runs, o)
		_, reducing := expect.Must(Screen(t.Context(), runs, o)).Reduce(ctx, runs, o)
		_, training := Train(ctx, runs, expect.Must(Reduce(runs, o, nil)), o, nil)
		for _, err := range []error{screening, reducing, training} {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s: %v, %v, %v", name, screening, reducing, training)
			}
		}
	}
}
