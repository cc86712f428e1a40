package report

import (
	"cmp"
	"math"
	"strings"

	"github.com/emucal/emucal/calibrate"
	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/version"
)

// fact is a named value, already formatted.
type fact struct{ Name, Value string }

func factf(name, format string, args ...any) fact { return fact{name, Sprintf(format, args...)} }

// headline lists the few numbers that stand under the verdict.
func (r *Report) headline() []fact {
	if r.systems == nil {
		return nil
	}
	var observables, runs int
	for _, s := range r.systems {
		if s.Fit != nil {
			observables += len(s.Fit.Observables)
		}
		if s.Emulator != nil {
			runs += s.Emulator.Runs
		}
	}
	facts := []fact{factf("Parameters", "%d", len(r.Parameters)), factf("Measurements", "%d", observables)}
	if e := r.Emulator; e != nil {
		facts = append(facts, factf("Simulator runs used", "%d", runs), factf("Emulator error (NRMSE)", "%.2g", e.NRMSE))
	}
	if len(r.Parameters) > 0 {
		ess, rhat := math.Inf(1), 0.0
		for _, p := range r.Parameters {
			ess, rhat = min(ess, p.ESS), max(rhat, p.Rhat)
		}
		facts = append(facts, factf("Smallest ESS", "%.0f", ess), factf("Largest R-hat", "%.3f", rhat))
	}
	if e := r.LogEvidence; e != nil {
		facts = append(facts, fact{"Log evidence", Evidence(*e)})
	}
	return facts
}

func (r *Report) provenance() []fact {
	facts := []fact{{"Version of emucal", cmp.Or(version.String(), "unknown")}}
	if r.comparison == nil {
		facts = append(facts, factf("Seed", "%d", r.seed))
	}
	return facts
}

func samplingFacts(r *sampler.Result) []fact {
	facts := []fact{
		factf("Method", "%s", r.Method), factf("Chains", "%d", r.Chains), factf("Walkers in each", "%d", r.Walkers),
		factf("Burn-in", "%d", r.BurnIn), factf("Thinning", "%d", r.Thin), factf("Divergences", "%d", r.Divergences),
	}
	if r.Acceptance > 0 {
		facts = append(facts, factf("Acceptance", "%.2f", r.Acceptance))
	}
	if r.ParetoK != nil {
		facts = append(facts, factf("Pareto k", "%.2f", *r.ParetoK))
	}
	return append(facts, factf("Why it stopped", "%s", r.Stop))
}

func fitFacts(s system) []fact {
	facts := []fact{factf("χ²", "%.1f", s.Fit.Chi2), factf("Degrees of freedom", "%.1f", s.Fit.DOF), factf("p-value", "%.2g", s.Fit.P)}
	if s.Emulator != nil {
		facts = append(facts, factf("Emulator's share of the variance", "%.0f%%", 100*s.Fit.EmulatorShare))
	}
	return facts
}

func emulatorFacts(e *calibrate.EmulatorSummary) []fact {
	facts := []fact{
		factf("Runs used", "%d", e.Runs), factf("Components", "%d", e.Components), factf("Validation", "%s, %d runs", e.Validation, e.Tested),
		factf("NRMSE", "%.3g", e.NRMSE), factf("Coverage of 90% intervals", "%.0f%%", 100*e.Coverage90), {"Settings", strings.Join(e.Choices, "; ")},
	}
	for _, help := range e.Related {
		facts = append(facts, fact{"Related", help.String()})
	}
	return facts
}
