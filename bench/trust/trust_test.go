package trust

import (
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/design"
	"github.com/emucal/emucal/internal/rng"
	"github.com/emucal/emucal/pipeline"
	"github.com/emucal/emucal/pipeline/workflow"
)

// line is a + b·x, measured at x = ±1 with errors of 0.01. Away from the edges of the box, the
// posterior of a and b is normal about (y₊ ± y₋)/2, with independent errors of 0.01/√2.
var line = problem{
	name: "line", sound: true, runs: 20,
	parameters: design.Space{linear("a", 0, 1), linear("b", 0, 1)},
	groups:     []string{"y"}, x: []float64{-1, 1},
	model: func(p, x []float64) [][]float64 {
		return curves(1, x, func(_ int, x float64) float64 { return p[0] + p[1]*x })
	},
	experiment: gaussian{absolute: 0.01},
}

const lineSD = 0.01 / math.Sqrt2

func cells(t *testing.T, c column, n int) []float64 {
	t.Helper()
	values := make([]float64, n)
	for i := range values {
		var err error
		if values[i], err = strconv.ParseFloat(c.cell(i), 64); err != nil {
			t.Fatal(err)
		}
	}
	return values
}

// closedForm gives a trial of line its exact posterior, with the widths multiplied by a factor.
func closedForm(t *testing.T, seed uint64, factor float64) outcome {
	o := outcome{trial: newTrial(&line, seed), verdict: calibrate.Pass}
	y := cells(t, o.data.columns[0], 2)
	for _, mean := range []float64{(y[1] + y[0]) / 2, (y[1] - y[0]) / 2} {
		n := distuv.Normal{Mu: mean, Sigma: factor * lineSD}
		o.posterior = append(o.posterior, calibrate.Summary{Mean: mean, SD: n.Sigma, Q05: n.Quantile(0.05), Q95: n.Quantile(0.95)})
	}
	return o
}

func TestScoresOfPosteriorsOfKnownWidth(t *testing.T) {
	const trials = 2000
	within := func(z float64) float64 { return math.Erf(z / math.Sqrt2) }
	for _, factor := range []float64{0.5, 1, 2} {
		var outcomes []outcome
		for seed := range uint64(trials) {
			outcomes = append(outcomes, closedForm(t, seed, factor))
		}
		s := newScore(outcomes)
		coverage, farOff := within(factor*distuv.UnitNormal.Quantile(0.95)), trials*(1-math.Pow(within(factor*farPull), 2))
		if math.Abs(s.coverage-coverage) > 3*s.coverageError || math.Abs(float64(s.farOff)-farOff) > 1+3*math.Sqrt(farOff) {
			t.Errorf("factor %g: %+v, want coverage %.3f and %.1f far off", factor, s, coverage, farOff)
		}
		if s.missesCoverage() != (factor != 1) || s.missesFarOff() != (factor < 1) {
			t.Errorf("factor %g is misjudged: %+v", factor, s)
		}
	}
}

func TestParametersThatMissTogetherCountOnce(t *testing.T) {
	const trials = 2000
	var apart, together []outcome
	for seed := range uint64(trials) {
		o := closedForm(t, seed, 1)
		apart = append(apart, o)
		o.trial, o.posterior = &trial{problem: &line, truth: []float64{o.truth[0], o.truth[0]}}, slices.Repeat(o.posterior[:1], 2)
		together = append(together, o)
	}
	for independent, outcomes := range map[float64][]outcome{2 * trials: apart, trials: together} {
		if got, want := newScore(outcomes).coverageError, math.Sqrt(0.9*0.1/independent); math.Abs(got/want-1) > 0.1 {
			t.Errorf("the counting error of %g independent truths is %g, want %g", independent, got, want)
		}
	}
}

