package emulator

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/expect"
)

// Each test here fails without one rule of policy.go. The other rules have their tests in emulator_test.go.

type simulator = func(x []float64) []float64

// curveRuns has m observables, at t from 0 to 1.
func curveRuns(m int, f func(x []float64, t float64) float64) simulator {
	return func(x []float64) (y []float64) {
		for j := range m {
			y = append(y, f(x, float64(j)/float64(max(1, m-1))))
		}
		return y
	}
}

var (
	powerLaw = curveRuns(8, func(x []float64, t float64) float64 { return math.Exp(3*x[0]) * math.Pow(1+20*t/(0.5+x[1]), -2-4*x[2]) })
	powers   = curveRuns(12, func(x []float64, t float64) float64 {
		return math.Pow(1+x[0]+0.6*x[1]*t+0.4*math.Sin(2*x[2]+t)+0.3*x[3]*x[4], 0.5+3*t)
	})
)

// withNoise adds declared noise whose sd depends on the true value.
func withNoise(seed uint64, runs Runs, sd func(y float64) float64) Runs {
	src := rand.New(rand.NewPCG(seed, 1))
	runs.Errors = &mat.Dense{}
	runs.Errors.Apply(func(_, _ int, y float64) float64 { return sd(y) }, runs.Y)
	runs.Y.Apply(func(_, _ int, y float64) float64 { return y + sd(y)*src.NormFloat64() }, runs.Y)
	return runs
}

// overSeeds returns the mean of a measurement over several seeds.
func overSeeds(count uint64, measure func(seed uint64) float64) (mean float64) {
	for seed := range count {
		mean += measure(seed) / float64(count)
	}
	return mean
}

// againstTruth scores the default emulator of the runs on exact values of f.
func againstTruth(t *testing.T, runs Runs, f simulator) Validation {
	return fit(t, runs, Options{}).HeldOut(declare(simulate(99, 150, len(runs.Space), 0, f), 1e-30))
}

func screen(t *testing.T, runs Runs) Screening {
	return expect.Must(Screen(t.Context(), runs, Options{}))
}

func shareWith(want Transform, s Screening) float64 {
	others := slices.DeleteFunc(slices.Clone(s.Transforms), func(g Transform) bool { return g == want })
	return 1 - float64(len(others))/float64(len(s.Transforms))
}

func TestChanceChoosesNoTransform(t *testing.T) {
	within(t, "share of noisy lines left as they are", overSeeds(30, func(seed uint64) float64 {
		return shareWith(Identity, screen(t, simulate(seed, 20, 1, 0.05, func(x []float64) []float64 { return []float64{1 + x[0]} })))
	}), 0.9, 1.01)
}

func TestRelatedObservablesShareATransform(t *testing.T) {
	within(t, "share of the commonest transform", overSeeds(6, func(seed uint64) float64 {
		s := screen(t, simulate(seed, 20, 5, 0, powers))
		return max(shareWith(Identity, s), shareWith(Log, s), shareWith(Transform{0.5}, s))
	}), 0.9, 1.01)
}

func TestLargeRunErrorsRuleOutATransform(t *testing.T) {
	growth := func(x []float64) []float64 { return []float64{math.Exp(6 * x[0])} }
	for declared, want := range map[float64]Transform{0.1: Log, 0.25: Identity} {
		runs := withNoise(1, simulate(1, 60, 1, 0, growth), func(y float64) float64 { return declared * y })
		if got := screen(t, runs).Transforms[0]; got != want {
			t.Errorf("errors of %g gave %v, want %v", declared, got, want)
		}
	}
}

// The mean logarithm of values with an error of 15% is low by 0.15²/2 = 0.011.
func TestNoiseDoesNotBiasATransformedValue(t *testing.T) {
	runs := withNoise(1, simulate(1, 20_000, 1, 0, func([]float64) []float64 { return []float64{1} }), func(float64) float64 { return 0.15 })
	values, _ := transformed([]Transform{Log}, runs.Y, runs.Errors)
	within(t, "mean logarithm", stat.Mean(values.RawMatrix().Data, nil), -0.004, 0.004)
}

func TestAnOutlierHasNoSayInTheTransforms(t *testing.T) {
	runs := simulate(1, 60, 3, 0, powerLaw)
	floats.Scale(-1e5, runs.Y.RawRowView(3))
	if s := screen(t, runs); !slices.Equal(s.Outliers, []int{3}) || shareWith(Log, s) < 1 {
		t.Errorf("outliers %v, transforms %v", s.Outliers, s.Transforms)
	}
}

func TestRunsBesideAPoleAreNoOutliers(t *testing.T) {
	within(t, "outliers in a design", overSeeds(100, func(seed uint64) float64 {
		return float64(len(screen(t, simulate(seed, 30, 1, 0, func(x []float64) []float64 { return []float64{1/(x[0]+0.003) - 3} })).Outliers))
	}), 0, 0.2)
}

func TestOneMildlyOddValueKeepsItsRun(t *testing.T) {
	runs := simulate(1, 60, 2, 0, spectrum)
	centre, spread := robustMoments(mat.Col(nil, 0, runs.Y))
	typical := slices.IndexFunc(mat.Col(nil, 0, runs.Y), func(y float64) bool { return math.Abs(y-centre) < 0.2*spread })
	for sds, want := range map[float64]int{2: 0, 20: 1} {
		runs.Y.Set(typical, 0, centre+sds*spread)
		if s := screen(t, runs); len(s.Outliers) != want {
			t.Errorf("one value %g sds off gave the outliers %v", sds, s.Outliers)
		}
	}
}

