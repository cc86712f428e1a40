package closure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/check"
)

// finestRank is as far into a tail as a trial's few draws can see.
const finestRank = 0.5 / trialESS

// Score describes one parameter's ranks.
type Score = check.Ranks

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
	Verdict  check.Level     `json:"verdict"`
	Findings []check.Finding `json:"findings"`
	Suites   []Suite         `json:"suites"`
}

// Judge scores the suites, which need only their trials. Each parameter meets two
// tests: Kolmogorov and Smirnov's, which sees a shift, and χ² of the normal
// scores, which sees intervals that are too narrow. Bonferroni's bound joins all.
func Judge(suites ...Suite) *Result {
	r, tests := &Result{Findings: []check.Finding{}}, 0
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
		r.Findings = append(r.Findings, check.Closure{
			Name: s.Name, HeldOut: s.HeldOut, Trials: s.Count, Unconverged: s.Unconverged, Parameters: s.Scores, Uneven: s.Uneven,
		}.Findings()...)
	}
	r.Verdict = check.Verdict(r.Findings)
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
