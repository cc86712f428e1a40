package calibrate

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/rng"
)

// withSystematics adds a source of each kind, so that there are blocks and a low rank.
func (p *problem) withSystematics() *problem {
	m := len(p.measured.Values)
	p.measured.Systematics = []Source{{"shape", repeat(0.2, m)}, {"lumi", repeat(0.4, m)}}
	p.model.Systematics = map[string]Correlation{"shape": {Length: 0.2}, "lumi": {Correlation: "full", Across: Patterns{"all"}}}
	return p
}

func TestProjectionEqualsDenseGaussian(t *testing.T) {
	repeated := newProblem(1, 3, 5, 2, 30)
	repeated.basis.Vectors.SetRow(3, repeated.basis.Vectors.RawRowView(1))
	repeated.basis.Vectors.SetRow(0, make([]float64, 30))
	for name, p := range map[string]*problem{
		"diagonal":                          newProblem(1, 3, 4, 0, 25),
		"blocks and low rank":               newProblem(1, 3, 4, 6, 90).withSystematics(),
		"more dropped than observables":     newProblem(1, 3, 4, 30, 20).withSystematics(),
		"fewer observables than components": newProblem(1, 3, 8, 2, 3),
		"one observable":                    newProblem(1, 1, 1, 0, 1),
		"dependent vectors":                 repeated,
		"large blocks and rank":             newProblem(1, 2, 3, 70, 200),
	} {
		t.Run(name, func(t *testing.T) {
			post, x := p.posterior(), uniforms(2, 1000, len(p.space))
			batch, errs := logLikelihoods(post, x), dense(post.terms[0].data.errors)
			for i := 0; i < 1000; i += 111 {
				mean, cov := p.moments(x.RawRowView(i))
				want := denseLogDensity(p.measured.Values, mean, cov, errs)
				expect.Near(t, "log likelihood", batch[i], want, 1e-10*(1+math.Abs(want)))
				if alone := logLikelihoods(post, mat.NewDense(1, len(p.space), x.RawRowView(i))); alone[0] != batch[i] {
					t.Errorf("point %d gives %v alone and %v in a batch", i, alone[0], batch[i])
				}
			}
		})
	}
}

func TestRescalingAnObservableOnlyShiftsTheLikelihood(t *testing.T) {
	x := uniforms(2, 20, 3)
	want := logLikelihoods(newProblem(1, 3, 4, 6, 90).withSystematics().posterior(), x)
	for _, factor := range []float64{1e6, 1e-12} {
		p := newProblem(1, 3, 4, 6, 90).withSystematics()
		for _, list := range slices.Concat(pickRows(p.basis.Vectors), pickRows(p.basis.Dropped), [][]float64{
			p.basis.Centre, p.basis.Residual, p.basis.Residual, p.measured.Values, p.measured.Sigma,
			p.measured.Systematics[0].Errors, p.measured.Systematics[1].Errors,
		}) {
			list[7] *= factor
		}
		for i, got := range logLikelihoods(p.posterior(), x) {
			expect.Near(t, fmt.Sprint("at factor ", factor), got+math.Log(factor), want[i], 1e-9)
		}
	}
}

func pickRows(a *mat.Dense) (all [][]float64) {
	for i := range linalg.Rows(a) {
		all = append(all, a.RawRowView(i))
	}
	return all
}

var (
	inferRelative = &Discrepancy{Relative: &Amount{}}
	inferProcess  = &Discrepancy{GP: &GaussianProcess{}}
	inferAll      = &Discrepancy{Relative: &Amount{}, GP: &GaussianProcess{}}
	overlapping   = []Normalisation{{Name: "all", SD: 0.05}, {Name: "first", Groups: Patterns{"g0"}, SD: 0.1}}
)

// directOf is the analytic emulator's mean as a direct model with a Jacobian.
func directOf(e *analytic) Model {
	k, m := e.basis.Vectors.Dims()
	d, basis := len(e.space), likelihood.NewBasis(&e.basis, lists.Indices(m)).Latent
	jacobian := func(dst, jacobian, points *mat.Dense) {
		z := emulator.Moments{Mean: mat.NewDense(linalg.Rows(points), k, nil), MeanGrad: mat.NewDense(linalg.Rows(points), k*d, nil)}
		e.Components(z, points)
		for i := range linalg.Rows(points) {
			basis.Predict(dst.RawRowView(i), z.Mean.RawRowView(i))
			if jacobian != nil {
				mat.NewDense(m, d, jacobian.RawRowView(i)).Mul(e.basis.Vectors.T(), mat.NewDense(k, d, z.MeanGrad.RawRowView(i)))
			}
		}
	}
	return Model{Parameters: e.space.Names(), Jacobian: jacobian, Predict: func(dst, points *mat.Dense) error {
		jacobian(dst, nil, points)
		return nil
	}}
}

