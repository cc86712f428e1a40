package adaptive

import (
	"math"

	"github.com/emucal/emucal/calibrate"
)

// Shift says how far a posterior has moved: the largest √(Δmean² + Δsd²) of any
// parameter, in its new standard deviations. For normal marginals that is the
// Wasserstein distance. Parameters join by name.
func Shift(before, after []calibrate.Summary) (shift float64) {
	for _, a := range after {
		for _, b := range before {
			if a.Name == b.Name && a.SD > 0 {
				shift = max(shift, math.Hypot(a.Mean-b.Mean, a.SD-b.SD)/a.SD)
			}
		}
	}
	return shift
}
