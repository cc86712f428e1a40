package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/calibrate/sampler"
)

// Assessment is what the checks of a posterior found.
type Assessment struct {
	// Fits has one entry for each term.
	Fits     []Fit     `json:"fits"`
	Findings []Finding `json:"findings"`
}

// The checks use mostPredictions draws, or as few as fewestPredictions to keep
// draws × observables near predictedNumbers.
const fewestPredictions, mostPredictions, predictedNumbers = 256, 1024, 2_000_000

// Assess checks a result of [Posterior.Calibrate]: the sampler's convergence,
// each term's fit to its data, and the edges of the prior.
func (p *Posterior) Assess(r *sampler.Result, seed uint64) (*Assessment, error) {
	a := &Assessment{Findings: p.convergence(r)}
	prior, posterior := p.Working(p.Sample(mostPredictions, seed)), p.Working(r.Draws)
	for _, b := range p.terms {
		n := min(max(predictedNumbers/len(b.columns), fewestPredictions), mostPredictions)
		fit, c, err := b.fit(thinned(prior, n), thinned(posterior, n), r.Method == "abc", seed)
		if err != nil {
			return nil, fmt.Errorf("predictive checks: %w", err)
		}
		a.Fits = append(a.Fits, fit)
		findings := slices.Concat(b.outside(fit, c), fit.misfit(), fit.emulatorShare(), fit.failing())
		a.Findings = append(a.Findings, inSystem(fit.System, findings)...)
	}
	a.Findings = append(a.Findings, p.edges(prior, posterior)...)
	return a, nil
}

func inSystem(system string, findings []Finding) []Finding {
	for i := range findings {
		if system != "" {
			findings[i].Message = system + ": " + findings[i].Message
		}
	}
	return findings
}

func (p *Posterior) convergence(r *sampler.Result) []Finding {
	var findings []Finding
	if !r.Converged {
		byRhat := slices.MaxFunc(indices(len(p.free)), func(a, b int) int { return cmp.Compare(r.Diagnostics[a].Rhat, r.Diagnostics[b].Rhat) })
		byESS := slices.MinFunc(indices(len(p.free)), func(a, b int) int { return cmp.Compare(r.Diagnostics[a].ESS, r.Diagnostics[b].ESS) })
		findings = append(findings, Finding{Fail, "convergence",
			fmt.Sprintf("The sampler did not converge (%s): R-hat is %.3f for %s, and the ESS is %.0f for %s.",
				r.Stop, r.Diagnostics[byRhat].Rhat, p.free[byRhat].Name, r.Diagnostics[byESS].ESS, p.free[byESS].Name),
			"Do not quote these intervals. Raise sampler.budget, or try sampler.method auto or nested if the chains sit in different modes."})
	}
	for _, warning := range r.Warnings {
		findings = append(findings, Finding{Warn, "sampler", "The sampler warns: " + warning,
			"Cross-check with another sampler.method."})
	}
	return findings
}

const (
	// falseAlarm is the chance that one check warns of a sound analysis. A check
	// of many groups or observables shares it among them.
	falseAlarm = 1e-3
	// A misfit is gross when it is beyond doubt and χ² exceeds grossRatio for
	// each degree of freedom, or a pull exceeds grossPull.
	beyondDoubt, grossRatio, grossPull = 1e-7, 5, 10
)

// deviate returns the number of sds that any of n normal variables exceeds
// with the given chance.
func deviate(chance float64, n int) float64 {
	return -distuv.UnitNormal.Quantile(chance / 2 / float64(n))
}

func (t ChiSquare) describe() string {
	return fmt.Sprintf("χ² = %.1f for %.1f degrees of freedom, p = %.2g", t.Chi2, t.DOF, t.P)
}

const misfitAdvice = "Check the values, units and correlations of those data. " +
	"If the model cannot describe them, declare data.discrepancy or leave them out: until then the intervals are too narrow."

func (f Fit) misfit() []Finding {
	var findings []Finding
	worst := slices.SortedStableFunc(slices.Values(f.Observables), func(a, b ObservableFit) int {
		return cmp.Compare(math.Abs(b.Pull), math.Abs(a.Pull))
	})
	limit := deviate(falseAlarm, len(worst))
	var pulls []string
	for _, o := range worst {
		if math.Abs(o.Pull) > limit {
			pulls = append(pulls, fmt.Sprintf("%s (%+.1f sd)", o.Name, o.Pull))
		}
	}
	switch {
	case f.P < falseAlarm:
		findings = append(findings, Finding{failIf(f.P < beyondDoubt && f.Chi2 > grossRatio*f.DOF), "misfit",
			fmt.Sprintf("The model does not describe the data: %s. The largest pull is %+.1f sd, of %s.",
				f.describe(), worst[0].Pull, worst[0].Name), misfitAdvice})
	case f.P > 1-falseAlarm && f.DOF > 10:
		findings = append(findings, Finding{Note, "overfit",
			fmt.Sprintf("The model fits better than the errors allow: χ² = %.1f for %.1f degrees of freedom.", f.Chi2, f.DOF),
			"The errors may be too large, or correlated: if so, declare that under data.systematics."})
	}
	var groups []string
	for _, g := range f.Groups {
		if len(f.Groups) > 1 && g.P < falseAlarm/float64(len(f.Groups)) {
			groups = append(groups, fmt.Sprintf("%s (χ² = %.1f for %.1f)", g.Name, g.Chi2, g.DOF))
		}
	}
	if groups != nil {
		findings = append(findings, Finding{Warn, "group-misfit", "These groups fit badly: " + listed(groups) + ".", misfitAdvice})
	}
	if pulls != nil && len(worst) > 1 {
		findings = append(findings, Finding{failIf(math.Abs(worst[0].Pull) > grossPull), "pulls",
			"These measurements lie far from the posterior's prediction: " + listed(pulls) + ".", misfitAdvice})
	}
	return findings
}

