package calibrate

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/expect"
	"github.com/emucal/emucal/internal/rng"
)

func dependenceOf(t *testing.T, p *Posterior) *Dependence {
	t.Helper()
	return expect.Must(p.Dependence(t.Context(), exactDraws(p), 1))
}

func lines(runs int, scatter float64) study {
	return study{
		parameters: []Parameter{Uniform("a", -4, 4)}, runs: runs, m: 2, scatter: scatter,
		simulate: func(j int, theta []float64) float64 { return float64(1-j) * theta[0] },
	}
}

// One measurement of a has the sd σ, or √(σ² + scatter²) with the emulator's error. Nothing depends
// on the other, so no average over the observables would tell.
func TestWideningIsTheRatioOfWidths(t *testing.T) {
	const scatter = 0.3
	s := lines(200, scatter)
	e := s.train(t)
	for sigma, want := range map[float64]Level{0.3: Pass, 0.1: Note, 0.03: Warn} {
		m := s.exact(sigma, 0)
		m.Sigma[1] = 100
		d := dependenceOf(t, s.posterior(e, m))
		expect.Near(t, "widening over its closed form", d.Parameters[0].Widening/math.Hypot(1, scatter/sigma), 1, 0.15)
		if findings := d.Findings(); want == Pass && len(findings) > 0 {
			t.Errorf("σ = %g has the findings %v", sigma, findings)
		} else if want != Pass {
			expectFinding(t, findings, want, "emulator-share", "a (")
		}
	}
}

func TestAnUnexplainedMeasurementIsNamed(t *testing.T) {
	s := lines(60, 0.3)
	m := s.exact(1, 0)
	m.Sigma[1] = 0.01
	expectFinding(t, dependenceOf(t, s.posterior(s.train(t), m)).Findings(), Warn, "emulator-share", "so little of y1")
}

func TestNoVariantIsMadeOfAPreciseEmulator(t *testing.T) {
	s := lines(30, 0)
	d := dependenceOf(t, s.posterior(s.train(t), s.exact(0.3, 0)))
	if len(d.Folds)+len(d.Structures)+len(d.Findings()) > 0 || d.LogEvidence > 0.05 || d.Parameters[0].Spread() > 0.05 {
		t.Errorf("the dependence is %+v", d)
	}
}

// A value far beyond the runs makes the likelihood feel the emulator's error, but that error widens the parameter only if the value is precise.
func TestFoldsOfManyRunsAreMadeOnlyIfAParameterMayMove(t *testing.T) {
	for _, c := range []struct {
		runs, folds int
		sigma       float64
	}{{200, jackknifeFolds, 0.3}, {manyRuns + 1, 0, 0.3}, {manyRuns + 1, jackknifeFolds, 0.01}} {
		s := lines(c.runs, 0.3)
		s.declared = true
		m := s.exact(c.sigma, 0)
		m.Values[0], m.Sigma[1] = 4+12*c.sigma, 100
		if d := dependenceOf(t, s.posterior(s.train(t), m)); len(d.Folds) != c.folds || d.LogEvidence < math.Sqrt(negligibleVariance) {
			t.Errorf("%d runs and σ = %g give %d folds, want %d, and an error of ln Z of %.2f", c.runs, c.sigma, len(d.Folds), c.folds, d.LogEvidence)
		}
	}
}

// The reference is the scatter of the posterior's mean over campaigns with fresh noise.
func TestTheSpreadIsThatOverOtherRuns(t *testing.T) {
	const campaigns = 40
	s := lines(40, 0.5)
	s.declared = true
	var means, variances []float64
	alarms := 0
	for seed := range uint64(campaigns) {
		runs, src := s.table(), rng.New(seed, "noise")
		runs.Y.Apply(func(i, j int, _ float64) float64 {
			return s.simulate(j, runs.X.RawRowView(i)) + s.scatter*src.NormFloat64()
		}, runs.Y)
		m := s.exact(0.08, 0)
		m.Sigma[1] = 100
		p := s.posterior(expect.Must(emulator.Fit(t.Context(), runs, s.options, nil, nil)), m)
		r := exactDraws(p)
		d, summary := dependenceOf(t, p), []Summary{Describe(r.Draws.RawMatrix().Data)}
		d.Qualify(summary, nil)
		means, variances = append(means, summary[0].Mean), append(variances, summary[0].EmulatorError*summary[0].EmulatorError)
		if slices.ContainsFunc(d.Findings(), func(f Finding) bool { return f.Code == "emulator-dependence" && f.Level == Warn }) {
			alarms++
		}
	}
	expect.Near(t, "stated over true spread", math.Sqrt(stat.Mean(variances, nil))/stat.StdDev(means, nil), 1, 0.3)
	if alarms > campaigns/10 {
		t.Errorf("%d of %d honest emulators get a warning", alarms, campaigns)
	}
}

// Outside the runs, a straight line in the user's input leads elsewhere than a fit in the parameter itself.
func TestAnswersThatRestOnTheInputsAreFound(t *testing.T) {
	s := study{
		parameters: []Parameter{Uniform("a", 0, 1)}, runs: 40, m: 1, scatter: 0.05, declared: true,
		simulate: func(_ int, theta []float64) float64 { return theta[0] },
		options:  emulator.Options{Inputs: []string{"a + 0.4 * max(0, a - 1)"}, Hide: []string{"a"}, Transform: "none"},
	}
	e := s.train(t)
	s.parameters = []Parameter{Uniform("a", 0, 3)}
	d := dependenceOf(t, s.posterior(e, s.exact(0.05, 2)))
	if len(d.Structures) == 0 || d.Structures[0].Name != string(emulator.WithoutInputs) {
		t.Fatalf("the structures are %+v", d.Structures)
	}
	expectFinding(t, d.Findings(), Warn, "emulator-dependence", "a (±")
	// Without the input the slope is 1 in place of 1.4, and the evidence rises by that factor.
	expect.Near(t, "change of ln Z", d.Structures[0].LogEvidence, math.Log(1.4), 0.5)
}
