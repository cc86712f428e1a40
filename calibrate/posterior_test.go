package calibrate

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// meanOf returns the posterior of one mean, a, that every bin measures.
func meanOf(a Parameter, m Measurements, model string) *Posterior {
	m.Observables = numbered("y", len(m.Values))
	same := Function([]string{"a"}, func(y, theta []float64) {
		for i := range y {
			y[i] = theta[0]
		}
	})
	return posteriorOf([]Parameter{a}, expect.Must(Direct(same, expect.Must(NewData(m, decoded[ErrorModel](model))))))
}

func TestConjugateNormal(t *testing.T) {
	a := Parameter{Name: "a", Range: []float64{-20, 20}, Prior: &Distribution{Normal: &Normal{Mean: 1, SD: 2}}}
	post := meanOf(a, Measurements{Values: []float64{3}, Sigma: []float64{1}}, "{}")
	r, summaries := calibrated(t, post, 4000)
	s, mean, sd := summaries[0], 2.6, math.Sqrt(0.8)
	expect.Near(t, "mean", s.Mean, mean, 4*s.MCSE)
	expect.Near(t, "error of the mean", s.MCSE, sd/math.Sqrt(s.ESS), 0.2*s.MCSE)
	expect.Near(t, "sd", s.SD, sd, 0.05*sd)
	expect.Near(t, "q95", s.Q95, mean+1.645*sd, 0.15*sd)
	expect.Near(t, "hpd90", s.HPD90[0], mean-1.645*sd, 0.25*sd)
	expect.Near(t, "evidence", r.Evidence.Value, distuv.Normal{Mu: 1, Sigma: math.Sqrt(5)}.LogProb(3), 4*r.Evidence.Error)
	expect.Near(t, "stored log prior", r.LogPrior[0], distuv.Normal{Mu: 1, Sigma: 2}.LogProb(r.Draws.At(0, 0)), 1e-9)
	assessment := expect.Must(post.Assess(r, 1))
	if len(assessment.Findings) > 0 {
		t.Errorf("a sound analysis has the findings %v", assessment.Findings)
	}
	o := assessment.Fits[0].Observables[0]
	expect.Near(t, "prior band", o.Prior.Q95, 1+2*1.645, 0.5)
	expect.Near(t, "posterior band", o.Posterior.Q05, s.Q05, 0.2)
	expect.Near(t, "pull", o.Pull, 0.4, 0.1)
}

func TestEvidenceCountsTheErrorOfAConstraintsShare(t *testing.T) {
	// With a likelihood of one the sampler's own error is small, and the evidence is one.
	prior := expect.Must(NewPrior([]Parameter{{Name: "a", Range: []float64{0, 1}}}, Joint{Constraints: []string{"a < 0.05"}}))
	post, options := expect.Must(NewPosterior(prior)), sampler.Options{Method: "rejection"}
	e := expect.Must(post.Calibrate(t.Context(), options, 1, sampler.Hooks{})).Evidence
	expect.Near(t, "error", e.Error, math.Sqrt(0.95/enoughKept), 1e-5)
	expect.Near(t, "evidence", e.Value, 0, 4*e.Error)
}

func TestSharedSystematicDoesNotAverageAway(t *testing.T) {
	m := Measurements{Values: repeat(0, 10), Sigma: repeat(0.1, 10), Systematics: []Source{{"lumi", repeat(1, 10)}}}
	_, s := calibrated(t, meanOf(Uniform("a", -8, 8), m, "systematics: {lumi: full}"), 4000)
	expect.Near(t, "sd", s[0].SD, 1, 0.04)
}

