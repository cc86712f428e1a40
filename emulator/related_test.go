package emulator

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/lists"
)

func learned(t *testing.T, runs Runs, transformable []bool, relatives ...Runs) (alone, helped *Model) {
	t.Helper()
	alone, err := Fit(t.Context(), runs, Options{}, transformable, nil)
	if err == nil {
		helped, err = alone.LearnFrom(t.Context(), lists.Map(relatives, func(r Runs) Relative { return Relative{"relative", r} }), runs, Options{}, transformable)
	}
	if err != nil {
		t.Fatal(err)
	}
	return alone, helped
}

func everyNth(r Runs, n int) Runs {
	return r.subset(slices.DeleteFunc(lists.Indices(r.X.RawMatrix().Rows), func(i int) bool { return i%n != 0 }))
}

// finer differs from spectrum by a factor, an offset and a smooth term that no factor explains.
func finer(x []float64) []float64 {
	y := spectrum(x)
	for j := range y {
		y[j] = (1.1+0.02*float64(j))*y[j] + 0.1 + 0.03*math.Sin(2*x[1]+0.7*float64(j))*x[0]
	}
	return y
}

func TestThreeRunsFindAnExactFactor(t *testing.T) {
	line := func(x []float64) []float64 {
		return lists.Map(spectrum(x), func(y float64) float64 { return 1000 * y })
	}
	_, m := learned(t, simulate(1, 3, 2, 0, line), nil, simulate(1, 60, 2, 0, spectrum))
	test := simulate(2, 50, 2, 0, line)
	within(t, "NRMSE", m.HeldOut(test).NRMSE, 0, 0.005)
	if h := m.Info().Related[0]; !h.Used || h.Runs != 60 || h.Observables != 8 {
		t.Errorf("help %+v", h)
	}
}

func TestFewRunsStateWhatTheyLeaveUnknown(t *testing.T) {
	test := simulate(99, 100, 2, 0, finer)
	for _, n := range []int{3, 5, 8} {
		const seeds = 8
		var coverage, gain float64
		for seed := range uint64(seeds) {
			alone, m := learned(t, simulate(seed, n, 2, 0, finer), nil, simulate(50+seed, 40, 2, 0, spectrum))
			v := m.HeldOut(test)
			coverage, gain = coverage+v.Coverage90/seeds, gain+math.Log(v.NRMSE/alone.HeldOut(test).NRMSE)/seeds
		}
		within(t, "coverage", coverage, 0.8, 1)
		within(t, "error beside that of the runs alone", math.Exp(gain), 0, 0.4)
	}
}

func TestSharedNoiseIsDifferencedAway(t *testing.T) {
	// The same seed gives the same points and the same noise.
	main, relative := declare(simulate(3, 10, 2, 0.05, finer), 0.05), declare(simulate(3, 10, 2, 0.05, spectrum), 0.05)
	more := declare(simulate(4, 150, 2, 0.05, spectrum), 0.05)
	for _, pair := range [][2]*mat.Dense{{more.X, relative.X}, {more.Y, relative.Y}} {
		pair[0].Copy(pair[1])
	}
	_, paired := learned(t, main, nil, more)
	_, apart := learned(t, main, nil, more.subset(lists.Indices(150)[10:]))
	test := simulate(5, 100, 2, 0, finer)
	within(t, "paired runs", float64(paired.Info().Related[0].Paired), 10, 10)
	within(t, "error beside that without pairs", paired.HeldOut(test).NRMSE/apart.HeldOut(test).NRMSE, 0, 0.7)
}

