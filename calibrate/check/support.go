package check

import (
	"fmt"
	"strings"

	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// Support says how much of a posterior lies where the emulator has no run to go by.
type Support struct {
	// Unsupported is the share of the posterior that lies in any of the three places.
	Unsupported float64 `json:"unsupported"`
	Failed      Lost    `json:"failed"`
	Outliers    Lost    `json:"outliers"`
	Unexplored  Gap     `json:"unexplored"`
}

// Lost describes the region around the runs that were left out for one reason.
type Lost struct {
	// Runs, Prior and Posterior are the shares of each that lie there.
	Runs      float64 `json:"runs"`
	Prior     float64 `json:"prior"`
	Posterior float64 `json:"posterior"`
	// Where spans those runs in the parameters on which the loss depends. It is empty if they lie as chance might put them.
	Where []Span `json:"where,omitempty"`
}

// Gap describes the part of the box that the design does not explore.
type Gap struct {
	Posterior float64 `json:"posterior"`
	// Where spans the usable runs in the parameters that leave most of that share unexplored.
	Where []Span `json:"where,omitempty"`
}

// Span sums up the values of one parameter in some runs.
type Span struct {
	Parameter string  `json:"parameter"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Distinct  int     `json:"distinct"`
}

func (s Span) String() string { return fmt.Sprintf("%s from %.4g to %.4g", s.Parameter, s.Low, s.High) }

// Place words where the runs were lost, as in " (a from 0.4 to 0.6)". It is empty if that is unknown.
func (l Lost) Place() string {
	if len(l.Where) == 0 {
		return ""
	}
	return " (" + strings.Join(lists.Map(l.Where, Span.String), ", ") + ")"
}

// matters reports whether too much of the posterior lies there. Runs that
// are lost at random take their share of any posterior, and do no harm.
func (l Lost) matters() bool {
	if len(l.Where) == 0 {
		return above(l.Posterior, unsupportedShare+2*l.Runs)
	}
	return above(l.Posterior, unsupportedShare)
}

func (s *Support) findings(l *list) {
	const code = "unsupported"
	if s.Failed.matters() {
		l.add(Warn, code, "Mend the simulator there and run it again. If those values are impossible, exclude them by a constraint.",
			"%.0f%% of the posterior lies where runs fail%s, so the emulator only guesses there.", 100*s.Failed.Posterior, s.Failed.Place())
	}
	if s.Outliers.matters() {
		l.add(Warn, code, "Add runs there, with design.adaptive or emucal propose. If the outliers are true values, set emulator.wild: keep.",
			"%.0f%% of the posterior lies around runs that were dropped as outliers%s, where the emulator ignores what the simulator gave.",
			100*s.Outliers.Posterior, s.Outliers.Place())
	}
	if gap := s.Unexplored; above(gap.Posterior, unsupportedShare) {
		l.add(Warn, code, "Add runs there: emucal propose gives the points.",
			"%.0f%% of the posterior lies where the design has no runs: %s.", 100*gap.Posterior, gap.cause())
	}
}

func (g Gap) cause() string {
	if len(g.Where) == 1 {
		s := g.Where[0]
		return fmt.Sprintf("they have %d values of %s", s.Distinct, s)
	}
	return "none has such a combination of " + fault.List(lists.Map(g.Where, func(s Span) string { return s.Parameter }))
}

// failures judges the failed runs. Those that lie together count by the share of the prior
// that they take, and never fail a result: [Support] says whether they matter to it.
func (e Emulator) failures(l *list) {
	failed := float64(e.Failed) / float64(e.Runs)
	switch {
	case e.Failed == 0:
	case e.Support != nil && len(e.Support.Failed.Where) > 0:
		level, region := Note, e.Support.Failed
		if above(region.Prior, tooManyFailed) {
			level = Warn
		}
		l.add(level, "failed-runs", "Mend the simulator there, or exclude that region by a constraint, which also corrects the evidence.",
			"%d of %d runs failed and are left out. They lie together%s, in a region that holds %.0f%% of the prior and %.0f%% of the posterior.",
			e.Failed, e.Runs, region.Place(), 100*region.Prior, 100*region.Posterior)
	default:
		level := Note
		if failed > manyFailed {
			level = failIf(failed > tooManyFailed)
		}
		l.add(level, "failed-runs", "Find their cause, which emucal status shows for a simulator that emucal ran, and make them again.",
			"%d of %d runs failed and are left out.", e.Failed, e.Runs)
	}
}

// threshold judges the runs that were kept although they jump away from the others.
func (e Emulator) threshold(l *list) {
	level := Note
	if above(e.Share, thresholdShare) {
		level = Warn
	}
	l.addFor(lists.Map(e.BeyondThreshold, func(run int) string { return fmt.Sprint(run) }), level, "threshold",
		`Give the emulator the threshold as an input, such as emulator.inputs: ["a + b > 1.7 ? 1 : 0"], and add runs beyond it. If a run is corrupt, list it in runs.exclude.`,
		"The outputs jump at the edge of the design, as across a threshold, which the emulator cannot follow: run %s, counted from 0.")
}
