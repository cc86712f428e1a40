package gp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/optimise"
)

func uniform(src *rand.Rand, n, d int) *mat.Dense {
	x := mat.NewDense(n, d, nil)
	x.Apply(func(int, int, float64) float64 { return src.Float64() }, x)
	return x
}

func wave(x []float64) float64 { return math.Sin(4*x[0]) + x[1]*x[1] }

func sample(seed uint64, n, d int, scatter float64) Data {
	src := rand.New(rand.NewPCG(seed, 0))
	data := Data{X: uniform(src, n, d)}
	for i := range n {
		data.Y = append(data.Y, wave(data.X.RawRowView(i))+scatter*src.NormFloat64())
	}
	return data
}

// textbookCorrelation spells each kernel out as it is published.
func textbookCorrelation(k Kernel, a, b, lengths []float64) float64 {
	r2, product := 0.0, 1.0
	for i, length := range lengths {
		h := math.Abs(a[i]-b[i]) / length
		r2 += h * h
		if h <= 0.5 {
			product *= 1 - 6*h*h + 6*h*h*h
		} else {
			product *= 2 * math.Pow(max(0, 1-h), 3)
		}
	}
	r3, r5 := math.Sqrt(3*r2), math.Sqrt(5*r2)
	return map[Kernel]float64{
		SquaredExponential: math.Exp(-r2 / 2), Matern32: (1 + r3) * math.Exp(-r3),
		Matern52: (1 + r5 + 5*r2/3) * math.Exp(-r5), Cubic: product,
	}[k]
}

// closedForm predicts with gonum's dense algebra.
func closedForm(k Kernel, data Data, h Hyperparameters, centre, at []float64) (mean, variance, logLikelihood float64) {
	covariance := func(a, b []float64) float64 {
		line := 1.0
		for i, c := range centre {
			line += (a[i] - c) * (b[i] - c)
		}
		return h.Amplitude*textbookCorrelation(k, a, b, h.Lengths) + h.Trend*line
	}
	n := len(data.Y)
	gram, cross, y := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil), mat.NewVecDense(n, nil)
	gram.Apply(func(i, j int, _ float64) float64 { return covariance(data.X.RawRowView(i), data.X.RawRowView(j)) }, gram)
	for i := range n {
		gram.Set(i, i, gram.At(i, i)+h.Noise+data.Noise[i])
		cross.SetVec(i, covariance(data.X.RawRowView(i), at))
		y.SetVec(i, data.Y[i]-h.Mean)
	}
	var inverse mat.Dense
	if err := inverse.Inverse(gram); err != nil {
		panic(err)
	}
	logDet, _ := mat.LogDet(gram)
	return h.Mean + mat.Inner(cross, &inverse, y), covariance(at, at) + h.Noise - mat.Inner(cross, &inverse, cross),
		-(mat.Inner(y, &inverse, y) + logDet + float64(n)*math.Log(2*math.Pi)) / 2
}

// eachModel runs a test on every kernel, with and without a trend.
func eachModel(t *testing.T, test func(t *testing.T, g *GP)) {
	data := sample(1, 37, 3, 0.1)
	data.Noise = uniform(rand.New(rand.NewPCG(2, 0)), 1, 37).RawRowView(0)
	floats.Scale(0.02, data.Noise)
	for _, k := range Kernels {
		for _, trend := range []float64{0, 0.7} {
			t.Run(fmt.Sprint(k.Name(), " trend ", trend), func(t *testing.T) {
				g, err := New(k, data, Hyperparameters{Mean: 0.2, Amplitude: 1.5, Lengths: []float64{0.6, 1.1, 2}, Noise: 0.01, Trend: trend})
				if err != nil {
					t.Fatal(err)
				}
				test(t, g)
			})
		}
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s = %.12g, want %.12g", what, got, want)
	}
}

func predictAll(g *GP, x *mat.Dense) Moments {
	n, d := x.Dims()
	m := Moments{mat.NewDense(n, 1, nil), mat.NewDense(n, 1, nil), mat.NewDense(n, d, nil), mat.NewDense(n, d, nil)}
	Set{g}.Predict(m, x)
	return m
}

func TestPredictionsMatchClosedForm(t *testing.T) {
	x := uniform(rand.New(rand.NewPCG(3, 0)), 19, 3)
	eachModel(t, func(t *testing.T, g *GP) {
		got, sketch := predictAll(g, x), Moments{Mean: mat.NewDense(19, 1, nil), MeanGrad: mat.NewDense(19, 3, nil)}
		Set{g}.Sketch(sketch, x)
		if !g.coarse().hidden || !mat.EqualApprox(sketch.Mean, got.Mean, 1e-3) || !mat.EqualApprox(sketch.MeanGrad, got.MeanGrad, 1e-3) {
			t.Error("the sketch is not a close single-precision copy")
		}
		for i := range 19 {
			mean, variance, logLikelihood := closedForm(g.kernel, g.data, g.hyper, g.scaled.centre, x.RawRowView(i))
			near(t, "mean", got.Mean.At(i, 0), mean, 1e-10)
			near(t, "variance", got.Variance.At(i, 0), variance, 1e-10)
			near(t, "log likelihood", g.LogLikelihood(), logLikelihood, 1e-10)
			near(t, "log likelihood in a reused factor", LogLikelihood(g.kernel, g.data, g.hyper, 0), g.LogLikelihood(), 0)

			alone := Moments{Mean: mat.NewDense(1, 1, nil), Variance: mat.NewDense(1, 1, nil)}
			Set{g}.Predict(alone, mat.NewDense(1, 3, x.RawRowView(i)))
			near(t, "mean outside the batch", alone.Mean.At(0, 0), got.Mean.At(i, 0), 0)
			near(t, "variance outside the batch", alone.Variance.At(0, 0), got.Variance.At(i, 0), 0)
		}
	})
}