func TestGradients(t *testing.T) {
	for name, model := range map[string]ErrorModel{
		"fixed":          {},
		"normalisations": {Normalisation: overlapping},
		"relative":       {Discrepancy: inferRelative},
		"everything":     {Discrepancy: inferAll, Normalisation: overlapping},
		"counts":         {Likelihood: "poisson", Normalisation: overlapping},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProblem(3, 4, 3, 2, 20)
			if p.model = model; model.Likelihood == "poisson" {
				p.spread = 0.3
				for i, y := range p.measured.Values {
					p.measured.Values[i] = math.Round(y) * float64(min(i, 1))
				}
			}
			// The prior reorders, narrows and fixes the model's parameters.
			parameters := []Parameter{Uniform("p2", 0.2, 0.7), {Name: "p1", Fixed: new(0.4)}, Uniform("p0", 0, 1), Uniform("p3", 0, 1)}
			data := expect.Must(NewData(p.measured, model))
			post := posteriorOf(parameters, expect.Must(Emulated(p.analytic, data)), expect.Must(Direct(directOf(p.analytic), data)))
			x := uniforms(4, 3, len(post.free))
			_, exact := post.Gradients()
			checkGradient(t, exact, x)
			checkGradient(t, post.Approximate(x, false).Likelihood, x)
			values := make([]float64, 3)
			if exact(values, mat.DenseCopyOf(x), x); !slices.Equal(values, logLikelihoods(post, x)) {
				t.Error("the gradient comes with another value")
			}
		})
	}
}

func TestApproximationIsExactWhereItsVariancesAre(t *testing.T) {
	p := newProblem(1, 3, 8, 4, 40).withSystematics()
	p.model.Normalisation = overlapping
	post, x, got := p.posterior(), uniforms(2, 1, 5), []float64{0}
	post.Approximate(x, false).Likelihood(got, mat.DenseCopyOf(x), x)
	expect.Near(t, "approximate", got[0], logLikelihoods(post, x)[0], 1e-9)
}

func TestHotLoopsDoNotAllocate(t *testing.T) {
	p := newProblem(1, 17, 10, 20, 110)
	p.model = ErrorModel{Discrepancy: inferRelative, Normalisation: overlapping}
	post, x := p.posterior(), uniforms(2, 32, 20)
	prior, exact := post.Gradients()
	dst, grad := make([]float64, 32), mat.DenseCopyOf(x)
	for name, f := range map[string]sampler.Gradient{"prior": prior, "exact": exact, "approximate": post.Approximate(x, false).Likelihood} {
		// Under the race detector a pool drops one item in four, so take the best run.
		fewest := math.Inf(1)
		for range 10 {
			fewest = min(fewest, testing.AllocsPerRun(1, func() { f(dst, grad, x) }))
		}
		if fewest > 0 {
			t.Errorf("%s allocates %v times", name, fewest)
		}
	}
}

func TestNuisancesAgainstDenseGaussian(t *testing.T) {
	for name, c := range map[string]struct {
		discrepancy *Discrepancy
		tolerance   float64 // as stated in docs/errors.md
	}{
		"none":      {nil, 1e-9},
		"relative":  {inferRelative, 1e-6},
		"amplitude": {&Discrepancy{GP: &GaussianProcess{Length: &Amount{Fixed: new(0.5)}}}, 1e-6},
		"process":   {inferProcess, 1e-4},
		"all":       {inferAll, 2e-3},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProblem(5, 2, 3, 2, 40).withSystematics()
			p.model.Discrepancy, p.model.Normalisation = c.discrepancy, overlapping
			post := p.posterior()
			x := uniforms(6, 12, len(post.free))
			for i := range linalg.Rows(x) { // near the fit, and down to the smallest sizes
				for j, u := range x.RawRowView(i) {
					if x.Set(i, j, 0.45+0.1*u); j >= 4 {
						x.Set(i, j, u*u*float64(min(i, 1)))
					}
				}
			}
			worst, reference := 0.0, post.terms[0].data.discrepancy.reference
			for i, got := range logLikelihoods(post, x) {
				value := map[string]float64{"gp_length": 0.5}
				for j, name := range names(post.free) {
					value[name] = post.Values(x).At(i, j)
				}
				mean, cov := p.moments(x.RawRowView(i)[:2])
				floats.Scale(value["all"], mean)
				floats.Scale(value["first"], mean[:10])
				y, extra := p.measured.Values, mat.NewDense(40, 40, nil)
				extra.Apply(func(a, b int, _ float64) float64 {
					h := math.Sqrt(5) * math.Abs(float64(a-b)) / 9 / value["gp_length"]
					v := value["gp_amplitude"] * value["gp_amplitude"] * (1 + h + h*h/3) * math.Exp(-h)
					if a == b {
						v += value["discrepancy"] * value["discrepancy"]
					} else if a/10 != b/10 {
						v = 0
					}
					return v * reference[a] * reference[b]
				}, extra)
				worst = max(worst, math.Abs(got-denseLogDensity(y, mean, cov, extra, dense(post.terms[0].data.errors))))
			}
			expect.Near(t, "largest error", worst, 0, c.tolerance)
		})
	}
}