func TestUnhelpfulRelativesChangeNoBit(t *testing.T) {
	unrelated := func(x []float64) []float64 {
		return lists.Map(lists.Indices(8), func(j int) float64 { return math.Sin(9*x[0]+float64(j)) * math.Cos(7*x[1]) })
	}
	constant := func([]float64) []float64 { return make([]float64, 8) }
	for seed, n := range []int{6, 10, 25} {
		main := simulate(uint64(seed), n, 2, 0, finer)
		alone, m := learned(t, main, nil, simulate(7, 60, 2, 0, unrelated), simulate(uint64(seed), 40, 2, 5, spectrum), simulate(8, 9, 2, 0, constant))
		if a, b := alone.Predict(at(0.3, 0.6)), m.Predict(at(0.3, 0.6)); !mat.Equal(a.Mean, b.Mean) || !mat.Equal(a.SD, b.SD) {
			t.Errorf("%d runs: the prediction changed, with %v", n, m.Info().Related)
		}
		noted(t, m, "nothing can be learned from relative")
	}
}

func TestLevelsThatLackParametersAndLieOnOtherGrids(t *testing.T) {
	// Each level adds a term. The lowest lacks the third parameter, the scalar and the end of the curve.
	level := func(terms float64, grid []float64, d, n int, seed uint64) Runs {
		runs := simulate(seed, n, d, 0, func(p []float64) []float64 {
			y := lists.Map(grid, func(x float64) float64 {
				return 3 + math.Sin(5*p[0]+2*x)*math.Cos(4*p[1]) + min(terms, 1)*0.3*math.Sin(3*p[d-1]+x) + max(terms-1, 0)*0.02*p[0]*x
			})
			return append(y, p[0]+p[1]*p[1])
		})
		copy(runs.Observables, lists.Map(grid, func(x float64) string { return curve.Name("v", x) }))
		return runs
	}
	grid := floats.Span(make([]float64, 6), 0, 1)
	main, lowest := level(2, grid, 3, 6, 1), level(0, floats.Span(make([]float64, 9), -0.1, 0.9), 2, 80, 2).only(lists.Indices(9))
	main.Curves = []string{"v"}
	middle := level(1, grid, 3, 24, 3).only(lists.Indices(5))
	alone, m := learned(t, main, nil, middle, lowest)
	_, twoLevels := learned(t, main, nil, middle)
	test := level(2, grid, 3, 60, 4)
	score := func(m *Model) float64 { return m.HeldOut(test).Observables[2].NRMSE }
	within(t, "error beside that with one relative", score(m)/score(twoLevels), 0, 0.5)
	within(t, "error beside that of the runs alone", score(m)/score(alone), 0, 0.1)
	if levels := slices.Compact(m.Levels()); !slices.Equal(levels, []int{2, 1, 0}) {
		t.Errorf("levels %v", levels)
	}

	restored, err := Restore(m.Record())
	if err != nil {
		t.Fatal(err)
	}
	if a, b := m.Predict(test.X), restored.Predict(test.X); !mat.Equal(a.Mean, b.Mean) || !mat.Equal(a.SD, b.SD) ||
		!mat.Equal(m.Validation().SD, restored.LeaveOneOut(main).SD) {
		t.Error("the model differs when restored")
	}
	k, u := m.Info().Components, []float64{0.2, 0.7, 0.4}
	predict := func(u []float64) Moments {
		dst := Moments{Mean: mat.NewDense(1, k, nil), Variance: mat.NewDense(1, k, nil), MeanGrad: mat.NewDense(1, 3*k, nil), VarianceGrad: mat.NewDense(1, 3*k, nil)}
		m.Components(dst, at(u...))
		return dst
	}
	want, got := mat.NewDense(2*k, 3, nil), predict(u)
	fd.Jacobian(want, func(y, u []float64) {
		p := predict(u)
		copy(y, append(p.Mean.RawRowView(0), p.Variance.RawRowView(0)...))
	}, u, &fd.JacobianSettings{Formula: fd.Central, Step: 1e-4})
	if all := append(got.MeanGrad.RawRowView(0), got.VarianceGrad.RawRowView(0)...); !floats.EqualApprox(all, want.RawMatrix().Data, 1e-4) {
		t.Errorf("gradients %v, want %v", all, want.RawMatrix().Data)
	}
	for c := range k {
		covariance, noise := m.ComponentCovariance(c, at(u...))
		within(t, "a component's variance over its covariance and noise", got.Variance.At(0, c)/(covariance.At(0, 0)+noise), 0, 1.001)
	}
	if m.WithoutFold(0, 3) == nil {
		t.Error("there is no variant without a fold")
	}
}

