package calibrate

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/internal/likelihood"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

// exactDraws samples a posterior of one parameter on a fine grid.
func exactDraws(p *Posterior) *sampler.Result {
	const grid, n = 2000, 400
	x, weights := mat.NewDense(grid, 1, floats.Span(make([]float64, grid), 0.5/grid, 1-0.5/grid)), make([]float64, grid)
	p.LogPrior(weights, x)
	floats.Add(weights, logLikelihoods(p, x))
	floats.AddConst(-floats.LogSumExp(weights), weights)
	for i, w := range weights {
		weights[i] = math.Exp(w)
	}
	draws := mat.NewDense(n, 1, nil)
	for i := range n {
		draws.Set(i, 0, stat.Quantile((float64(i)+0.5)/n, stat.Empirical, x.RawMatrix().Data, weights))
	}
	return &sampler.Result{Draws: p.Values(draws), Converged: true}
}

// expectFinding checks that some finding has the level, the code and the words.
func expectFinding(t *testing.T, findings []Finding, level Level, code, words string) {
	t.Helper()
	if !slices.ContainsFunc(findings, func(f Finding) bool {
		return f.Level == level && f.Code == code && strings.Contains(f.Message, words) && f.Advice != ""
	}) {
		t.Errorf("no %s of %s with %q among %v", level, code, words, findings)
	}
}

// Data are drawn from the likelihood itself, emulator error included.
func TestPValuesAreUniformAndAlarmsRare(t *testing.T) {
	const trials, m = 150, 20
	p, random := newProblem(1, 1, 2, 2, m).withSystematics(), rng.New(1, "trials")
	p.basis.Vectors.Scale(4, p.basis.Vectors)
	p.spread = 0.001
	first := p.posterior()
	var overall, group []float64
	alarms := 0
	for range trials {
		values := expect.Must(first.simulate(0, []float64{0.2 + 0.6*random.Float64()}, nil, random.Uint64())).Values()
		post := posteriorOf(p.parameters, expect.Must(first.Terms()[0].WithValues(values)))
		a := expect.Must(post.Assess(exactDraws(post), 1))
		overall, group = append(overall, a.Fits[0].P), append(group, a.Fits[0].Groups[1].P)
		if Verdict(a.Findings) != Pass {
			alarms++
		}
	}
	for name, values := range map[string][]float64{"overall": overall, "group": group} {
		slices.Sort(values)
		distance := stat.KolmogorovSmirnov(values, nil, floats.Span(make([]float64, 1000), 0, 1), nil)
		expect.Near(t, name+": distance from uniform", distance, 0, 1.63/math.Sqrt(trials)) // the 1% point
	}
	if alarms > 2 {
		t.Errorf("%d of %d sound analyses raise an alarm", alarms, trials)
	}
}

func TestFindingsOfAFit(t *testing.T) {
	for name, c := range map[string]struct {
		change      func(p *problem)
		level       Level
		code, words string
	}{
		"far outside": {func(p *problem) { p.measured.Values[7] = 60 }, Fail, "outside-runs", "y7 (60 ± 0.3; runs 1 to 20)"},
		"far outside, where the emulator is unsure": {
			func(p *problem) { p.measured.Values[7], p.basis.Residual[7] = 60, 1e4 }, Fail, "outside-runs", "y7",
		},
		"reached beyond the runs": {
			func(p *problem) { p.basis.Low[7], p.basis.High[7] = p.measured.Values[7]+4, 20 }, Warn, "outside-runs", "y7",
		},
		"one outlier":          {func(p *problem) { p.measured.Values[3] += 2 }, Warn, "pulls", "y3 (+"},
		"a gross outlier":      {func(p *problem) { p.measured.Values[3] -= 6 }, Fail, "pulls", "y3 (-"},
		"one bad group":        {func(p *problem) { floats.AddConst(0.7, p.measured.Values[10:20]) }, Warn, "group-misfit", "g1"},
		"errors a bit small":   {func(p *problem) { p.measured.Sigma = repeat(0.18, 40) }, Warn, "misfit", "χ²"},
		"errors far too small": {func(p *problem) { p.measured.Sigma = repeat(0.05, 40) }, Fail, "misfit", "χ²"},
		"errors far too large": {func(p *problem) { p.measured.Sigma = repeat(1, 40) }, Note, "overfit", "better"},
		"an unsure emulator":   {func(p *problem) { p.basis.Residual = repeat(1, 40) }, Note, "emulator-share", "times)"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProblem(2, 1, 2, 0, 40)
			c.change(p)
			findings := expect.Must(p.posterior().Assess(exactDraws(p.posterior()), 1)).Findings
			expectFinding(t, findings, c.level, c.code, c.words)
			if want := Verdict([]Finding{{Level: c.level}}); Verdict(findings) != want {
				t.Errorf("the verdict should be %s: %v", want, findings)
			}
		})
	}
}

