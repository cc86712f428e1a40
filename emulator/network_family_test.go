package emulator

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
)

const frontPoints = 40

func frontAt(p []float64, x float64) float64 {
	return (1 + p[1]) / (1 + math.Exp((x-0.2-0.6*p[0])/0.03))
}

// mixedRuns has a moving front, then a smooth curve, a scalar and a constant.
func mixedRuns(seed uint64, n int) Runs {
	xs := floats.Span(make([]float64, frontPoints), 0, 1)
	runs := simulate(seed, n, 2, 0, func(p []float64) []float64 {
		front := lists.Map(xs, func(x float64) float64 { return frontAt(p, x) })
		return slices.Concat(front, lists.Map(xs, func(x float64) float64 { return p[0]*x + math.Exp(-x*p[1]) }), []float64{p[0] - p[1]*p[1], 7})
	})
	for j, x := range xs {
		runs.Observables[j], runs.Observables[frontPoints+j] = curve.Name("front", x), curve.Name("smooth", x)
	}
	return runs
}

func fitUntransformed(runs Runs, o Options) *Model {
	return expect.Must(Fit(context.Background(), runs, o, make([]bool, len(runs.Observables)), nil))
}

var mixedModel = sync.OnceValue(func() *Model { return fitUntransformed(mixedRuns(1, 40), Options{}) })

func TestANetworkTakesOnlyTheMovingFront(t *testing.T) {
	m, test := mixedModel(), mixedRuns(2, 200)
	if f, ok := m.family.(*networks); !ok || len(f.curves) != 1 || f.curves[0].Group != "front" || m.Info().Family != networkName {
		t.Fatalf("chose %v", m.Info().Choices)
	}
	own, rival := m.HeldOut(test), fitUntransformed(mixedRuns(1, 40), Options{Family: pcaGPName}).HeldOut(test)
	within(t, "error over the PCA's", math.Sqrt(meanSquareGap(own.Truth, own.Mean)/meanSquareGap(rival.Truth, rival.Mean)), 0, 0.2)
	within(t, "coverage", own.Coverage90, 0.85, 1)
	within(t, "cross-validated over held-out NRMSE", m.Validation().NRMSE/own.NRMSE, 0.7, 10)
	within(t, "NRMSE of the scalar", own.Observables[2*frontPoints].NRMSE, 0, 0.01)
	within(t, "the constant", own.Mean.At(0, 2*frontPoints+1), 7, 7)
}

func TestTheErrorFollowsTheFront(t *testing.T) {
	const early, late = 12, 27 // the points at which these two fronts lie
	sd := mixedModel().Predict(mat.NewDense(2, 2, []float64{0.18, 0.5, 0.82, 0.5})).SD
	// The geometric mean of the two ratios is 1 if the error depends on x but does not move with the front.
	within(t, "sd at a front over that away from it", math.Sqrt(sd.At(0, early)/sd.At(0, late)*sd.At(1, late)/sd.At(1, early)), 1.3, 100)
	c := mixedModel().Covariance([]float64{0.18, 0.5})
	within(t, "correlation of neighbours", c.At(late, late+1)/math.Sqrt(c.At(late, late)*c.At(late+1, late+1)), 0.2, 1)
}

func TestANetworksPointsHaveTheRangeOfTheirCurve(t *testing.T) {
	runs, b := mixedRuns(1, 40), mixedModel().Basis()
	front := mat.DenseCopyOf(linalg.View(runs.Y, 0, 40, 0, frontPoints))
	for j := range b.Observables {
		seen := mat.Matrix(runs.Y.ColView(j))
		if j < frontPoints {
			seen = front
		}
		if b.Low[j] != mat.Min(seen) || b.High[j] != mat.Max(seen) {
			t.Errorf("%s ranges from %g to %g, and should from %g to %g", b.Observables[j], b.Low[j], b.High[j], mat.Min(seen), mat.Max(seen))
		}
	}
}

func allMoments(e Emulator, unit *mat.Dense) Moments {
	n, d := unit.Dims()
	k := linalg.Rows(e.Basis().Vectors)
	m := Moments{Mean: mat.NewDense(n, k, nil), Variance: mat.NewDense(n, k, nil), MeanGrad: mat.NewDense(n, k*d, nil), VarianceGrad: mat.NewDense(n, k*d, nil)}
	e.Components(m, unit)
	return m
}

func TestNetworkGradientsAndCovariancesAgreeWithTheMoments(t *testing.T) {
	const step = 1e-4
	m, unit := mixedModel(), mat.NewDense(5, 2, []float64{0.4, 0.7, 0.4 + step, 0.7, 0.4 - step, 0.7, 0.4, 0.7 + step, 0.4, 0.7 - step})
	z := allMoments(m, unit)
	for c := m.family.(*networks).first(); c < m.Info().Components; c++ {
		for a := range 2 {
			slope := func(of *mat.Dense) float64 { return (of.At(1+2*a, c) - of.At(2+2*a, c)) / (2 * step) }
			within(t, "error of the mean's gradient", z.MeanGrad.At(0, 2*c+a)-slope(z.Mean), -1e-3, 1e-3)
			within(t, "error of the variance's gradient", (z.VarianceGrad.At(0, 2*c+a)-slope(z.Variance))/z.Variance.At(0, c), -0.01, 0.01)
		}
		covariance, noise := m.ComponentCovariance(c, at(0.4, 0.7))
		within(t, "covariance and noise over variance", (covariance.At(0, 0)+noise)/z.Variance.At(0, c), 0.99, 1.01)
	}
	if alone := allMoments(m, at(0.4, 0.7)); !slices.Equal(alone.VarianceGrad.RawRowView(0), z.VarianceGrad.RawRowView(0)) {
		t.Error("a point's result depends on its batch")
	}
}