func TestLargeNodesAreFactoredAtEveryStep(t *testing.T) {
	p := newProblem(5, 2, 3, 0, 400)
	term := expect.Must(Direct(directOf(p.analytic), expect.Must(NewData(p.measured, ErrorModel{Discrepancy: inferAll}))))
	post, x := posteriorOf(p.parameters, term), uniforms(1, 2, 5)
	if _, untabulated := post.terms[0].density.(likelihood.Parametric); !untabulated {
		t.Fatal("the grid would take more than its limit")
	}
	_, gradient := post.Gradients()
	checkGradient(t, gradient, x)
}

func TestLeavingOutAGroupEqualsNeverHavingIt(t *testing.T) {
	p := newProblem(1, 2, 3, 2, 30)
	p.model = decoded[ErrorModel]("{discrepancy: {gp: {length: 0.3}, groups: g2}, normalisation: [{name: n, sd: 0.1, groups: g1}]}")
	without := posteriorOf(p.parameters, expect.Must(p.posterior().Terms()[0].WithoutGroup("g0")))
	m := &p.measured
	m.Observables, m.Values, m.Sigma, m.Groups, m.X = m.Observables[10:], m.Values[10:], m.Sigma[10:], m.Groups[10:], m.X[10:]
	if x := uniforms(1, 3, 4); !floats.EqualApprox(logLikelihoods(without, x), logLikelihoods(p.posterior(), x), 1e-9) {
		t.Errorf("got %v, want %v", logLikelihoods(without, x), logLikelihoods(p.posterior(), x))
	}
}

// With 2,000 bins of 10% error, the tangent at the data would be 9 sds off.
func TestTransformsDoNotBiasManyObservables(t *testing.T) {
	const m, truth = 2000, 0.5
	p, random := newProblem(1, 1, 1, 0, m), rng.New(1, "noise")
	p.weights.Set(0, 0, 1)
	p.bend, p.spread = 0, 0
	p.basis.Transforms = slices.Repeat([]emulator.Transform{emulator.Log}, m)
	p.basis.Centre, p.basis.Residual, p.basis.Vectors = repeat(0, m), repeat(0, m), mat.NewDense(1, m, repeat(1, m))
	p.basis.Low, p.basis.High = repeat(1, m), repeat(math.E, m)
	sigma := 0.1 * math.Exp(truth)
	for i := range m {
		p.measured.Values[i], p.measured.Sigma[i] = math.Exp(truth)+sigma*random.NormFloat64(), sigma
	}
	p.measured.Values[3], p.measured.Values[4] = -0.1, 0
	best, sd := math.Log(stat.Mean(p.measured.Values, nil)), 0.1/math.Sqrt(m)
	x := mat.NewDense(3, 1, []float64{best - sd, best, best + sd})
	for i, got := range logLikelihoods(p.posterior(), x) {
		want := 0.0
		for _, y := range p.measured.Values {
			want += distuv.Normal{Mu: math.Exp(x.At(i, 0)), Sigma: sigma}.LogProb(y)
		}
		expect.Near(t, "log likelihood in the data's units", got, want, 0.005)
	}
}

