package emulator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/curve"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// pulse is a curve in x, of the parameters a and b and the control c.
func pulse(x, a, c, b float64) float64 { return (1 + a) * math.Exp(-b*x) * (2 + math.Sin(3*c*x+2*a)) }

func pulseRuns(n, nodes int, seed uint64) Runs {
	r := Runs{Space: design.Space{{Name: "a", High: 1}, {Name: "c", High: 1}, {Name: "b", High: 1}}, X: design.LatinHypercube(n, 3, rng.New(seed, "runs"))}
	grid := floats.Span(make([]float64, nodes), 0, 1)
	for _, x := range grid {
		r.Observables = append(r.Observables, curve.Name("y", x))
	}
	r.Y = mat.NewDense(n, nodes, nil)
	r.Y.Apply(func(i, j int, _ float64) float64 { return pulse(grid[j], r.X.At(i, 0), r.X.At(i, 1), r.X.At(i, 2)) }, r.Y)
	return r
}

// shots asks for the curve at each x, at each of so many settings.
func shots(settings int, xs ...float64) Requests {
	r := Requests{Controls: []Control{{Name: "c"}}}
	for s := range settings {
		for _, x := range xs {
			r.Outputs, r.Controls[0].Values = append(r.Outputs, curve.Name("y", x)), append(r.Controls[0].Values, (float64(s)+0.5)/float64(settings))
		}
	}
	return r
}

