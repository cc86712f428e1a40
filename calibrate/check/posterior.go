package check

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/sampler"
	"github.com/emucal/emucal/internal/lists"
)

// Sampling judges how a sampler ended. The names are those of its parameters.
func Sampling(r *sampler.Result, names []string) []Finding {
	var l list
	undefined := slices.IndexFunc(r.Diagnostics, func(d sampler.Diagnostics) bool { return math.IsNaN(d.Rhat + d.ESS) })
	switch {
	case undefined >= 0:
		l.add(Fail, "convergence", "Do not quote these intervals. Narrow that parameter's range, or try another sampler.method.",
			"The sampler did not converge (%s): R-hat is undefined for %s, whose draws do not vary.", r.Stop, names[undefined])
	case !r.Converged:
		rhat := lists.Map(r.Diagnostics, func(d sampler.Diagnostics) float64 { return d.Rhat })
		ess := lists.Map(r.Diagnostics, func(d sampler.Diagnostics) float64 { return d.ESS })
		l.add(Fail, "convergence",
			"Do not quote these intervals. Raise sampler.budget, or try sampler.method auto or nested if the chains sit in different modes.",
			"The sampler did not converge (%s): R-hat is %.3f for %s, and the ESS is %.0f for %s.",
			r.Stop, floats.Max(rhat), names[floats.MaxIdx(rhat)], floats.Min(ess), names[floats.MinIdx(ess)])
	}
	for _, warning := range r.Warnings {
		l.add(Warn, "sampler", "Cross-check with another sampler.method.", "The sampler warns: %s", warning)
	}
	return l
}

// Edge describes a parameter's posterior as seen from one end of its range.
type Edge struct {
	Parameter string
	// Side is "lower" or "upper", and Value the parameter's value there.
	Side  string
	Value float64
	// Tenth and Median are the distances from the edge, as shares of the range,
	// within which 10% and half of the posterior lie.
	Tenth, Median float64
	// Prior is the share of the prior that lies nearer than Median.
	Prior float64
}

// Edges finds the ends of ranges against which the data push the posterior.
func Edges(edges []Edge) []Finding {
	var pressed []string
	for _, e := range edges {
		if below(max(e.Median, e.Prior), edgeZone) && below(e.Tenth, cutOff*e.Median) {
			pressed = append(pressed, fmt.Sprintf("%s (%s edge, %g)", e.Parameter, e.Side, e.Value))
		}
	}
	var l list
	l.addFor(pressed, Warn, "prior-edge", "Widen the range and add runs there. If the edge is physical, quote a one-sided limit.",
		"The posterior is pressed against the end of the range of %s.")
	return l
}

// Derived judges a derived quantity that is finite at the given share of the draws.
func Derived(name string, finite float64) []Finding {
	var l list
	if below(finite, 1) {
		l.add(Warn, "derived", "Check its formula for a division by zero, or the logarithm or root of a negative number.",
			"%s is not a finite number at %.3g%% of the posterior's draws, which its summary leaves out.", name, 100*(1-finite))
	}
	return l
}