func TestTransformsNeedPreciseData(t *testing.T) {
	for sigma, want := range map[float64]Level{0.3: Pass, 0.6: Pass, 1.5: Warn, 3: Warn} {
		const m = likelihood.MaxCurved + 1
		p := logarithmic(m, 3, 0.01)
		p.measured.Systematics = []Source{{"shared", repeat(sigma, m)}}
		p.model.Systematics = map[string]Correlation{"shared": {Correlation: "full", Across: Patterns{"all"}}}
		findings := expect.Must(p.posterior().Assess(exactDraws(p.posterior()), 1)).Findings
		if slices.ContainsFunc(findings, func(f Finding) bool { return f.Code == "transform" }) != (want == Warn) {
			t.Errorf("3 ± %g in the logarithm has the findings %v", sigma, findings)
		}
	}
	sigma := expect.Must(NewData(fourBins(), decoded[ErrorModel]("{systematics: {taa: none}, normalisation: [{name: n, groups: B, sd: 0.2}]}"))).sigmaWithNormalisations()
	expect.Near(t, "sigma", sigma[0], math.Sqrt(5), 1e-12)
	expect.Near(t, "sigma with a normalisation", sigma[2], math.Sqrt(6), 0.01)
}

func TestPriorEdges(t *testing.T) {
	halfNormal := &Distribution{Normal: &Normal{SD: 0.03}}
	for name, c := range map[string]struct {
		value, sigma float64
		prior        *Distribution
		words        string
	}{
		"pressed down":              {-0.02, 0.02, nil, "a (lower edge, 0)"},
		"pressed up":                {1.02, 0.02, nil, "a (upper edge, 1)"},
		"close but resolved":        {0.03, 0.01, nil, ""},
		"unconstrained":             {0, 100, nil, ""},
		"weakly constrained":        {0, 0.5, nil, ""},
		"a prior that peaks at one": {0, 100, halfNormal, ""},
	} {
		t.Run(name, func(t *testing.T) {
			a := Parameter{Name: "a", Range: []float64{0, 1}, Prior: c.prior}
			post := meanOf(a, Measurements{Values: []float64{c.value}, Sigma: []float64{c.sigma}}, "{}")
			if findings := expect.Must(post.Assess(exactDraws(post), 1)).Findings; c.words != "" {
				expectFinding(t, findings, Warn, "prior-edge", c.words)
			} else if len(findings) > 0 {
				t.Errorf("false alarm: %v", findings)
			}
		})
	}
}

func TestFindingsOfTheSamplerAndTheModel(t *testing.T) {
	data := expect.Must(NewData(Measurements{System: "pbpb", Observables: []string{"y"}, Values: []float64{1}, Sigma: []float64{0.1}}, ErrorModel{}))
	root := Function([]string{"a"}, func(y, theta []float64) { y[0] = math.Sqrt(theta[0]) })
	post := posteriorOf([]Parameter{Uniform("a", -2, 2)}, expect.Must(Direct(root, data)))
	r := exactDraws(post)
	r.Converged, r.Diagnostics, r.Warnings = false, []sampler.Diagnostics{{Rhat: 1.3}}, []string{"divergences"}
	findings := expect.Must(post.Assess(r, 1)).Findings
	expectFinding(t, findings, Fail, "convergence", "R-hat is 1.300 for a")
	expectFinding(t, findings, Warn, "sampler", "divergences")
	expectFinding(t, findings, Warn, "failed-evaluations", "pbpb: The model fails in")
}
