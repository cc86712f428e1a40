package check

import (
	"cmp"
	"fmt"
	"slices"
)

// LeftOut tests a group of data against a calibration without it.
type LeftOut struct {
	Name      string
	P         float64
	Converged bool
}

// Tension names the groups that the other data do not predict, the worst first.
func Tension(groups []LeftOut) []Finding {
	var tense, rough []string
	for _, g := range slices.SortedStableFunc(slices.Values(groups), func(a, b LeftOut) int { return cmp.Compare(a.P, b.P) }) {
		if !g.Converged {
			rough = append(rough, g.Name)
		} else if below(g.P*float64(len(groups)), tensionFalseAlarm) {
			tense = append(tense, fmt.Sprintf("%s (p = %.1g)", g.Name, g.P))
		}
	}
	l := list{}
	l.addFor(tense, Warn, "tension",
		"One bad group can implicate others, so start with the first: check its errors, give it a `data.discrepancy`, or leave it out with `data.select`.",
		"The other data do not predict %s.")
	l.addFor(rough, Note, "tension", "Its figures are rough. Raise `sampler.budget`, or try another method.", "The calibration without %s did not converge.")
	return l
}

// BestFit holds the figures of a best fit with frequentist intervals.
type BestFit struct {
	Parameters []Estimate
	// Singular says that the Hessian could not be inverted.
	Singular bool
	// Level is the intervals' confidence level, and Trials the number of data sets behind their coverages.
	Level  float64
	Trials int
}

// Estimate is one parameter of a [BestFit].
type Estimate struct {
	Name      string
	Value     float64
	OnBound   bool
	Intervals []Interval
}

// Interval is the confidence interval of the method "Wald", "profile" or "bootstrap".
type Interval struct {
	Method string
	Width  float64
	// Coverage is nil if it was not measured.
	Coverage *float64
}

// Findings judges the intervals.
func (b BestFit) Findings() []Finding {
	const methods = 3
	var bound, narrow, short []string
	for _, e := range b.Parameters {
		widths := map[string]float64{}
		for _, i := range e.Intervals {
			widths[i.Method] = i.Width
			if i.Coverage != nil && below(chanceOfCoverage(*i.Coverage, b.Level, b.Trials)*float64(methods*len(b.Parameters)), intervalFalseAlarm) {
				short = append(short, fmt.Sprintf("%s of %s (%.0f%%)", i.Method, e.Name, 100**i.Coverage))
			}
		}
		if e.OnBound {
			bound = append(bound, fmt.Sprintf("%s = %g", e.Name, e.Value))
		} else if width, made := widths["bootstrap"]; made && below(width, narrowBootstrap*widths["profile"]) {
			narrow = append(narrow, e.Name)
		}
	}
	l := list{}
	l.addFor(bound, Warn, "boundary", "There is no Wald interval there, and the other errors hold it fixed. Quote the profile's end as a limit, or widen the range.",
		"The best fit lies on a boundary: %s.")
	if b.Singular {
		l.add(Warn, "singular", "The data leave some direction free, or the fit touches a constraint. Use the profile intervals, or fix a parameter.",
			"The Hessian is singular, so there are no Wald intervals.")
	}
	l.addFor(narrow, Warn, "bootstrap", "Quote the profile. Where the data are weak, every fit is drawn to the same spot, such as where the emulator is surest.",
		"The bootstrap interval is under half as wide as the profile's for %s.")
	l.addFor(short, Warn, "coverage", "Quote a method that covers, or the posterior's interval.", "These intervals cover too rarely: %s.")
	return l
}

// Jeffreys words the logarithm of a Bayes factor in favour of the better model, less what its sd leaves in doubt.
func Jeffreys(logFactor, sd float64) string {
	switch logFactor -= evidenceMargin * sd; {
	case below(logFactor, weakEvidence):
		return "inconclusive"
	case logFactor <= strongEvidence:
		return "weak to moderate"
	case logFactor <= decisiveEvidence:
		return "strong"
	}
	return "decisive"
}