func TestOnlySoundAnalysesHaveFalseFindings(t *testing.T) {
	unsound := line
	unsound.sound = false
	warned := func(p *problem, codes ...string) outcome {
		o := closedForm(t, 1, 1e-6) // far off, which must not count beside a warning
		o.problem, o.verdict = p, calibrate.Warn
		for _, code := range codes {
			o.findings = append(o.findings, calibrate.Finding{Level: calibrate.Warn, Code: code})
		}
		return o
	}
	s := newScore([]outcome{
		closedForm(t, 1, 10), warned(&line, "prior-edge"), warned(&line, "misfit", "pulls", "pulls"), warned(&unsound, "misfit"),
	})
	var out strings.Builder
	printed := table{out: &out}
	printed.scoreRow("line", "", s, 2, true)
	want := "| line |  | 1 of 4 | 1.000 ± 0.212 | – | 0 | **1 of 3 (missed)**, `misfit` 1, `pulls` 1 | – | 0.00 | 0.50 |\n"
	if out.String() != want || printed.missed != 1 {
		t.Errorf("%d missed in\n%swant 1 in\n%s", printed.missed, &out, want)
	}
}

func TestATrialEndToEndMatchesTheClosedForm(t *testing.T) {
	want := closedForm(t, 1, 1)
	got, err := want.run(t.Context(), t.TempDir(), "calibrate")
	if err == nil {
		err = got.compareWidths(t.Context())
	}
	if err != nil || !got.passes() || len(got.widths) != 2 {
		t.Fatalf("%+v, %v", got, err)
	}
	for j, s := range got.posterior {
		if math.Abs(s.Mean-want.posterior[j].Mean) > 0.2*lineSD || math.Abs(s.SD/lineSD-1) > 0.1 || math.Abs(got.widths[j]-1) > 0.2 {
			t.Errorf("got %+v with the width %g, want %+v", s, got.widths[j], want.posterior[j])
		}
	}
}

func TestSharedErrorAgainstTheDenseGaussian(t *testing.T) {
	m := gaussian{absolute: 0.1, relative: 0.05, shared: 0.2}.measure([]float64{1, 2, 5}, rng.New(1, "test"))
	values, sd := cells(t, m.columns[0], 3), cells(t, m.columns[1], 3)
	dense := func(expected []float64) float64 {
		covariance := mat.NewSymDense(3, nil)
		for i := range sd {
			covariance.SetSym(i, i, sd[i]*sd[i])
		}
		covariance.SymRankOne(covariance, 0.2*0.2, mat.NewVecDense(3, expected))
		normal, _ := distmv.NewNormal(expected, covariance, nil)
		return normal.LogProb(values)
	}
	a, b := []float64{1, 2, 5}, []float64{1.5, 2.4, 7}
	if got, want := m.logLikelihood(a)-m.logLikelihood(b), dense(a)-dense(b); math.Abs(got-want) > 1e-6 {
		t.Errorf("the log likelihoods differ by %g, want %g", got, want)
	}
}

func TestIntegrateAgainstTheHarmonicOscillator(t *testing.T) {
	times := grid(0.3, 6, 5)
	y := integrate([]float64{0, 1}, times, 0.05, func(dydt, y []float64) { dydt[0], dydt[1] = y[1], -y[0] })
	for i, time := range times {
		if math.Hypot(y[0][i]-math.Sin(time), y[1][i]-math.Cos(time)) > 1e-6 {
			t.Errorf("at %g: %g, %g", time, y[0][i], y[1][i])
		}
	}
}

func TestEveryProblemIsAValidWorkflow(t *testing.T) {
	root, seen := t.TempDir(), map[string]bool{}
	for _, h := range halves {
		for _, p := range h.problems {
			if seen[p.name] {
				t.Errorf("two problems are named %s", p.name)
			}
			seen[p.name] = true
			dir := filepath.Join(root, p.name)
			if err := newTrial(&p, 1).write(dir); err != nil {
				t.Fatal(err)
			}
			w, err := workflow.Load(dir)
			if err == nil {
				_, err = pipeline.Inspect(t.Context(), w, pipeline.Options{}, false)
			}
			if err != nil {
				t.Errorf("%s: %v", p.name, err)
			}
		}
	}
}