func TestCounts(t *testing.T) {
	counts := []float64{0, 3, 12, 9, 14, 7}
	measured := Measurements{Observables: numbered("y", 6), Values: counts}
	data := expect.Must(NewData(measured, ErrorModel{Likelihood: "poisson"}))
	exact := func(lambda func(i int) float64) (sum float64) {
		for i, n := range counts {
			sum += distuv.Poisson{Lambda: lambda(i)}.LogProb(n)
		}
		return sum
	}

	flat := Function([]string{"rate"}, func(y, theta []float64) { copy(y, repeat(theta[0], 6)) })
	got := logLikelihoods(posteriorOf([]Parameter{Uniform("rate", -10, 10)}, expect.Must(Direct(flat, data))), mat.NewDense(2, 1, []float64{0.9, 0.1}))
	expect.Near(t, "direct", got[0], exact(func(int) float64 { return 8 }), 1e-12)
	if !math.IsInf(got[1], -1) {
		t.Errorf("a negative expectation gives %v", got[1])
	}

	// The emulator's error moves all bins together: integrate it numerically.
	for _, g := range []emulator.Transform{emulator.Identity, emulator.Log, {Power: 0.5}} {
		p := newProblem(1, 1, 1, 0, 6)
		p.weights.Set(0, 0, 1)
		p.bend, p.spread = 0, 0.1
		p.basis.Transforms, p.basis.Residual = slices.Repeat([]emulator.Transform{g}, 6), repeat(0, 6)
		p.basis.Centre, p.basis.Vectors = repeat(g.Apply(6), 6), mat.NewDense(1, 6, repeat(3*g.Slope(7.5), 6))
		post := posteriorOf(p.parameters, expect.Must(Emulated(p.analytic, data)))
		for _, u := range []float64{0.1, 0.5, 0.9} {
			mean, cov := p.moments([]float64{u})
			sum := 0.0
			for xi := -4.0; xi < 4; xi += 0.01 {
				lambda := g.Invert(mean[0] + xi*math.Sqrt(cov.At(0, 0)))
				sum += 0.01 * distuv.UnitNormal.Prob(xi) * math.Exp(exact(func(int) float64 { return max(lambda, 1e-9) }))
			}
			expect.Near(t, fmt.Sprint("emulated with ", g), logLikelihoods(post, mat.NewDense(1, 1, []float64{u}))[0], math.Log(sum), 0.15)
		}
	}
}

func TestTermVariants(t *testing.T) {
	p := newProblem(1, 3, 4, 6, 90).withSystematics()
	term, x := p.posterior().Terms()[0], uniforms(2, 1, 3)
	mean, cov := p.moments(x.RawRowView(0))
	y, errs := p.measured.Values, dense(term.data.errors)
	at := func(term *Term) float64 { return logLikelihoods(posteriorOf(p.parameters, term), x)[0] }

	expect.Near(t, "other values", at(expect.Must(term.WithValues(mean))), denseLogDensity(mean, mean, cov, errs), 1e-9)
	expect.Near(t, "no emulator error", at(expect.Must(term.WithoutEmulatorError())), denseLogDensity(y, mean, errs), 1e-9)
	expect.Near(t, "without a group", at(expect.Must(term.WithoutGroup("g0"))),
		denseLogDensity(y[10:], mean[10:], cov.Slice(10, 90, 10, 90), errs.Slice(10, 90, 10, 90)), 1e-9)
	expect.Near(t, "the original afterwards", at(term), denseLogDensity(y, mean, cov, errs), 1e-9)
	if _, err := term.WithValues(repeat(math.NaN(), 90)); err == nil {
		t.Error("NaN was taken for a measurement")
	}
}

func TestTermsShareParametersByName(t *testing.T) {
	a, b := newProblem(1, 2, 2, 0, 5), newProblem(2, 2, 2, 0, 5)
	parameters := []Parameter{Uniform("other", 0, 1), Uniform("p0", 0, 1), Uniform("p1", 0, 1)}
	joint := posteriorOf(parameters, a.posterior().Terms()[0], b.posterior().Terms()[0].Renamed(map[string]string{"p1": "other"}))
	want := logLikelihoods(a.posterior(), mat.NewDense(1, 2, []float64{0.2, 0.3}))[0] +
		logLikelihoods(b.posterior(), mat.NewDense(1, 2, []float64{0.2, 0.1}))[0]
	expect.Near(t, "joint", logLikelihoods(joint, mat.NewDense(1, 3, []float64{0.1, 0.2, 0.3}))[0], want, 1e-12)

	_, err := NewPosterior(expect.Must(NewPrior(parameters[:2], Joint{})), joint.Terms()...)
	refused(t, err, "p1 is not among")
	parameters[1] = Parameter{Name: "p0", Range: []float64{0.1, 1}, Scale: "log"}
	_, err = NewPosterior(expect.Must(NewPrior(parameters, Joint{})), joint.Terms()...)
	refused(t, err, "p0 has another scale")
	a.measured.Observables = []string{"y0", "y1", "y2", "y3", "Y4"}
	_, err = Emulated(a.analytic, expect.Must(NewData(a.measured, ErrorModel{})))
	refused(t, err, "does not predict Y4", "is y4")
}

