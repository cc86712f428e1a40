package check

import (
	"cmp"
	"fmt"
	"math"
	"slices"
)

// ChiSquare tests the posterior's mean prediction against the data, under the
// likelihood's whole covariance.
type ChiSquare struct {
	Chi2 float64 `json:"chi2"`
	// DOF is the number of observables less the effective number of parameters
	// that they determine, and at least 1.
	DOF float64 `json:"dof"`
	// P is the chance of a larger Chi2 if the model is right.
	P float64 `json:"p"`
}

// Misfit judges one of so many tests, which share the chance of a false alarm.
func (c ChiSquare) Misfit(tests int) Level {
	if !below(c.P, falseAlarm/float64(tests)) {
		return Pass
	}
	return failIf(below(c.P, beyondDoubt/float64(tests)) && above(c.Chi2, grossChi2*c.DOF))
}

// Group is the test of one group of data.
type Group struct {
	Name string `json:"name"`
	ChiSquare
}

// Measurement compares one measured value with the posterior's prediction.
type Measurement struct {
	Name         string
	Value, Sigma float64
	// DataSD adds the discrepancy to Sigma, and Total also the emulator's error.
	DataSD, Total float64
	// Pull is the value less the prediction, over Total.
	Pull float64
	// EmulatorShare is the emulator's part of Total².
	EmulatorShare float64
	// Low and High are the extremes of the runs. They are infinite without an emulator.
	Low, High float64
	// Normalised says that an uncertain factor multiplies the prediction.
	Normalised bool
	// TangentError is the root mean square error that the likelihood makes by
	// linearising the observable's transform.
	TangentError float64
}

// Fit compares one set of data with the posterior's predictions.
type Fit struct {
	System string
	ChiSquare
	Groups       []Group
	Measurements []Measurement
	// EmulatorShare is the mean of the measurements' shares.
	EmulatorShare float64
	// Failing is the share of the prior in which the model gives no numbers.
	Failing float64
}

// Findings judges the fit.
func (f Fit) Findings() []Finding {
	var l list
	f.outsideRuns(&l)
	l.addFor(f.names(func(m Measurement) bool { return above(m.TangentError, tangentLimit*m.Total) }), Warn, "transform",
		"Set emulator.transform: none, and compare the posteriors.",
		"The predictions of %s range too widely for the likelihood to follow their transform.")
	f.misfit(&l)
	if above(f.Failing, 0) {
		l.add(Warn, "failed-evaluations",
			"Mend the model there. If those values are impossible, exclude them by the ranges or a constraint, which also corrects the evidence.",
			"The model fails in %.2g%% of the prior, and the posterior is zero wherever it does.", 100*f.Failing)
	}
	return l.in(f.System)
}

func (f Fit) names(chosen func(Measurement) bool) (names []string) {
	for _, m := range f.Measurements {
		if chosen(m) {
			names = append(names, m.Name)
		}
	}
	return names
}

// misfit tests the data as a whole, group by group, and one by one.
func (f Fit) misfit(l *list) {
	const advice = "Check the values, units and correlations of those data. " +
		"If the model cannot describe them, declare data.discrepancy or leave them out: until then the intervals are too narrow."
	worst := slices.SortedStableFunc(slices.Values(f.Measurements), func(a, b Measurement) int {
		return cmp.Compare(math.Abs(b.Pull), math.Abs(a.Pull))
	})
	switch level := f.Misfit(1); {
	case level != Pass:
		l.add(level, "misfit", advice,
			"The model does not describe the data: χ² = %.1f for %.1f degrees of freedom, p = %.2g. The largest pull is %+.1f sd, of %s.",
			f.Chi2, f.DOF, f.P, worst[0].Pull, worst[0].Name)
	case f.P > 1-falseAlarm && f.DOF > leastOverfitDOF:
		l.add(Note, "overfit", "The errors may be too large, or correlated: if so, declare that under data.systematics.",
			"The model fits better than the errors allow: χ² = %.1f for %.1f degrees of freedom.", f.Chi2, f.DOF)
	}
	var groups, pulls []string
	for _, g := range f.Groups {
		if len(f.Groups) > 1 && g.Misfit(len(f.Groups)) != Pass {
			groups = append(groups, fmt.Sprintf("%s (χ² = %.1f for %.1f)", g.Name, g.Chi2, g.DOF))
		}
	}
	l.addFor(groups, Warn, "group-misfit", advice, "These groups fit badly: %s.")
	limit := deviate(falseAlarm, len(worst))
	for _, m := range worst {
		if len(worst) > 1 && above(math.Abs(m.Pull), limit) {
			pulls = append(pulls, fmt.Sprintf("%s (%+.1f sd)", m.Name, m.Pull))
		}
	}
	l.addFor(pulls, failIf(above(math.Abs(worst[0].Pull), grossPull)), "pulls", advice, "These measurements lie far from the posterior's prediction: %s.")
}

// outsideRuns finds measurements that no run comes near.
func (f Fit) outsideRuns(l *list) {
	const advice = "Check their units and names. If they are right, widen the parameters' ranges and add runs, or leave them out."
	warnAt, failAt := deviate(falseAlarm, len(f.Measurements)), deviate(beyondDoubt, len(f.Measurements))
	found := map[Level][]string{}
	for _, m := range f.Measurements {
		excess, span := max(m.Low-m.Value, m.Value-m.High), m.High-m.Low
		missed, own := math.Abs(m.Pull) > missedPull, max(m.DataSD, m.Sigma)
		sds := excess / max(m.Total, own)
		// A whole range away from the runs, the emulator's own variance is no excuse.
		far := sds > failAt && missed || excess > span && excess/own > failAt
		outside := sds > warnAt && (missed || excess > slightExtrapolation*span)
		if (far || outside) && (missed || !m.Normalised) { // a normalisation may bridge the gap
			found[failIf(far)] = append(found[failIf(far)], fmt.Sprintf("%s (%.4g ± %.2g; runs %.4g to %.4g)", m.Name, m.Value, m.Sigma, m.Low, m.High))
		}
	}
	l.addFor(found[Fail], Fail, "outside-runs", advice, "These measurements lie far outside all the runs: %s.")
	l.addFor(found[Warn], Warn, "outside-runs", advice, "These measurements lie outside all the runs: %s.")
}