// failIf returns Fail for what is grave, and otherwise Warn.
func failIf(grave bool) Level {
	if grave {
		return Fail
	}
	return Warn
}

const (
	// missedPull is the pull beyond which the posterior has not reached a value.
	missedPull = 3
	// Runs never fill the corners of the box, so an emulator that reaches a value
	// may go beyond them by this share of their range without comment.
	slightReach = 0.1
)

// outside finds measurements that no run comes near.
func (b *binding) outside(f Fit, c *comparison) []Finding {
	if b.emulator == nil {
		return nil
	}
	basis := b.emulator.Basis()
	warnAt, failAt := deviate(falseAlarm, len(b.columns)), deviate(beyondDoubt, len(b.columns))
	found := map[Level][]string{}
	for i, o := range f.Observables {
		low, high := basis.Low[b.columns[i]], basis.High[b.columns[i]]
		excess, span := max(low-o.Value, o.Value-high), high-low
		missed := math.Abs(o.Pull) > missedPull
		if b.data.scaling.class[i] >= 0 && !missed {
			continue // its normalisation bridges the gap
		}
		// An emulator that is unsure where the posterior went must not excuse a
		// value that lies a whole range away.
		own := max(math.Sqrt(c.data[i]), o.Sigma)
		sds := excess / max(o.Total, own)
		text := fmt.Sprintf("%s (%.4g ± %.2g; runs %.4g to %.4g)", o.Name, o.Value, o.Sigma, low, high)
		switch {
		case sds > failAt && missed, excess > span && excess/own > failAt:
			found[Fail] = append(found[Fail], text)
		case sds > warnAt && (missed || excess > slightReach*span):
			found[Warn] = append(found[Warn], text)
		}
	}
	var findings []Finding
	for _, kind := range []struct {
		level Level
		how   string
	}{{Fail, "far outside"}, {Warn, "outside"}} {
		if list := found[kind.level]; list != nil {
			findings = append(findings, Finding{kind.level, "outside-runs",
				fmt.Sprintf("These measurements lie %s all the runs: %s.", kind.how, listed(list)),
				"Check their units and names. If they are right, widen the parameters' ranges and add runs, or leave them out."})
		}
	}
	return findings
}

func (f Fit) failing() []Finding {
	if f.Failing == 0 {
		return nil
	}
	return []Finding{{Warn, "failed-evaluations",
		fmt.Sprintf("The model fails in %.2g%% of the prior, and the posterior is zero wherever it does.", 100*f.Failing),
		"Mend the model there. If those values are impossible, exclude them by the ranges or a constraint, which also corrects the evidence."}}
}

// An emulator's share of the variance is noted above notableShare for any
// observable, and warned of above dominantShare on average: the intervals are
// then about twice as wide as the data would allow.
const notableShare, dominantShare = 0.5, 0.75

func (f Fit) emulatorShare() []Finding {
	var large []string
	for _, o := range f.Observables {
		if o.EmulatorShare > notableShare {
			large = append(large, o.Name)
		}
	}
	if large == nil {
		return nil
	}
	level := Note
	if f.EmulatorShare > dominantShare {
		level = Warn
	}
	return []Finding{{level, "emulator-share",
		fmt.Sprintf("The emulator's error is %.0f%% of the variance on average, and exceeds the data's for %s.", 100*f.EmulatorShare, listed(large)),
		"The intervals allow for it. More runs near the posterior would narrow them: see design.adaptive or emucal propose."}}
}

const (
	// A posterior is crowded at an edge when half of it lies within crowded of
	// the range and of the prior's probability.
	crowded = 0.1
	// It is cut off there when its 10% quantile is less than cutOff times as far
	// from the edge as its median. The ratio is 0.15 for an exponential, 0.19 for
	// a normal that peaks at the edge, and 0.29 for one that peaks 1 sd inside.
	cutOff = 0.22
)

// edges finds parameters that the data push against an end of their range.
func (p *Posterior) edges(prior, posterior *mat.Dense) []Finding {
	sizes := map[string]bool{}
	for _, b := range p.terms {
		for which, size := range b.data.discrepancy.sizes {
			sizes[size.Name] = which != gpLength
		}
	}
	var pressed []string
	for j, parameter := range p.free {
		amplitude, isSize := sizes[parameter.Name]
		before, after := mat.Col(nil, j, prior), mat.Col(nil, j, posterior)
		slices.Sort(before)
		slices.Sort(after)
		median := quantile(after, 0.5)
		below, _ := slices.BinarySearch(before, median)
		share := float64(below) / float64(len(before))
		// No discrepancy, or a very smooth or rough one, is an answer like any other.
		switch {
		case !isSize && max(median, share) < crowded && quantile(after, 0.1) < cutOff*median:
			pressed = append(pressed, fmt.Sprintf("%s (lower edge, %g)", parameter.Name, parameter.Range[0]))
		case (!isSize || amplitude) && min(median, share) > 1-crowded && 1-quantile(after, 0.9) < cutOff*(1-median):
			pressed = append(pressed, fmt.Sprintf("%s (upper edge, %g)", parameter.Name, parameter.Range[1]))
		}
	}
	if pressed == nil {
		return nil
	}
	return []Finding{{Warn, "prior-edge", "The posterior is pressed against the end of the range of " + listed(pressed) + ".",
		"Widen the range and add runs there. If the edge is physical, quote a one-sided limit."}}
}