func TestPredictionGradientsMatchFiniteDifferences(t *testing.T) {
	at := []float64{0.3, 0.8, 0.45}
	eachModel(t, func(t *testing.T, g *GP) {
		want := mat.NewDense(2, 3, nil)
		fd.Jacobian(want, func(y, x []float64) {
			m := predictAll(g, mat.NewDense(1, 3, x))
			y[0], y[1] = m.Mean.At(0, 0), m.Variance.At(0, 0)
		}, at, &fd.JacobianSettings{Formula: fd.Central})
		got := predictAll(g, mat.NewDense(1, 3, at))
		for a := range at {
			near(t, "mean gradient", got.MeanGrad.At(0, a), want.At(0, a), 1e-6)
			near(t, "variance gradient", got.VarianceGrad.At(0, a), want.At(1, a), 1e-6)
		}
	})
}

func TestLikelihoodGradientMatchesFiniteDifferences(t *testing.T) {
	eachModel(t, func(t *testing.T, g *GP) {
		e := &evidence{blocks: []*mixedBlock{newMixedBlock(g.kernel, g.data, 0)}, linear: g.hyper.Trend > 0, prior: &LogNormal{2, 1.5}}
		x := g.hyper.logarithms()
		x[trendIndex] = max(x[trendIndex], -9)
		want := fd.Gradient(nil, e.value, x, &fd.Settings{Formula: fd.Central})
		got := make([]float64, len(x))
		e.value(x)
		e.derivatives(got, make([]float64, len(x)*len(x)))
		for i := range got {
			near(t, fmt.Sprint("gradient ", i), got[i], want[i], 1e-6)
		}
	})
}

func TestLeaveOneOutMatchesRefitting(t *testing.T) {
	eachModel(t, func(t *testing.T, g *GP) {
		means, variances := g.LeaveOneOut()
		rest := Data{g.data.X.Slice(1, 37, 0, 3).(*mat.Dense), g.data.Y[1:], g.data.Noise[1:]}
		mean, variance, _ := closedForm(g.kernel, rest, g.hyper, g.scaled.centre, g.data.X.RawRowView(0))
		near(t, "mean", means[0], mean, 1e-9)
		near(t, "variance", variances[0], variance, 1e-9)
	})
}

func TestFitFindsScatterAndIdleInput(t *testing.T) {
	for _, k := range Kernels {
		for _, n := range []int{200, wholeRuns + 1} {
			if n > wholeRuns && k != SquaredExponential {
				continue
			}
			fit, err := Fit(t.Context(), sample(4, n, 3, 0.1), Options{Kernel: k})
			if err != nil || fit.Stop != optimise.Converged {
				t.Fatal(k.Name(), fit, err)
			}
			near(t, k.Name()+" scatter", math.Sqrt(fit.Noise), 0.1, 0.015)
			if fit.Lengths[2] < 10*fit.Lengths[0] {
				t.Errorf("%s: lengths %v do not single out the idle input", k.Name(), fit.Lengths)
			}
		}
	}
}

func TestKnownNoiseStaysOutOfPredictions(t *testing.T) {
	data := sample(5, 300, 2, 0.3)
	data.Noise = slices.Repeat([]float64{0.09}, 300)
	fit, err := Fit(t.Context(), data, Options{})
	if err != nil {
		t.Fatal(err)
	}
	g, _ := New(SquaredExponential, data, fit.Hyperparameters)
	if _, variance := g.LeaveOneOut(); stat.Mean(variance, nil) > 0.02 {
		t.Errorf("mean predictive variance %g holds the declared 0.09", stat.Mean(variance, nil))
	}
}

func TestSketchKeepsDoublePrecisionForExactRuns(t *testing.T) {
	g, err := New(SquaredExponential, sample(6, 80, 2, 0), Hyperparameters{Amplitude: 1e3, Lengths: []float64{1, 3}, Noise: 1e-7})
	if err != nil {
		t.Fatal(err)
	}
	sketch := Moments{Mean: mat.NewDense(80, 1, nil)}
	Set{g}.Sketch(sketch, g.data.X)
	if !mat.Equal(sketch.Mean, predictAll(g, g.data.X).Mean) {
		t.Error("the sketch was rounded")
	}
}

func TestFailuresAreErrors(t *testing.T) {
	repeated := Data{X: mat.NewDense(2, 1, []float64{1, 1}), Y: []float64{1, 2}}
	if _, err := New(Matern32, repeated, Hyperparameters{Amplitude: 1, Lengths: []float64{1}}); !errors.Is(err, ErrSingular) {
		t.Errorf("repeated runs without noise: %v", err)
	}
	repeated.Y[0] = math.NaN()
	if _, err := Fit(t.Context(), repeated, Options{}); !errors.Is(err, ErrSingular) {
		t.Errorf("NaN output: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, sample(7, 20, 2, 0.1), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}
