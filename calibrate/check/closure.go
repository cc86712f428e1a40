package check

import (
	"fmt"
	"math"
	"strings"
)

// Ranks describes the ranks of one parameter's truths in a closure test.
type Ranks struct {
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

// Closure holds the figures of one suite of closure trials.
type Closure struct {
	Name string
	// HeldOut says that the data came from runs of the simulator.
	HeldOut             bool
	Trials, Unconverged int
	Parameters          []Ranks
	// Uneven lists the parameters whose truths do not follow the prior.
	Uneven []string
}

// Findings judges the suite.
func (c Closure) Findings() []Finding {
	var l list
	add := func(level Level, advice, format string, args ...any) {
		l.add(level, "closure", advice, "Closure on %s: %s.", c.Name, fmt.Sprintf(format, args...))
	}
	if c.Trials == 0 {
		add(Warn, "Check that the simulator runs within the ranges and constraints.", "no trial was usable")
		return l
	}
	off := map[Level][]string{}
	for _, r := range c.Parameters {
		level := failIf(below(r.Coverage90, poorCoverage) && c.Uneven == nil)
		if r.Scatter < 1 && !math.IsNaN(r.P) {
			level = Note
		}
		if below(r.P, closureFalseAlarm) {
			off[level] = append(off[level], fmt.Sprintf("%s (%.0f%%)", r.Name, 100*r.Coverage90))
		}
	}
	advice := "These data follow the likelihood, so the fault is in the computation: keep the emulator's error in, and try `sampler: {method: tempering}` and `emulator: {transform: none}`."
	if c.HeldOut {
		advice = "The emulator errs by more than the likelihood allows: keep its error in, add runs, declare the runs' noise, or add `data.discrepancy`."
	}
	for _, level := range []Level{Fail, Warn} {
		if off[level] != nil {
			add(level, advice, "the posteriors are too narrow or shifted; 90%% intervals held the truth for %s", strings.Join(off[level], ", "))
		}
	}
	if off[Note] != nil {
		add(Note, "That errs on the safe side. More runs, or declaring their noise, would sharpen the result.",
			"the posteriors are wider than they need be; 90%% intervals held the truth for %s", strings.Join(off[Note], ", "))
	}
	if c.Uneven != nil {
		add(Note, "Hold out runs at random points for an exact test.",
			"the runs are not spread evenly in %s, so the ranks need not be uniform and cannot fail", strings.Join(c.Uneven, ", "))
	}
	if c.Trials < fewTrials {
		add(Note, "Use more trials and more held-out runs.", "%d trials show only gross mistakes", c.Trials)
	}
	if c.Unconverged > 0 {
		add(Note, "Their ranks are rough. If the test fails, try another `sampler.method`.", "%d of %d calibrations did not converge", c.Unconverged, c.Trials)
	}
	return l
}

// Uneven reports whether a pattern of held-out points, which uniform ones show with the given chance, rules those out.
func Uneven(chance float64) bool { return below(chance, unevenChance) }

// NoHeldOutRuns notes that a closure test could not test a system's emulator.
func NoHeldOutRuns(system string) Finding {
	return list{{Note, "closure", "Without held-out runs, closure tests the computation but not the emulator.",
		"Add `design.validation` or `validation:`."}}.in(system)[0]
}
