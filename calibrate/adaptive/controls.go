package adaptive

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/emulator"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/rng"
)

// place returns working points as points of the model, in its unit coordinates, and the
// [calibrate.Posterior.ComponentPrecision] of its components there. If the model has
// controls, the points take the data's settings in turn, since that is where it is needed.
func (a Analysis) place(x *mat.Dense) (unit, precision *mat.Dense) {
	unit, precision = a.Posterior.ComponentPrecision(a.Term, x)
	mean := a.Posterior.Terms()[a.Term].Emulator()
	if run, scatters := mean.(*emulator.OneRun); scatters { // no further runs remove the scatter
		mean = run.Mean
		precision = mat.DenseCopyOf(linalg.View(precision, 0, linalg.Rows(x), 0, linalg.Rows(mean.Basis().Vectors)))
	}
	view, viewed := mean.(*emulator.Viewed)
	if !viewed {
		return unit, precision
	}
	// A point stands for all the settings, but its precision cannot exceed that of the emulator's own error.
	unit, precision = view.Joint(unit, precision)
	variance := mat.DenseCopyOf(precision)
	a.Model.Components(emulator.Moments{Variance: variance}, unit)
	precision.Apply(func(i, c int, p float64) float64 { return min(p, 1/variance.At(i, c)) }, precision)
	return unit, precision
}

// scatter gives random settings to the candidates without a weight, which are there to fill the design's gaps.
func (a Analysis) scatter(unit *mat.Dense, weights []float64, seed uint64) {
	random := rng.New(seed, "settings")
	for _, control := range a.Posterior.Terms()[a.Term].Data().Requests().Controls {
		j := slices.Index(a.Model.Space().Names(), control.Name)
		for i, weight := range weights {
			if weight == 0 {
				unit.Set(i, j, random.Float64())
			}
		}
	}
}