func TestNormalisationIsMarginalisedAndReported(t *testing.T) {
	m := Measurements{Values: []float64{10, 12}, Sigma: []float64{0.1, 0.1}, Groups: []string{"absolute", "scaled"}}
	_, s := calibrated(t, meanOf(Uniform("a", 5, 15), m, "normalisation: [{name: lumi, sd: 0.3, groups: scaled}]"), 2000)
	expect.Near(t, "a", s[0].Mean, 10, 0.02)
	expect.Near(t, "lumi", s[1].Mean, 1.2, 0.003)
	expect.Near(t, "its sd", s[1].SD, math.Hypot(0.01, 0.012), 0.0015)
	if s[0].Nuisance || !s[1].Nuisance || s[1].Name != "lumi" {
		t.Errorf("the summaries are %+v", s)
	}
}

func TestPoissonRateHasItsGammaPosterior(t *testing.T) {
	post := meanOf(Uniform("a", 0, 10), Measurements{Values: []float64{0, 2, 1, 0, 4}}, "likelihood: poisson")
	r, s := calibrated(t, post, 4000)
	expect.Near(t, "mean", s[0].Mean, 8.0/5, 0.04)
	expect.Near(t, "sd", s[0].SD, math.Sqrt(8)/5, 0.03)
	if findings := expect.Must(post.Assess(r, 1)).Findings; len(findings) > 0 {
		t.Errorf("sound counts have the findings %v", findings)
	}
}

// Nature bends by up to 15% about the line that the model assumes.
func TestDiscrepancyRestoresCoverage(t *testing.T) {
	const bins, trials, truth = 12, 6, 2.0
	line := func(y, theta []float64) {
		for i := range y {
			y[i] = theta[0] * (1 + float64(i)/bins)
		}
	}
	covered := map[string]int{}
	for trial := range trials {
		random := rng.New(1, "nature", trial)
		m := Measurements{Observables: numbered("y", bins), Values: make([]float64, bins), Sigma: repeat(0.02, bins)}
		line(m.Values, []float64{truth})
		phase := 2 * math.Pi * (float64(trial) + 0.25) / trials
		for i := range bins {
			m.X = append(m.X, float64(i))
			m.Values[i] = m.Values[i]*(1+0.15*math.Sin(phase+4*float64(i)/bins)) + 0.02*random.NormFloat64()
		}
		for _, model := range []string{"{}", "discrepancy: {gp: {}}"} {
			term := expect.Must(Direct(Function([]string{"a"}, line), expect.Must(NewData(m, decoded[ErrorModel](model)))))
			if _, s := calibrated(t, posteriorOf([]Parameter{Uniform("a", 0, 5)}, term), 100); s[0].Q05 < truth && truth < s[0].Q95 {
				covered[model]++
			}
		}
	}
	if covered["{}"] > 1 || covered["discrepancy: {gp: {}}"] < trials-1 {
		t.Errorf("of %d intervals, these cover the truth: %v", trials, covered)
	}
}

func TestRelativeDiscrepancyIsRecovered(t *testing.T) {
	p, random := newProblem(1, 2, 2, 0, 300), rng.New(1, "scatter")
	for i := range p.measured.Values {
		p.measured.Values[i] *= 1 + 0.08*random.NormFloat64()
	}
	p.model.Discrepancy = inferRelative
	r, s := calibrated(t, p.posterior(), 400)
	expect.Near(t, "discrepancy", s[2].Mean, 0.08, 3*s[2].SD)
	if findings := expect.Must(p.posterior().Assess(r, 1)).Findings; Verdict(findings) != Pass || s[2].SD > 0.006 {
		t.Errorf("the sd is %g, with the findings %v", s[2].SD, findings)
	}
}

// Errors of 20% of each measured value would give a mean 8% too low, or 9 sds.
func TestRelativeDiscrepancyDoesNotFavourLowValues(t *testing.T) {
	random, m := rng.New(1, "scatter"), Measurements{Sigma: repeat(1e-3, 500)}
	for range 500 {
		m.Values = append(m.Values, 1+0.2*random.NormFloat64())
	}
	s := Describe(exactDraws(meanOf(Uniform("a", 0, 3), m, "discrepancy: {relative: 0.2}")).Draws.RawMatrix().Data)
	expect.Near(t, "mean", s.Mean, stat.Mean(m.Values, nil), 0.001)
	expect.Near(t, "sd", s.SD, 0.2/math.Sqrt(500), 0.0005)
}

