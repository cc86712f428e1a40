package closure

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate"
)

const (
	// falseAlarms bounds the chance that a correct analysis has any finding on its ranks.
	falseAlarms = 0.005
	// leastCoverage is the coverage of 90% intervals below which a real
	// difference is also large enough to fail. Above it there is a warning.
	leastCoverage = 0.8
	// finestRank is as far into a tail as a trial's few draws can see.
	finestRank = 0.5 / trialESS
	// fewTrials is the number below which only gross mistakes show.
	fewTrials = 20
)

// Score describes one parameter's ranks.
type Score struct {
	Name string `json:"name"`
	// The coverages are the shares of the trials whose central interval held the truth.
	Coverage50 float64 `json:"coverage50"`
	Coverage90 float64 `json:"coverage90"`
	// Bias and Scatter are the mean and the root mean square of the posterior's
	// distance above the truth, in its own widths (normal scores of the ranks).
	// They are ideally 0 and 1.
	Bias    float64 `json:"bias"`
	Scatter float64 `json:"scatter"`
	// P is the chance that a correct analysis gives ranks this far from uniform
	// for any parameter of any suite.
	P float64 `json:"p"`
}

// Suite is a set of trials with its scores.
type Suite struct {
	*Trials
	Count  int     `json:"trials"`
	Scores []Score `json:"parameters"`
	// Uneven lists parameters whose truths do not follow the prior, which voids the test.
	Uneven []string `json:"uneven,omitempty"`
}

// Result is the outcome of a closure test.
type Result struct {
	Verdict  calibrate.Level     `json:"verdict"`
	Findings []calibrate.Finding `json:"findings"`
	Suites   []Suite             `json:"suites"`
}

// Judge scores the suites, which need only their trials. Each parameter meets two
// tests: Kolmogorov and Smirnov's, which sees a shift, and χ² of the normal
// scores, which sees intervals that are too narrow. Bonferroni's bound joins all.
func Judge(suites ...Suite) *Result {
	r, tests := &Result{Findings: []calibrate.Finding{}}, 0
	for _, s := range suites {
		tests += 2 * len(s.Parameters)
	}
	for _, s := range suites {
		if s.Ranks != nil {
			s.Count, _ = s.Ranks.Dims()
			for j, name := range s.Parameters {
				s.Scores = append(s.Scores, score(name, mat.Col(nil, j, s.Ranks), tests))
			}
			r.Suites = append(r.Suites, s)
		}
		r.Findings = append(r.Findings, s.findings()...)
	}
	r.Verdict = calibrate.Verdict(r.Findings)
	return r
}

func score(name string, ranks []float64, tests int) Score {
	var in50, in90, sum, squares float64
	for _, u := range ranks {
		if math.Abs(u-0.5) <= 0.25 {
			in50++
		}
		if math.Abs(u-0.5) <= 0.45 {
			in90++
		}
		z := distuv.UnitNormal.Quantile(min(max(u, finestRank), 1-finestRank))
		sum, squares = sum-z, squares+z*z
	}
	n := float64(len(ranks))
	p := min(uniformity(ranks), distuv.ChiSquared{K: n}.Survival(squares))
	return Score{Name: name, Coverage50: in50 / n, Coverage90: in90 / n, Bias: sum / n, Scatter: math.Sqrt(squares / n), P: min(1, float64(tests)*p)}
}

// uniformity is the p-value of Kolmogorov and Smirnov's test on [0, 1], from the
// tail's leading term with Stephens's correction for few points.
func uniformity(u []float64) float64 {
	if len(u) == 0 {
		return 1
	}
	n, distance := float64(len(u)), 0.0
	for i, x := range slices.Sorted(slices.Values(u)) {
		distance = max(distance, x-float64(i)/n, float64(i+1)/n-x)
	}
	lambda := distance * (math.Sqrt(n) + 0.12 + 0.11/math.Sqrt(n))
	return min(1, 2*math.Exp(-2*lambda*lambda))
}

func (s Suite) findings() (findings []calibrate.Finding) {
	add := func(level calibrate.Level, advice, format string, args ...any) {
		message := fmt.Sprintf("Closure on %s: %s.", s.Name, fmt.Sprintf(format, args...))
		findings = append(findings, calibrate.Finding{Level: level, Code: "closure", Message: message, Advice: advice})
	}
	if s.Count == 0 {
		add(calibrate.Warn, "Check that the simulator runs within the ranges and constraints.", "no trial was usable")
		return findings
	}
	off := map[calibrate.Level][]string{}
	for _, score := range s.Scores {
		level := calibrate.Warn
		switch {
		case score.P >= falseAlarms:
			continue
		case score.Scatter < 1:
			level = calibrate.Note
		case score.Coverage90 < leastCoverage && s.Uneven == nil:
			level = calibrate.Fail
		}
		off[level] = append(off[level], fmt.Sprintf("%s (%.0f%%)", score.Name, 100*score.Coverage90))
	}
	advice := "These data follow the likelihood, so the fault is in the computation: keep the emulator's error in, and try `sampler: {method: tempering}` and `emulator: {transform: none}`."
	if s.HeldOut {
		advice = "The emulator errs by more than the likelihood allows: keep its error in, add runs, declare the runs' noise, or add `data.discrepancy`."
	}
	for _, level := range []calibrate.Level{calibrate.Fail, calibrate.Warn} {
		if off[level] != nil {
			add(level, advice, "the posteriors are too narrow or shifted; 90%% intervals held the truth for %s", strings.Join(off[level], ", "))
		}
	}
	if wide := off[calibrate.Note]; wide != nil {
		add(calibrate.Note, "That errs on the safe side. More runs, or declaring their noise, would sharpen the result.",
			"the posteriors are wider than they need be; 90%% intervals held the truth for %s", strings.Join(wide, ", "))
	}
	if s.Uneven != nil {
		add(calibrate.Note, "Hold out runs at random points for an exact test.",
			"the runs are not spread evenly in %s, so the ranks need not be uniform and cannot fail", strings.Join(s.Uneven, ", "))
	}
	if s.Count < fewTrials {
		add(calibrate.Note, "Use more trials and more held-out runs.", "%d trials show only gross mistakes", s.Count)
	}
	if s.Unconverged > 0 {
		add(calibrate.Note, "Their ranks are rough. If the test fails, try another `sampler.method`.", "%d of %d calibrations did not converge", s.Unconverged, s.Count)
	}
	return findings
}
