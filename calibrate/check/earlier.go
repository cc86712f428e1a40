package check

import (
	"fmt"

	"gonum.org/v1/gonum/stat/distuv"
)

// Carried returns the warnings and failures of a result on which another rests, with its name before each.
func Carried(name string, findings []Finding) (carried []Finding) {
	for _, f := range findings {
		if f.Level != Note {
			f.Message = name + ": " + f.Message
			carried = append(carried, f)
		}
	}
	return carried
}

// Cut is the Share of an earlier posterior that lies outside a parameter's later range.
type Cut struct {
	Parameter string
	Share     float64
}

// Cuts finds the ranges that leave out a part of the earlier posterior.
func Cuts(cuts []Cut) []Finding {
	var notable []string
	for _, c := range cuts {
		if above(c.Share, notableCut) {
			notable = append(notable, fmt.Sprintf("%s (%.0f%%)", c.Parameter, 100*c.Share))
		}
	}
	var l list
	l.addFor(notable, Warn, "prior-cut", "Widen the range and add runs there. A cut that is meant belongs under `constraints`.",
		"A part of the earlier posterior lies outside the range of %s, and is left out.")
	return l
}

// SameEmulator judges a system whose emulator an earlier analysis has used too, given its share of the variance.
// Its error is then the same in both, and the chain lets it average away.
func SameEmulator(system string, share float64) []Finding {
	var l list
	if above(share, notableRepeatedShare) {
		l.add(Warn, "same-emulator", "List both data files in one workflow instead, which may take the emulator with emulator.from.",
			"The earlier analysis used the same emulator, whose error is %.0f%% of the variance and counts as if it were new. The intervals may be too narrow.", 100*share)
	}
	return l.in(system)
}

// Coincidence reports whether chance explains that so many measurements equal earlier ones, given how many it would be expected to.
func Coincidence(equal int, expected float64) bool {
	return distuv.Poisson{Lambda: expected}.Survival(float64(equal-1)) > coincidenceChance
}
