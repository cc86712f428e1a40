package calibrate

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

func matern(distance, length float64) float64 {
	h := math.Sqrt(5) * math.Abs(distance) / length
	return (1 + h + h*h/3) * math.Exp(-h)
}

// curvesAt returns rows of the curve y at some points in [0, 1], at each setting of the control c.
func curvesAt(points int, settings ...float64) Measurements {
	m := Measurements{Controls: []Control{{Name: "c"}}}
	for _, c := range settings {
		for i, x := range floats.Span(make([]float64, points), 0, 1) {
			m.Observables, m.Groups, m.X = append(m.Observables, fmt.Sprint("y", i)), append(m.Groups, "y"), append(m.X, x)
			m.Controls[0].Values = append(m.Controls[0].Values, c)
		}
	}
	return m
}

// slope is the model y = 1 + a·c·x of such rows.
func slope(points int) Model {
	model := Function([]string{"a", "c"}, func(y, p []float64) {
		for i := range y {
			y[i] = 1 + p[0]*p[1]*float64(i)/float64(points-1)
		}
	})
	model.Observables = numbered("y", points)
	return model
}

// sharedKernel returns the covariance of such rows at unit amplitude, if the settings span 1.
func sharedKernel(m Measurements, lengthX, lengthC float64) *mat.Dense {
	k, c := mat.NewDense(len(m.X), len(m.X), nil), m.Controls[0].Values
	k.Apply(func(i, j int, _ float64) float64 { return matern(m.X[i]-m.X[j], lengthX) * matern(c[i]-c[j], lengthC) }, k)
	return k
}

func TestSharedProcessAgainstDenseGaussian(t *testing.T) {
	for name, c := range map[string]struct {
		points, settings  int
		length, tolerance float64 // as stated in docs/errors.md
	}{
		"exact":        {5, 4, 0.3, 1e-3},
		"long":         {30, 20, 2, 0.05},
		"interpolated": {30, 20, 0.5, 1},
	} {
		m, random := curvesAt(c.points, floats.Span(make([]float64, c.settings), 1, 2)...), rng.New(1, "data")
		n := len(m.X)
		k, mean := sharedKernel(m, c.length, 2*c.length), make([]float64, n)
		k.Scale(0.05*0.05, k)
		for i := range n {
			m.Sigma, mean[i] = append(m.Sigma, 0.005*(1+m.X[i])), 1+0.5*m.Controls[0].Values[i]*m.X[i]
			k.Set(i, i, k.At(i, i)+m.Sigma[i]*m.Sigma[i]+0.004*0.004)
		}
		lower := mat.DenseCopyOf(k)
		linalg.FactorLower(lower)
		deviates := normals(random, 1, n, 1).RawRowView(0)
		for i := range n {
			m.Values = append(m.Values, mean[i]+linalg.Dot(deviates[:i+1], lower.RawRowView(i)))
		}
		data := expect.Must(NewData(m, decoded[ErrorModel]("{discrepancy: {gp: {absolute: true, amplitude: {range: [0, 1]}}}, noise: {range: [0, 0.1]}}")))
		post := posteriorOf([]Parameter{Uniform("a", 0, 1)}, expect.Must(Direct(slope(c.points), data)))
		x := post.Working(mat.NewDense(1, 5, []float64{0.5, 0.05, c.length, 2 * c.length, 0.004}))
		got, want := logLikelihoods(post, x)[0], denseLogDensity(m.Values, mean, k)
		t.Log(name, got-want)
		expect.Near(t, name, got, want, c.tolerance)
	}
}

// The gridded likelihood must equal the one that factors the whole covariance, under either kind of model.
func TestSharedProcessWithEveryOtherError(t *testing.T) {
	p := newProblem(3, 2, 3, 2, 30).withSystematics()
	p.basis.Transforms[4], p.basis.Centre[4] = emulator.Log, math.Log(10)
	p.model.Normalisation, p.model.Noise = overlapping, &Amount{Range: []float64{0.01, 1}}
	p.model.Discrepancy = decoded[*Discrepancy](`{relative: {}, gp: {across: all, length: {range: [0.1, 2]}}}`)
	data := expect.Must(NewData(p.measured, p.model))
	for name, term := range map[string]*Term{"emulated": expect.Must(Emulated(p.analytic, data)), "direct": expect.Must(Direct(directOf(p.analytic), data))} {
		post := posteriorOf(p.parameters, term)
		b, x := post.terms[0], uniforms(1, 3, len(post.free))
		_, gradient := post.Gradients()
		checkGradient(t, gradient, x)
		for i, got := range logLikelihoods(post, x) {
			whole, dense, want := *b, *b.Term, make([]float64, 3)
			whole.Term, dense.density = &dense, expect.Must(b.forward.Likelihood(b.data.covariance(post.Values(x).RawRowView(i)[4:])))
			expect.Near(t, name, got, expect.Must(want, whole.add(want, nil, x))[i], 0.02)
		}
	}
}

