package sampler

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"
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

func TestFreeCoordinatesRoundTrip(t *testing.T) {
	inf := math.Inf(1)
	b := box{[]float64{-2, 1, -inf, -inf}, []float64{1e-3, inf, 5, inf}, []warp{{0.1, 0.9, 0.2, 0.5}, {}, {0, 0.2, 1, 0.2}, {3, 5, 1, 1}}}
	rapid.Check(t, func(t *rapid.T) {
		p, back := newPoint(4), newPoint(4)
		p.slope, p.push = make([]float64, 4), make([]float64, 4)
		copy(p.Z, rapid.SliceOfN(rapid.Float64Range(-5, 5), 4, 4).Draw(t, "z"))
		b.place(p)
		b.locate(back, p.X)
		if !floats.EqualApprox(back.Z, p.Z, 1e-7) || math.Abs(math.Log(math.Abs(floats.Prod(p.slope)))-p.Jacobian) > 1e-10 {
			t.Errorf("%+v came back as %+v", p, back)
		}
	})
}

func TestSteeringFollowsTheDensityThroughWarpsAndCorrections(t *testing.T) {
	target := sketched{smooth{correlated(2).flat}, 0.5, 3}
	p := newProblem(target)
	p.warps = []warp{{0.1, 0.9, 0.2, 0.5}, {}}
	standIn := correction{-3, 2, warp{0.2, 0.7, 2, 1.5}}.apply(target.Approximate(nil))
	w, l := &worker{problem: p}, tempered(0.7)
	rapid.Check(t, func(t *rapid.T) {
		at, differenced := w.spare(0, 1), w.spare(1, 1)
		copy(at[0].Z, rapid.SliceOfN(rapid.Float64Range(-2, 2), 2, 2).Draw(t, "z"))
		copy(differenced[0].Z, at[0].Z)
		w.steer(at, l.Beta, standIn, nil)
		grad := make([]float64, 2)
		for j := range grad {
			const h = 1e-5
			for _, sign := range []float64{-1, 1} {
				differenced[0].Z[j] = at[0].Z[j] + sign*h
				w.steer(differenced, l.Beta, standIn, nil)
				grad[j] += sign * l.density(differenced[0]) / (2 * h)
			}
			differenced[0].Z[j] = at[0].Z[j]
		}
		if !floats.EqualApprox(at[0].grad, grad, 1e-4) {
			t.Errorf("gradient %v, by differences %v", at[0].grad, grad)
		}
	})
}

func TestDegenerateCloudsStillGiveAFrame(t *testing.T) {
	for name, z := range map[string][][]float64{
		"one point": {{1, 0}}, "a line": {{0, 0}, {1, 1}, {2, 2}, {3, 3}, {4, 4}, {5, 5}, {6, 6}}, "overflow": {{-1e300, 0}, {1e300, 1}},
	} {
		whole, parts := cloud{z, slices.Repeat([]float64{1}, len(z))}.fit(true)
		if !finite(whole.LogDet) || len(parts.Parts) != 1 {
			t.Errorf("%s: got %+v in %d parts", name, whole, len(parts.Parts))
		}
	}
}