func TestAnotherViscousCorrectionFromATenthOfTheRuns(t *testing.T) {
	main, test, transformable := publicSet(t, "jetscape-sims-ptb")
	relative, _, _ := publicSet(t, "jetscape-sims")
	_, m := learned(t, everyNth(main, 10), transformable, relative)
	v := m.HeldOut(test)
	usable, _ := main.split()
	spread, nrmse := spreads(main.subset(usable).Y), 0.0 // over all the runs, so that designs of any size compare
	for j, sd := range spread {
		nrmse += floats.Distance(mat.Col(nil, j, v.Truth), mat.Col(nil, j, v.Mean), 2) / math.Sqrt(float64(len(v.Runs))) / sd / float64(len(spread))
	}
	within(t, "NRMSE", nrmse, 0, 0.355)
	within(t, "coverage", v.Coverage90, 0.85, 0.95)
}

func TestMatterPowerFromThreeFineRuns(t *testing.T) {
	fine, test := publicRuns(t, "matter-power", ""), publicRuns(t, "matter-power", "validation_")
	_, m := learned(t, fine, nil, publicRuns(t, "matter-power", "coarse_"))
	v := m.HeldOut(test)
	var relative mat.Dense
	relative.Apply(func(i, j int, truth float64) float64 { return math.Abs(math.Pow(10, v.Mean.At(i, j)-truth) - 1) }, v.Truth)
	within(t, "mean relative error of the power", mat.Sum(&relative)/float64(len(relative.RawMatrix().Data)), 0, 0.005)
	within(t, "coverage", v.Coverage90, 0.8, 1)
}

func TestRelatedRunsOfAwkwardShapes(t *testing.T) {
	wide := func(f func([]float64) []float64) func([]float64) []float64 {
		return func(x []float64) []float64 {
			y := f(x)
			return lists.Map(lists.Indices(600), func(j int) float64 { return y[j%8] + float64(j)/600*y[(j+1)%8] })
		}
	}
	one := func(f func([]float64) []float64) func([]float64) []float64 {
		return func(x []float64) []float64 { return f(x)[3:4] }
	}
	tiny := func(f func([]float64) []float64) func([]float64) []float64 {
		return func(x []float64) []float64 { return append(floats.ScaleTo(make([]float64, 8), 1e-30, f(x)), 7) }
	}
	for name, c := range map[string]struct {
		main, relative func([]float64) []float64
		runs           int
		most           float64
	}{
		"the same simulator":          {spectrum, spectrum, 4, 0.01},
		"one observable":              {one(finer), one(spectrum), 5, 0.1},
		"many observables":            {wide(finer), wide(spectrum), 5, 0.05},
		"tiny values, and a constant": {tiny(finer), tiny(spectrum), 6, 0.05},
		"more runs than are pooled":   {one(finer), one(spectrum), 160, 0.01},
	} {
		main := simulate(1, c.runs+2, 2, 0, c.main)
		main.Y.Set(0, 0, math.NaN())
		main.X.SetRow(1, main.X.RawRowView(2))
		main.Y.SetRow(1, main.Y.RawRowView(2))
		_, m := learned(t, main, nil, simulate(1, max(40, c.runs+30), 2, 0, c.relative))
		restored, err := Restore(m.Record())
		if err != nil {
			t.Fatal(name, err)
		}
		v := restored.HeldOut(simulate(2, 50, 2, 0, c.main))
		within(t, name+": NRMSE", v.NRMSE, 0, c.most)
		within(t, name+": median pull", v.MedianPull, 0, 2)
	}
}