func TestNuisancesShareByName(t *testing.T) {
	term := func(system string, n Normalisation) *Term {
		p := newProblem(1, 1, 1, 0, 5)
		p.measured.System, p.model = system, ErrorModel{Discrepancy: inferRelative, Normalisation: []Normalisation{n}}
		return p.posterior().Terms()[0]
	}
	prior, lumi := expect.Must(NewPrior([]Parameter{Uniform("p0", 0, 1)}, Joint{})), Normalisation{Name: "lumi", SD: 0.1}
	got := names(expect.Must(NewPosterior(prior, term("a", lumi), term("b", lumi))).Parameters())
	if want := []string{"p0", "lumi", "a_discrepancy", "b_discrepancy"}; !slices.Equal(got, want) {
		t.Errorf("parameters are %v, want %v", got, want)
	}
	_, err := NewPosterior(prior, term("a", lumi), term("b", Normalisation{Name: "lumi", SD: 0.2}))
	refused(t, err, "lumi has the name of another")
}

func TestFailuresOfAModel(t *testing.T) {
	data := expect.Must(NewData(Measurements{Observables: []string{"y"}, Values: []float64{1}, Sigma: []float64{1}}, ErrorModel{}))
	parameters, x := []Parameter{Uniform("a", -1, 1)}, mat.NewDense(2, 1, []float64{0.25, 1})
	root := Function([]string{"a"}, func(y, theta []float64) { y[0] = math.Sqrt(theta[0]) })
	post := posteriorOf(parameters, expect.Must(Direct(root, data)))
	if got := logLikelihoods(post, x); !math.IsInf(got[0], -1) || got[1] != -math.Log(2*math.Pi)/2 {
		t.Errorf("got %v: only the NaN should be rejected", got)
	}
	if _, gradient := post.Gradients(); gradient != nil || post.Approximates() {
		t.Error("a model without a Jacobian offers gradients")
	}
	dead := errors.New("the plugin died")
	root.Predict = func(_, _ *mat.Dense) error { return dead }
	if err := posteriorOf(parameters, expect.Must(Direct(root, data))).LogLikelihood(make([]float64, 2), x); !errors.Is(err, dead) {
		t.Errorf("got %v, want the model's error", err)
	}

	p := newProblem(1, 1, 2, 0, 5)
	p.spread = math.NaN()
	if got := logLikelihoods(p.posterior(), x); !math.IsInf(got[0], -1) {
		t.Errorf("a NaN variance gives %v", got[0])
	}
}

func BenchmarkLikelihood(b *testing.B) {
	for name, model := range map[string]ErrorModel{
		"fixed": {}, "normalised": {Normalisation: overlapping},
		"relative": {Discrepancy: inferRelative}, "process": {Discrepancy: inferProcess}, "both": {Discrepancy: inferAll},
	} {
		p := newProblem(1, 17, 10, 100, 110)
		p.model = model
		post := p.posterior()
		x := uniforms(1, 64, len(post.free))
		_, exact := post.Gradients()
		for kind, f := range map[string]sampler.Gradient{"exact": exact, "approximate": post.Approximate(x, false).Likelihood} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				dst, grad := make([]float64, 64), mat.DenseCopyOf(x)
				f(dst, grad, x)
				for b.Loop() {
					f(dst, grad, x)
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(64*b.N), "ns/point")
			})
		}
	}
}

func BenchmarkSetUp(b *testing.B) {
	for _, size := range [][2]int{{100, 110}, {400, 10_000}} {
		p := newProblem(1, 17, 10, size[0], size[1])
		b.Run(fmt.Sprint(size[1]), func(b *testing.B) {
			for b.Loop() {
				p.posterior()
			}
		})
	}
}

// With data this precise, the emulator's variance sets the whole likelihood.
func TestApproximationFollowsVariancesThatMatter(t *testing.T) {
	p := newProblem(3, 4, 3, 0, 20)
	floats.Scale(0.01, p.measured.Sigma)
	clear(p.basis.Residual)
	post, x := p.posterior(), uniforms(4, 200, 4)
	miss := func(near *mat.Dense) float64 {
		approximate, values := post.Approximate(near, false).Likelihood, make([]float64, 200)
		checkGradient(t, approximate, linalg.View(x, 0, 3, 0, 4))
		approximate(values, mat.NewDense(200, 4, nil), x)
		floats.Sub(values, logLikelihoods(post, x))
		return stat.StdDev(values, nil)
	}
	// Twenty points are too few to model the variances, which then stay frozen.
	if modelled, frozen := miss(x), miss(linalg.View(x, 0, 20, 0, 4)); modelled > frozen/3 {
		t.Errorf("the approximation misses by %g, and by %g with frozen variances", modelled, frozen)
	}
}