// Sixteen shots of y = a·(1 + x) are all 3% high. Each group's own process would leave a at 1.030 ± 0.001.
func TestACommonBiasDoesNotAverageAway(t *testing.T) {
	var m Measurements
	random := rng.New(1, "noise")
	for i := range 160 {
		x := float64(i%10) / 9
		m.Groups, m.X, m.Values = append(m.Groups, fmt.Sprint("shot", i/10)), append(m.X, x), append(m.Values, 1.03*(1+x)+0.02*random.NormFloat64())
	}
	m.Observables, m.Sigma = numbered("y", 160), repeat(0.02, 160)
	model := Function([]string{"a"}, func(y, a []float64) {
		for i := range y {
			y[i] = a[0] * (1 + m.X[i])
		}
	})
	data := expect.Must(NewData(m, decoded[ErrorModel]("discrepancy: {gp: {}, across: all}")))
	post := posteriorOf([]Parameter{Uniform("a", 0.5, 1.5)}, expect.Must(Direct(model, data)))
	r, s := calibrated(t, post, 400)
	t.Log(s[0], r.Evaluations)
	if s[0].Q05 > 1 {
		t.Errorf("a is %+v", s[0])
	}
	for _, o := range expect.Must(post.Assess(r, 1)).Fits[0].Observables[:10] { // δ makes up what a lacks
		expect.Near(t, "fitted curve", o.Posterior.Median+o.Discrepancy.Median, 1.03*(1+o.X), 0.03)
		expect.Near(t, "width of δ", o.Discrepancy.Q95-o.Discrepancy.Q05, 3.29*s[0].SD*(1+o.X), s[0].SD*(1+o.X))
	}
}

func TestDiscrepancyAtFurtherRows(t *testing.T) {
	m, more, both := curvesAt(4, 1, 1.4, 2), curvesAt(4, 1.7, 2.5), curvesAt(4, 1, 1.4, 2, 1.7, 2.5)
	m.Values, m.Sigma = repeat(2, 12), repeat(1, 12)
	data := expect.Must(NewData(m, decoded[ErrorModel]("discrepancy: {gp: {amplitude: 0.5, lengths: {c: 0.7}}}")))
	for _, form := range []string{"gridded", "whole"} {
		if got := dense(expect.Must(data.discrepancyWith(more, repeat(2, 8), []float64{0.4}))); !mat.EqualApprox(got, sharedKernel(both, 0.4, 0.7), 1e-5) {
			t.Errorf("%s, the covariance is\n%.3f", form, mat.Formatted(got))
		}
		data.discrepancy.processes[0].grid = nil
	}
}

// With a flat prior on the mean and one flat in ln σ, the mean has Student's distribution.
func TestUnknownNoise(t *testing.T) {
	const n = 12
	y := normals(rng.New(1, "noise"), 1, n, 0.3).RawRowView(0)
	mean, sd := stat.MeanStdDev(y, nil)
	model := Function([]string{"m"}, func(y, m []float64) { copy(y, repeat(m[0], n)) })
	settings := decoded[ErrorModel]("noise: {range: [0.001, 10], scale: log}")
	m := Measurements{Observables: numbered("y", n), Values: y}
	_, s := calibrated(t, posteriorOf([]Parameter{Uniform("m", -3, 3)}, expect.Must(Direct(model, expect.Must(NewData(m, settings))))), 2000)
	const t95, medianChi2 = 1.7959, 10.341 // for 11 degrees of freedom
	expect.Near(t, "95% quantile of the mean", s[0].Q95, mean+t95*sd/math.Sqrt(n), 0.01)
	expect.Near(t, "median of "+s[1].Name, s[1].Median, sd*math.Sqrt((n-1)/medianChi2), 0.01)

	m.Sigma = repeat(0.3, n)
	post := posteriorOf([]Parameter{Uniform("m", -3, 3)}, expect.Must(Direct(model, expect.Must(NewData(m, settings)))))
	expect.Near(t, "in quadrature", logLikelihoods(post, post.Working(mat.NewDense(1, 2, []float64{0, 0.4})))[0],
		denseLogDensity(y, repeat(0, n), mat.NewDiagDense(n, repeat(0.25, n))), 1e-6)
}

func TestWrongSharingAndNoiseAreRefused(t *testing.T) {
	for settings, want := range map[string]string{
		"noise: {}":                                      "needs a range",
		"noise: {range: [-1, 1]}":                        "cannot be negative",
		"discrepancy: {gp: {lengths: {R: 1}}}":           "R is not a control",
		"discrepancy: {gp: {across: [C]}}":               `no group matches "C"`,
		"discrepancy: {gp: {across: all}, across: none}": "also given",
		"discrepancy: {relative: 0.1, across: all}":      "only a gp",
	} {
		_, err := NewData(fourBins(), decoded[ErrorModel]("{systematics: {taa: none}, "+settings+"}"))
		refused(t, err, want)
	}
}
