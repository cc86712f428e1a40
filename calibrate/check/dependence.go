package check

import (
	"fmt"
	"math"
	"slices"

	"github.com/emucal/emucal/internal/lists"
)

// Dependence says what the emulators do to one parameter.
type Dependence struct {
	Parameter string `json:"parameter"`
	// Widening is the posterior's sd, over what it would be without the emulators' errors.
	Widening float64 `json:"widening"`
	// Runs and Structure are the sds by which the posterior's mean would move with other
	// runs, and with emulators of another structure. Excess is the part of both that
	// the emulators' variances do not account for. The unit is the posterior's sd.
	Runs      float64 `json:"runs"`
	Structure float64 `json:"structure"`
	Excess    float64 `json:"excess"`
}

// Spread joins Runs and Structure.
func (d Dependence) Spread() float64 { return math.Hypot(d.Runs, d.Structure) }

// Unexplained reports whether a measurement is lost to the emulator, given three variances:
// the data's, the emulator's, and that of the emulator's mean over the prior. No [Dependence]
// shows such a loss, since the mean has no slope by which to carry it to the parameters.
func Unexplained(data, emulator, signal float64) bool {
	return emulator > dominantWidening*dominantWidening*data && emulator > signal
}

// Dependences judges the emulators by what they do to the parameters, and names the
// measurements that are [Unexplained].
func Dependences(parameters []Dependence, unexplained []string) []Finding {
	const (
		moreRuns = "Add runs near the posterior: see design.adaptive or emucal propose."
		advice   = "The intervals allow for it, so they are wider than the data need. " + moreRuns +
			" If the simulator jumps there, narrow the ranges to one side of the jump, or give it as a formula in emulator.inputs."
	)
	var l list
	widened, level := beyond(parameters, func(d Dependence) float64 { return d.Widening }, notableWidening, dominantWidening)
	l.addFor(lists.Map(widened, func(d Dependence) string { return fmt.Sprintf("%s (%.1f times)", d.Parameter, d.Widening) }),
		level, "emulator-share", advice, "The emulator's error widens the posterior of %s.")
	l.addFor(unexplained, Warn, "emulator-share", advice, "The emulator explains so little of %s that the data there hardly count.")
	moved, level := beyond(parameters, func(d Dependence) float64 { return d.Excess }, notableExcess, largeExcess)
	l.addFor(lists.Map(moved, func(d Dependence) string { return fmt.Sprintf("%s (±%.1f sd)", d.Parameter, d.Spread()) }),
		level, "emulator-dependence", "Quote each parameter's emulator_error beside its interval. "+moreRuns,
		"The posterior depends on the emulator. Other runs or another structure move %s, which is more than the intervals allow for.")
	return l
}

// beyond returns the parameters whose figure is above the limit for a note, the largest
// first, and the level of that one.
func beyond(parameters []Dependence, figure func(Dependence) float64, note, warn float64) ([]Dependence, Level) {
	found := slices.DeleteFunc(slices.Clone(parameters), func(d Dependence) bool { return !above(figure(d), note) })
	lists.SortBy(found, func(d Dependence) float64 { return -figure(d) })
	if slices.ContainsFunc(found, func(d Dependence) bool { return above(figure(d), warn) }) {
		return found, Warn
	}
	return found, Note
}