func TestSimulatedDataHaveTheLikelihoodsMoments(t *testing.T) {
	const n, m = 3000, 70
	p := newProblem(1, 1, 2, 3, m).withSystematics()
	post, draws := p.posterior(), mat.NewDense(n, m, nil)
	for i := range n {
		draws.SetRow(i, expect.Must(post.simulate(0, []float64{0.3}, nil, uint64(i))).Values())
	}
	mean, want := p.moments([]float64{0.3})
	want.Add(want, dense(post.terms[0].data.errors))
	var got mat.SymDense
	stat.CovarianceMatrix(&got, draws, nil)
	if !mat.EqualApprox(&got, want, 0.035) || !floats.EqualApprox(linalg.ColumnMeans(draws), mean, 0.004) {
		t.Error("the simulations have another mean or covariance")
	}
	counts := meanOf(Uniform("a", 0, 1), Measurements{Values: repeat(0, 1000)}, "{likelihood: poisson, normalisation: [{name: n, sd: 0.5}]}")
	expect.Near(t, "counts about a run", stat.Mean(expect.Must(counts.simulate(0, []float64{0.5, 2}, repeat(3, 1000), 1)).Values(), nil), 6, 0.3)
}

// The squared distance of a simulation has the mean χ² + the number of statistics.
func TestDistanceAddsTheDatasNoise(t *testing.T) {
	const n = 4000
	seeds, dst := make([]uint64, n), make([]float64, n)
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	meanSquare := func(p *Posterior, u float64) float64 {
		return stat.MomentAbout(2, expect.Must(dst, p.Distance(dst, mat.NewDense(n, 1, repeat(u, n)), seeds)), 0, nil)
	}
	m := Measurements{Values: []float64{100, 100}, Sigma: []float64{2, 2}}
	expect.Near(t, "gaussian", meanSquare(meanOf(Uniform("a", 0, 208), m, "{}"), 0.5), 2*4+2, 0.4)
	expect.Near(t, "counts", meanSquare(meanOf(Uniform("a", 0, 200), m, "likelihood: poisson"), 0.5), 2, 0.15)
	refused(t, meanOf(Uniform("a", 0, 1), m, "discrepancy: {relative: {}}").Distance(dst, uniforms(1, 1, 2), seeds), "abc cannot infer")

	p := newProblem(1, 1, 1, 0, 50)
	p.weights.Set(0, 0, 0)
	p.measured.Values, p.basis.Residual, p.basis.Vectors = repeat(10, 50), repeat(0, 50), mat.NewDense(1, 50, repeat(0.3, 50))
	expect.Near(t, "emulated", meanSquare(p.posterior(), 0.5), 1+50*0.025, 0.2)
	p.measured.Values, p.basis.Centre, p.basis.High = repeat(100, 50), repeat(100, 50), repeat(200, 50)
	p.basis.Residual, p.model.Likelihood = repeat(100, 50), "poisson"
	expect.Near(t, "emulated counts, with twice their variance", meanSquare(p.posterior(), 0.5), 2*50, 2)
}

func TestStochasticModelNeedsABC(t *testing.T) {
	noisy := Model{Parameters: []string{"a"}, Simulate: func(dst, points *mat.Dense, seeds []uint64) error {
		for i, seed := range seeds {
			dst.Set(i, 0, points.At(i, 0)+0.3*rng.New(seed, "simulator").NormFloat64())
		}
		return nil
	}}
	data := expect.Must(NewData(Measurements{Observables: []string{"y"}, Values: []float64{1}, Sigma: []float64{0.4}}, ErrorModel{}))
	post := posteriorOf([]Parameter{Uniform("a", -3, 5)}, expect.Must(Direct(noisy, data)))
	refused(t, post.LogLikelihood([]float64{0}, uniforms(1, 1, 1)), "abc")
	r := expect.Must(post.Calibrate(t.Context(), sampler.Options{Method: "abc"}, 1, sampler.Hooks{}))
	expect.Near(t, "sd", post.Summarise(r)[0].SD, 0.5, 0.05)
	if findings := expect.Must(post.Assess(r, 1)).Findings; Verdict(findings) != Pass {
		t.Errorf("the findings are %v", findings)
	}
}

