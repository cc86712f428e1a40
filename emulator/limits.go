package emulator

import (
	"cmp"

	"github.com/emucal/emucal/internal/fault"
)

// The limits of an emulator. Each component holds a factor of 4·runs² bytes,
// and each table 8·runs·observables.
const (
	minRuns        = 3
	maxRuns        = 10_000
	MaxParameters  = 100
	maxObservables = 50_000
	maxCells       = 100_000_000 // runs × observables
	maxComponents  = 100

	// maxFactorBytes bounds all the components' factors together.
	maxFactorBytes = 12 << 30
)

// CheckSize refuses a problem that is past the limits. A count that is not yet known may be zero.
func (o Options) CheckSize(runs, parameters, observables int) error {
	// The runs span no more components than this, however many are asked for.
	components := min(o.filled().Components, runs-1, cmp.Or(observables, maxComponents))
	switch {
	case runs > 0 && runs < minRuns:
		return fault.Setting("emulator", "%d usable runs are too few to learn from", runs).WithFix("About ten runs per parameter make a good start.")
	case runs > maxRuns:
		return fault.Setting("emulator", "%d runs are more than the limit of %d", runs, maxRuns).
			WithFix("Train on a subset, or set `emulator: none` if the simulator is this cheap.")
	case parameters > MaxParameters:
		return fault.Setting("parameters", "%d parameters are more than the limit of %d", parameters, MaxParameters).
			WithFix("Hold those that matter least constant in the simulator.")
	case observables > maxObservables || runs*observables > maxCells:
		return fault.Setting("data", "%d runs of %d observables are past the limit of %d observables or %d values", runs, observables, maxObservables, maxCells).
			WithFix("Merge bins, or select fewer observables.")
	case components > 0 && components > affordable(runs, maxFactorBytes):
		return fault.Setting("emulator.components", "%d components of %d runs need more than %d GiB", components, runs, maxFactorBytes>>30).
			WithFix("Ask for at most %d.", affordable(runs, maxFactorBytes))
	}
	return nil
}

// affordable returns how many components of so many runs fit in the given memory.
func affordable(runs int, bytes int64) int { return max(1, int(bytes/(4*int64(runs)*int64(runs)))) }