func viewed(t *testing.T, runs Runs, r Requests) (*Model, Emulator) {
	t.Helper()
	runs, err := runs.For(r)
	if err != nil {
		t.Fatal(err)
	}
	m, err := Fit(context.Background(), runs, Options{}, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	view, err := View(m, r)
	if err != nil {
		t.Fatal(err)
	}
	return m, view
}

// latent returns an emulator's mean and covariance of the transformed observables at a point.
func latent(e Emulator, point ...float64) ([]float64, *mat.Dense) {
	b := e.Basis()
	z, variance := ComponentsAt(e, mat.NewDense(1, len(point), point))
	var factor mat.Dense
	factor.Apply(func(c, _ int, v float64) float64 { return v * math.Sqrt(variance.At(0, c)) }, b.Vectors)
	covariance := linalg.Mul(factor.T(), &factor)
	if b.Dropped != nil {
		covariance.Add(covariance, linalg.Mul(b.Dropped.T(), b.Dropped))
	}
	for j, residual := range b.Residual {
		covariance.RawRowView(j)[j] += residual
	}
	return floats.AddTo(make([]float64, len(b.Centre)), b.Centre, linalg.Mul(z, b.Vectors).RawRowView(0)), covariance
}

func TestViewOfExactNamesIsTheEmulator(t *testing.T) {
	if m, view := viewed(t, pulseRuns(20, 5, 1), Requests{Outputs: []string{"y[0.5]", "y[0.25]"}}); view != Emulator(m) || len(m.Basis().Observables) != 2 {
		t.Error("the view is another emulator, or more than the requests was emulated")
	}
}

func TestViewAtOneSettingIsTheEmulatorThere(t *testing.T) {
	m, view := viewed(t, pulseRuns(30, 5, 1), shots(1, 0, 0.25, 0.5, 0.75, 1))
	var order []int
	for _, name := range shots(1, 0, 0.25, 0.5, 0.75, 1).Outputs {
		order = append(order, slices.Index(m.Basis().Observables, name))
	}
	mean, covariance := latent(view, 0.2, 0.7)
	wantMean, want := latent(m, 0.2, 0.5, 0.7)
	for i, a := range order {
		expect.Near(t, "mean", mean[i], wantMean[a], 0.05*math.Sqrt(want.At(a, a)))
		for j, b := range order {
			expect.Near(t, "covariance", covariance.At(i, j), want.At(a, b), 0.01*math.Sqrt(want.At(a, a)*want.At(b, b)))
		}
	}
}

// Were the errors independent between shots, the variance of the sum over all rows would be a small part of the processes' own.
func TestViewErrorsDoNotAverageAway(t *testing.T) {
	const seeds, points = 4, 15
	r, logRatio, covered := shots(50, 0.25, 0.625), 0.0, 0.0
	ones := mat.NewVecDense(len(r.Outputs), slices.Repeat([]float64{1}, len(r.Outputs)))
	for seed := range uint64(seeds) {
		m, view := viewed(t, pulseRuns(40, 9, seed), r)
		b, random := view.Basis(), rng.New(seed, "truths")
		for range points {
			a, decay := random.Float64(), random.Float64()
			miss, covariance := latent(view, a, decay)
			joint := mat.NewDense(50, 3, nil)
			for i, name := range r.Outputs {
				_, x, _ := curve.Parse(name)
				miss[i] -= b.Transforms[i].Apply(pulse(x, a, r.Controls[0].Values[i], decay))
				joint.SetRow(i/2, []float64{a, r.Controls[0].Values[i], decay})
			}
			stated, exact := mat.Inner(ones, covariance, ones), 0.0
			for c := range m.Info().Components {
				own, _ := m.ComponentCovariance(c, joint)
				exact += math.Pow(floats.Sum(m.Basis().Vectors.RawRowView(c)), 2) * mat.Sum(own)
			}
			if logRatio += math.Log(stated/exact) / (seeds * points); math.Abs(floats.Sum(miss)) < z90*math.Sqrt(stated) {
				covered += 1.0 / (seeds * points)
			}
		}
	}
	if ratio := math.Exp(logRatio); ratio < 0.9 || ratio > 2.5 || covered < 0.75 {
		t.Errorf("the sum has %.2f times the processes' variance, and its 90%% intervals cover %.2f", ratio, covered)
	}
}

// With ample runs on a coarse grid, nearly all the error between the nodes is that of interpolation.
func TestViewCountsTheErrorOfInterpolation(t *testing.T) {
	r := shots(2, 0.1, 0.2, 0.5, 0.9)
	_, view := viewed(t, pulseRuns(150, 6, 1), r)
	mean, covariance := latent(view, 0.4, 0.5)
	for i, name := range r.Outputs {
		_, x, _ := curve.Parse(name)
		miss := mean[i] - view.Basis().Transforms[i].Apply(pulse(x, 0.4, r.Controls[0].Values[i], 0.5))
		if sd := math.Sqrt(covariance.At(i, i)); math.Abs(miss) > 3*sd || sd > 0.01 {
			t.Errorf("%s is off by %.2g, with an sd of %.2g", r.Names()[i], miss, sd)
		}
	}
	if between, node := covariance.At(4, 4), covariance.At(5, 5); between < 4*node {
		t.Errorf("the variance is %.2g between two nodes, and %.2g at one", between, node)
	}
}

func TestViewGradientsAndBatches(t *testing.T) {
	_, view := viewed(t, pulseRuns(25, 7, 2), shots(20, 0.3, 0.8))
	k := linalg.Rows(view.Basis().Vectors)
	at := func(unit *mat.Dense) Moments {
		n := linalg.Rows(unit)
		z := Moments{Mean: mat.NewDense(n, k, nil), Variance: mat.NewDense(n, k, nil), MeanGrad: mat.NewDense(n, 2*k, nil), VarianceGrad: mat.NewDense(n, 2*k, nil)}
		view.Components(z, unit)
		return z
	}
	const h = 1e-4
	z := at(mat.NewDense(5, 2, []float64{0.3, 0.6, 0.3 + h, 0.6, 0.3 - h, 0.6, 0.3, 0.6 + h, 0.3, 0.6 - h}))
	for c := range k {
		for a := range 2 {
			for _, pair := range [][2]*mat.Dense{{z.Mean, z.MeanGrad}, {z.Variance, z.VarianceGrad}} {
				want := (pair[0].At(1+2*a, c) - pair[0].At(2+2*a, c)) / (2 * h)
				expect.Near(t, fmt.Sprint("slope of component ", c), pair[1].At(0, 2*c+a), want, 1e-3*(1+math.Abs(want)))
			}
		}
	}
	batch := design.LatinHypercube(21, 2, rng.New(1, "batch"))
	batch.SetRow(19, []float64{0.3, 0.6})
	if other := at(batch); !slices.Equal(other.Mean.RawRowView(19), z.Mean.RawRowView(0)) || !slices.Equal(other.Variance.RawRowView(19), z.Variance.RawRowView(0)) {
		t.Error("a point's bits depend on its batch")
	}
}

func TestViewRefusesWhatItCannotServe(t *testing.T) {
	m, _ := viewed(t, pulseRuns(20, 5, 1), shots(1, 0.3))
	for want, r := range map[string]Requests{
		"y[1.2] lies outside the runs' grid, which reaches from 0 to 1": shots(1, 0.5, 1.2),
		"does not predict y[0.25-0.5]":                                  {Outputs: []string{"y[0.25-0.5]"}},
		"It is a curve":                                                 {Outputs: []string{"y"}},
		"c is 1.5, outside its range":                                   {[]string{"y[0]"}, []Control{{"c", []float64{1.5}}}},
		"does not depend on the control d":                              {[]string{"y[0]"}, []Control{{"d", []float64{1}}}},
		"more than the limit":                                           shots(MaxSettings+1, 0),
	} {
		if _, err := View(m, r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, not %q", err, want)
		}
	}
}

func TestRequestsHaveDistinctNames(t *testing.T) {
	r := Requests{[]string{"t[5]", "t[5]", "t[5]", "n"}, []Control{{"R", []float64{0.1, 0.2, 0.1, 0.1}}}}
	if got, want := r.Names(), []string{"t[5] at R=0.1", "t[5] at R=0.2", "t[5] at R=0.1 #2", "n at R=0.1"}; !slices.Equal(got, want) {
		t.Errorf("the names are %q", got)
	}
	if got := r.Transformable([]bool{true, false, true, true}, []string{"n", "t[4]", "t[6]", "u"}); !slices.Equal(got, []bool{true, false, false, false}) {
		t.Errorf("transformable: %v", got)
	}
}