func TestIntervalsOfHighestDensity(t *testing.T) {
	random := rng.New(1, "draws")
	draw := func(n int, f func() float64) []float64 {
		draws := make([]float64, n)
		for i := range draws {
			draws[i] = f()
		}
		return draws
	}
	s := Describe(draw(20_000, random.ExpFloat64))
	expect.Near(t, "exponential, low", s.HPD90[0], 0, 0.002)
	expect.Near(t, "exponential, high", s.HPD90[1], math.Log(10), 0.06)
	expect.Near(t, "exponential, q05", s.Q05, -math.Log(0.95), 0.005)

	// The edges are where 0.3 φ(x) = 0.7 φ(x − 10) and 90% lies within.
	s = Describe(append(draw(6000, random.NormFloat64), draw(14_000, func() float64 { return 10 + random.NormFloat64() })...))
	if len(s.Regions) != 2 {
		t.Fatalf("two modes give the regions %v", s.Regions)
	}
	for i, want := range []float64{-1.33, 1.33, 8.14, 11.86} {
		expect.Near(t, "edge", s.Regions[i/2][i%2], want, 0.15)
	}
	for range 30 {
		for _, f := range []func() float64{random.Float64, random.NormFloat64, random.ExpFloat64, func() float64 { return 1 }} {
			if regions := Describe(draw(1000, f)).Regions; regions != nil {
				t.Errorf("one mode gives the regions %v", regions)
			}
		}
	}
}

func TestDerivedQuantities(t *testing.T) {
	parameters := []Parameter{{Name: "c", Fixed: new(3.0)}, Uniform("a", 0, 10)}
	post := posteriorOf(parameters, meanOf(parameters[1], Measurements{Values: []float64{5}, Sigma: []float64{0.5}}, "{}").Terms()...)
	r, s := calibrated(t, post, 1000)
	all := new(Review)
	all = expect.Must(all, post.derive(all, decoded[map[string]Derived](`
scaled: c * a
root: sqrt(a - 5)
line: {formula: a * T + c, over: {name: T, range: [1, 100], points: 3, scale: log}}`), r, 1, nil))
	scaled, line := all.Quantities[1], all.Curves[0]
	expect.Near(t, "median", scaled.Median, 3*s[0].Median, 1e-9)
	expect.Near(t, "ess", scaled.ESS, s[0].ESS, 1e-6)
	expect.Near(t, "prior", scaled.Prior.Q95, 28.5, 0.4)
	expect.Near(t, "x", line.X[1], 10, 1e-9)
	expect.Near(t, "posterior band", line.Posterior[1].Q05, 10*s[0].Q05+3, 0.5)
	expect.Near(t, "prior band", line.Prior[2].Median, 503, 30)
	if len(all.Findings) != 1 || !strings.HasPrefix(all.Findings[0].Message, "root is not a finite number") || !numeric.Finite(all.Quantities[0].Mean) {
		t.Errorf("a partly undefined formula gives %v and %+v", all.Findings, all.Quantities[0].Summary)
	}
	for settings, want := range map[string]string{
		"a: c":     "has this name already",
		"q: a + T": "derived.q",
		"q: {formula: a, over: {name: a, range: [0, 1]}}":            "variable of its own",
		"q: {formula: a, over: {name: T, range: [0]}}":               "derived.q.over.range",
		"q: {formula: a, over: {name: T, range: [0, 1], points: 1}}": "from 2 to",
	} {
		refused(t, CheckDerived(decoded[map[string]Derived](settings), parameters), want)
	}
}
