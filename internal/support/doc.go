// Package support says where a design's runs give an emulator evidence.
//
// Points are rows of unit coordinates. Three things leave a point without evidence: the
// runs around it were lost ([Region]), the design cannot tell a simple term of the
// response from zero there ([Alias]), or no run comes near it ([Coverage]). The last two
// look at one or two parameters at a time, since in many dimensions no run is near any point.
package support

// Every threshold, with its reason.
const (
	// A Latin hypercube determines each term with a mean square near 1. One whose mean
	// square is below weakTerm needs a hundred times the runs for the same precision.
	weakTerm = 0.01
	// A point is unexplored where such terms make a fit's variance this many times that
	// of a uniform design. That is about a fifth of their span beyond the runs.
	maxLeverage = 1 / weakTerm
	// An exactly aliased term counts as having this mean square, so that the
	// points within about 3% of a factorial's level are supported.
	leastTerm = 1e-4

	// A gap counts if a random design would leave one with less than gapChance, in any
	// projection, and if the nearest run is farther than leastGap, which an emulator bridges.
	gapChance, leastGap = 1e-3, 0.1
	// The runs in one of so many cells of a projection count as one. So a grid counts by its
	// levels, and an adaptive design's cluster raises no demands elsewhere.
	cells = 100

	// Lost runs are clustered if their places predict them this many times better than
	// their rate does, for each parameter that might have been chosen. Neighbours vote for
	// each other, which counts the evidence twice, so these are odds of about 100.
	clusterOdds = 1e4
	// Distances are softened by softShare of the side of a cube that holds softRuns. So several runs
	// vote along one parameter, where a few lost ones may lie side by side by chance.
	softRuns, softShare = 32, 0.125
	// That prediction gives the rate this weight, so that one surprise does not decide it.
	rateWeight = 0.2
	// It is tested on at most this many runs, since it costs their square.
	clusterRuns = 400
)
