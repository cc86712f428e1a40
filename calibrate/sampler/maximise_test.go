package sampler

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/emucal/emucal/calibrate/sampler/internal/transform"
	"github.com/emucal/emucal/internal/expect"
)

func mustMaximise(t *testing.T, target Target, s Search) *Optimum {
	t.Helper()
	o, err := Maximise(t.Context(), target, s)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestMaximiseFindsAGaussiansMeanAndCovariance(t *testing.T) {
	const dim = 6
	s := correlated(dim)
	want := mat.NewDense(dim, dim, nil)
	want.Apply(func(i, j int, _ float64) float64 { return math.Pow(0.9, math.Abs(float64(i-j))) }, want)
	for _, target := range []Target{s.flat, smooth{s.flat}} {
		for _, starts := range []*mat.Dense{nil, mat.NewDense(1, dim, s.low)} {
			o := mustMaximise(t, target, Search{Starts: starts})
			if !floats.EqualApprox(o.X, s.mean, 1e-4) || o.Covariance == nil || !mat.EqualApprox(o.Covariance, want, 1e-4) {
				t.Errorf("%T: got %v with covariance %v", target, o.X, o.Covariance)
			}
		}
	}
}

func TestMaximiseWithAndWithoutThePrior(t *testing.T) {
	for _, c := range []struct {
		prior       bool
		x, variance float64
	}{{false, 1, 0.25}, {true, 0.8, 0.2}} {
		o := mustMaximise(t, conjugate{}, Search{Prior: c.prior})
		if !floats.EqualApprox(o.X, []float64{c.x, 0, 0}, 1e-4) || !slices.Equal(o.OnBound, []bool{false, true, true}) ||
			math.Abs(o.Covariance.At(0, 0)-c.variance) > 1e-5 {
			t.Errorf("with prior %v: got %+v", c.prior, o)
		}
	}
}

func TestMaximiseOnAwkwardShapes(t *testing.T) {
	if o := mustMaximise(t, smooth{boundary().flat}, Search{}); o.X[0] != 0 || !slices.Equal(o.OnBound, []bool{true, false}) || o.Covariance != nil {
		t.Errorf("a bound and a free direction: got %+v", o)
	}
	if o := mustMaximise(t, twoModes(2, 0.3).flat, Search{NoCovariance: true}); math.Abs(o.X[0]-5) > 1e-4 {
		t.Errorf("two modes: got %v, want the higher", o.X)
	}
	if o := mustMaximise(t, needle(3).flat, Search{}); math.Abs(o.X[0]-0.3) > 1e-7 || math.Abs(o.Covariance.At(0, 0)/1e-8-1) > 1e-3 {
		t.Errorf("a needle: got %+v", o)
	}
	if o := mustMaximise(t, banana(2, 0.05).flat, Search{}); floats.Norm(o.X, 2) > 1e-3 {
		t.Errorf("a curved valley: got %v", o.X)
	}
}

func TestGradientsPassThroughTransformsAndCorrections(t *testing.T) {
	target := approximated{smooth{correlated(2).flat}, 0.5, 3}
	w, l := expect.Must(newRun(target, Options{}, 1)).workers[0], tempered(0.7)
	w.box.Marginals = []transform.Piecewise{{Centre: 0.1, Left: 0.9, Middle: 0.2, Right: 0.5}, {}}
	approx := approximation{Mean: -3, SD: 2, Correction: transform.Piecewise{Centre: 0.2, Left: 0.7, Middle: 2, Right: 1.5}}.corrected(target.Approximate(nil, false).Likelihood)
	rapid.Check(t, func(t *rapid.T) {
		at, differenced := w.scratch(0, 1), w.scratch(1, 1)
		copy(at[0].Z, rapid.SliceOfN(rapid.Float64Range(-2, 2), 2, 2).Draw(t, "z"))
		copy(differenced[0].Z, at[0].Z)
		w.evaluateGradient(at, l.Beta, approx, nil)
		grad := make([]float64, 2)
		for j := range grad {
			const h = 1e-5
			for _, sign := range []float64{-1, 1} {
				differenced[0].Z[j] = at[0].Z[j] + sign*h
				w.evaluateGradient(differenced, l.Beta, approx, nil)
				grad[j] += sign * l.logDensity(differenced[0]) / (2 * h)
			}
			differenced[0].Z[j] = at[0].Z[j]
		}
		if !floats.EqualApprox(at[0].grad, grad, 1e-4) {
			t.Errorf("gradient %v, by differences %v", at[0].grad, grad)
		}
	})
}