func TestShrinkingStaysWithinAValuesError(t *testing.T) {
	runs := declare(simulate(1, 40, 2, 0.01, spectrum), 0.01)
	measured := runs.Y.At(5, 2) + 1
	runs.Y.Set(5, 2, measured)
	runs.Errors.Set(5, 2, 0.1)
	shrinkNoisyValues(expect.Must(newSharedGP(t.Context(), runs.X, screen(t, runs).Shared)), runs.Y, runs.Errors)
	within(t, "shift of a value with an error of 0.1", measured-runs.Y.At(5, 2), 0.1, 0.21)
}

func TestNoisyObservablesDoNotSpoilPreciseOnes(t *testing.T) {
	f := curveRuns(8, func(x []float64, t float64) float64 { return math.Sin(2*x[0]+t) + t*x[1] })
	runs, src := simulate(1, 60, 2, 0, f), rand.New(rand.NewPCG(1, 2))
	runs.Y.Apply(func(_, j int, y float64) float64 { return y + []float64{0.002, 0.2}[j%2]*src.NormFloat64() }, runs.Y)
	within(t, "NRMSE of a precise observable", againstTruth(t, runs, f).Observables[2].NRMSE, 0, 0.01)
}

func TestAnExactObservableDoesNotHideTheOthers(t *testing.T) {
	runs := simulate(1, 300, 1, 0, curveRuns(200, func(x []float64, t float64) float64 { return (1 + t) * (x[0] - 0.5) }))
	runs.Y.SetCol(2, simulate(2, 300, 1, 1, func([]float64) []float64 { return []float64{0} }).Y.RawMatrix().Data)
	within(t, "coverage of the one with scatter", fit(t, runs, Options{}).Validation().Observables[2].Coverage90, 0.85, 0.95)
}

func TestKernelFollowsTheSimulator(t *testing.T) {
	for want, f := range map[string]func(float64) float64{"squared-exponential": math.Cos, "matern32": math.Cbrt} {
		noted(t, fit(t, simulate(1, 60, 1, 0.01, func(x []float64) []float64 { return []float64{f(12*x[0] - 5)} }), Options{}), "kernel: "+want)
	}
}

func TestNegligibleTrendIsRemoved(t *testing.T) {
	waves := curveRuns(10, func(x []float64, t float64) float64 { return math.Cos((10 + 30*t) * (x[0] - 0.5)) })
	processes := fit(t, simulate(1, 160, 1, 0.05, waves), Options{}).Info().Processes
	if !slices.ContainsFunc(processes, func(c Component) bool { return c.Trend == 0 }) {
		t.Errorf("every component of an even function has a linear mean: %+v", processes)
	}
}

func TestLengthPriorHelpsFewRuns(t *testing.T) {
	within(t, "NRMSE", overSeeds(4, func(seed uint64) float64 { return againstTruth(t, simulate(seed, 20, 5, 0, powers), powers).NRMSE }), 0, 0.108)
}

func TestTextbookFindsShortLengths(t *testing.T) {
	f := func(x []float64) []float64 { return []float64{math.Sin(25 * x[0])} }
	within(t, "NRMSE", overSeeds(6, func(seed uint64) float64 {
		return fit(t, simulate(seed, 30, 2, 0.05, f), Options{Preset: "textbook"}).HeldOut(simulate(99, 100, 2, 0, f)).NRMSE
	}), 0, 0.53)
}

func TestFoldsRestoreTheCoverageOfFewRuns(t *testing.T) {
	for _, n := range []int{14, 20} {
		within(t, "coverage", overSeeds(8, func(seed uint64) float64 { return againstTruth(t, simulate(seed, n, 5, 0, powers), powers).Coverage90 }), 0.84, 0.97)
	}
}

func TestTinyDesignsAllowForTheirFittedParameters(t *testing.T) {
	within(t, "coverage", overSeeds(12, func(seed uint64) float64 {
		return againstTruth(t, simulate(seed, 10, 2, 0, spectrum), spectrum).Coverage90
	}), 0.84, 0.97)
}

func TestOneRunOfATinyDesignDoesNotDecideTheVariance(t *testing.T) {
	kink := func(x []float64) []float64 { return []float64{max(0, x[0]-0.8) + 0.2*x[1]} }
	for seed := range uint64(10) {
		within(t, "sd of values within [0, 0.4]", fit(t, simulate(seed, 7, 2, 0, kink), Options{}).Predict(at(0.5, 0.5)).SD.At(0, 0), 0, 0.4)
	}
}

// A kink misleads the likelihood about the variance. The residuals of the fitted
// runs should be a little smaller than stated, by Akaike's factor.
func TestVariancesMatchLeaveOneOut(t *testing.T) {
	runs := simulate(1, 160, 4, 0, func(x []float64) []float64 { return []float64{math.Abs(x[0]+x[1]-1) - 0.1} })
	s := fit(t, runs, Options{}).Validation().Observables[0]
	within(t, "mean squared pull", s.ResidualMean*s.ResidualMean+s.ResidualSD*s.ResidualSD, 0.8, 0.95)
}

func TestDroppedVarianceHoldsForNewRuns(t *testing.T) {
	plane := curveRuns(60, func(x []float64, t float64) float64 { return x[0]*math.Cos(9*t) + x[1]*math.Sin(9*t) })
	within(t, "coverage", overSeeds(6, func(seed uint64) float64 {
		runs := simulate(seed, 12, 2, 0.05, plane)
		r := expect.Must(Reduce(runs, Options{Components: 2}, nil))
		withoutFolds := expect.Must(train(t.Context(), runs, r, Options{Components: 2}.filled(), 1, nil))
		return withoutFolds.HeldOut(simulate(99, 50, 2, 0.05, plane)).Coverage90
	}), 0.84, 0.95)
}