func TestNetworksKeepTheirBits(t *testing.T) {
	m, runs := mixedModel(), mixedRuns(1, 40)
	restored := expect.Must(Restore(m.Record()))
	if !reflect.DeepEqual(allMoments(restored, runs.X), allMoments(m, runs.X)) || !reflect.DeepEqual(restored.Basis(), m.Basis()) ||
		!mat.Equal(restored.LeaveOneOut(runs).SD, m.Validation().SD) {
		t.Error("the restored model differs")
	}
	// The same curves under plain names, on another number of cores.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	runs.Points = map[string]string{}
	for j, name := range runs.Observables[:2*frontPoints] {
		runs.Observables[j] = fmt.Sprint("plain", j)
		runs.Points[runs.Observables[j]] = name
	}
	if !reflect.DeepEqual(fitUntransformed(runs, Options{}).Predict(runs.X), m.Predict(runs.X)) {
		t.Error("the model differs")
	}
}

func TestNetworksAreNotTriedOnNoiseOrSmoothCurves(t *testing.T) {
	for _, noise := range []float64{0, 0.02, 0.08} {
		runs := simulate(1, 60, 3, noise, curveRuns(30, func(p []float64, x float64) float64 { return (1+p[0])*math.Exp(-x*(1+2*p[1])) + p[2]*x*x }))
		c := curveTable{places: lists.Indices(30), x: make([]float64, 30), transform: Identity}
		if c.at(expect.Must(newTrainingSet(runs, Options{}))).moves() {
			t.Errorf("with noise %g the curve seems to move", noise)
		}
	}
}

func TestPeaksOfAnyWidthAreSeenToMove(t *testing.T) {
	for _, width := range []float64{0.01, 0.03, 0.05, 0.1} {
		runs := simulate(1, 60, 2, 0, curveRuns(20, func(p []float64, x float64) float64 {
			z := (x - 0.2 - 0.6*p[0]) / width
			return (1 + p[1]) / (1 + z*z)
		}))
		c := curveTable{places: lists.Indices(20), x: make([]float64, 20), transform: Identity}
		if !c.at(expect.Must(newTrainingSet(runs, Options{}))).moves() {
			t.Errorf("a peak of width %g seems to stand still", width)
		}
	}
}

func TestForcingNetworksNeedsACurve(t *testing.T) {
	_, err := Fit(t.Context(), simulate(1, 20, 2, 0, spectrum), Options{Family: networkName}, nil, nil)
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "no curve") {
		t.Errorf("got %v", err)
	}
}

func TestCurvePointsNeedDistinctKnownX(t *testing.T) {
	x := floats.Span(make([]float64, minCurvePoints), 1, minCurvePoints)
	names := lists.Map(x, func(x float64) string { return fmt.Sprint("v", x) })
	if got := CurvePoints(names, slices.Repeat([]string{"v"}, len(x)), x); len(got) != len(x) || got["v3"] != "v[3]" {
		t.Errorf("got %v", got)
	}
	for _, first := range []float64{2, math.NaN()} {
		if x[0] = first; CurvePoints(names, nil, x) != nil {
			t.Errorf("%v make a curve", x)
		}
	}
}

func TestHaarIsOrthonormal(t *testing.T) {
	for n := 2; n < 20; n++ {
		h, basis := newHaar(n), mat.NewDense(n, n, nil)
		for j := range n {
			unit := make([]float64, n)
			unit[j] = 1
			h.transform(basis.RawRowView(j), 1, unit)
		}
		product := linalg.Mul(basis, basis.T())
		if !mat.EqualApprox(product, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)), 1e-14) || h.level(1) != h.level(0)-1 {
			t.Errorf("%d values: %v", n, product)
		}
	}
}

// frontRuns has only the front, on a floor that keeps it positive.
func frontRuns(seed uint64, n int) Runs {
	runs := mixedRuns(seed, n).only(lists.Indices(frontPoints))
	floats.AddConst(0.1, runs.Y.RawMatrix().Data)
	return runs
}

func TestNetworksLeaveOutFailedAndCorruptRuns(t *testing.T) {
	runs := frontRuns(1, 40)
	runs.Y.Set(3, 5, math.NaN())
	runs.Y.SetRow(8, slices.Repeat([]float64{500}, frontPoints))
	m := fitUntransformed(runs, Options{})
	if info := m.Info(); info.Family != networkName || !slices.Equal(info.FailedRuns, []int{3}) || !slices.Equal(info.WildRuns, []int{8}) {
		t.Fatalf("%s, with the failed runs %v and the outliers %v", info.Family, info.FailedRuns, info.WildRuns)
	}
	within(t, "NRMSE", m.HeldOut(frontRuns(2, 100)).NRMSE, 0, 0.02)
}

func TestANetworkAveragesDeclaredNoiseOnALogScale(t *testing.T) {
	runs := withNoise(1, frontRuns(1, 40), func(y float64) float64 { return 0.03 * y })
	m, test := fit(t, runs, Options{Transform: "log", Family: networkName}), frontRuns(2, 100)
	p := m.Predict(test.X)
	var relative, pulls mat.Dense
	relative.Apply(func(i, j int, y float64) float64 { return p.Mean.At(i, j)/y - 1 }, test.Y)
	pulls.Apply(func(i, j int, y float64) float64 { return (p.Mean.At(i, j) - y) / p.SD.At(i, j) }, test.Y)
	within(t, "relative error", math.Sqrt(meanOf(squared(&relative))), 0, 0.025)
	within(t, "coverage of the true mean", coverage90(pulls.RawMatrix().Data), 0.85, 1)
}
