package sampler

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

func metropolisRecipe(r *run) recipe { return localRecipe(r, metropolis) }

// metropolis is a random walk whose Gaussian proposal has the posterior's
// covariance, scaled from 2.38/√d towards the best acceptance rate (Roberts et al. 1997).
func metropolis(w *worker, k *kernel, walkers []*point, ts *tallies) {
	t, dim := &ts[plainMove], float64(w.dim)
	aim := 0.234 + 0.206/dim
	step := k.Dials[plainMove].step() * 2.38 / math.Sqrt(dim)
	proposals := w.spare(0, len(walkers))
	for i, p := range proposals {
		y := w.vector()
		w.normal(y)
		floats.Scale(step, y)
		k.Whole.offset(p.Z, walkers[i].Z, y)
	}
	w.evaluate(proposals)
	for i, p := range proposals {
		logRatio := k.Level.density(p) - k.Level.density(walkers[i])
		t.test(chance(logRatio), aim)
		w.settle(k, walkers[i], p, logRatio, t)
	}
}
