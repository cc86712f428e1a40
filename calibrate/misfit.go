package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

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
		findings = append(findings, Finding{Warn, "group-misfit", "These groups fit badly: " + fault.List(groups) + ".", misfitAdvice})
	}
	if pulls != nil && len(worst) > 1 {
		findings = append(findings, Finding{failIf(math.Abs(worst[0].Pull) > grossPull), "pulls",
			"These measurements lie far from the posterior's prediction: " + fault.List(pulls) + ".", misfitAdvice})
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
				fmt.Sprintf("These measurements lie %s all the runs: %s.", kind.how, fault.List(list)),
				"Check their units and names. If they are right, widen the parameters' ranges and add runs, or leave them out."})
		}
	}
	return findings
}

// tangentLimit is the root-mean-square error of a transform's tangent over the
// posterior that is reported, in standard deviations of the likelihood. Under a
// logarithm it shifts the posterior's mean by about half a standard deviation.
const tangentLimit = 0.3

// curvature finds transformed observables whose predictions range so widely
// that a likelihood which has only their tangents no longer follows them.
func (b *binding) curvature(f Fit, p *predictions) []Finding {
	if b.emulator == nil || b.data.counts || b.bentRows() != nil {
		return nil
	}
	basis := b.emulator.Basis()
	latent := linear{centre: lists.Pick(basis.Centre, b.columns), vectors: pickColumns(basis.Vectors, b.columns)}
	t, squares := make([]float64, len(b.columns)), make([]float64, len(b.columns))
	for n, z := range p.components {
		for i := range latent.predict(t, z) {
			miss := basis.Transforms[b.columns[i]].Invert(t[i])*b.data.scaling.of(i, p.factors[n]) - p.observables[n][i]
			squares[i] += miss * miss / float64(len(p.components))
		}
	}
	var curved []string
	for i, o := range f.Observables {
		if math.Sqrt(squares[i]) > tangentLimit*o.Total {
			curved = append(curved, o.Name)
		}
	}
	if curved == nil {
		return nil
	}
	return []Finding{{Warn, "transform",
		"The predictions of " + fault.List(curved) + " range too widely for the likelihood to follow their transform.",
		"Set emulator.transform: none, and compare the posteriors."}}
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
		fmt.Sprintf("The emulator's error is %.0f%% of the variance on average, and exceeds the data's for %s.", 100*f.EmulatorShare, fault.List(large)),
		"The intervals allow for it. More runs near the posterior would narrow them: see design.adaptive or emucal propose."}}
}
