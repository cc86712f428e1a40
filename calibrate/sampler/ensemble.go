package sampler

import "math"

func ensembleRecipe(r *run) recipe {
	plan := localRecipe(r, ensemble)
	// Each half of an ensemble must span the space, and fills whole batches.
	plan.walkers = 2 * wholeBatches(r.dim+2)
	return plan
}

// ensemble moves each half of a population with the help of the other, by the
// stretch move (Goodman and Weare 2010) or by differential evolution (ter Braak
// 2006). Both are unchanged by any linear map of the free coordinates.
func ensemble(w *worker, k *kernel, walkers []*point, ts *tallies) {
	// Differential evolution mixes faster beyond a few parameters; stretches do
	// better in tails and along cones.
	const stretchShare, aim = 0.3, 0.25
	t, half := &ts[plainMove], len(walkers)/2
	stretching, step := w.schedule.Float64() < stretchShare, k.Dials[plainMove].step()
	proposals, logFactors := w.spare(0, half), make([]float64, half)
	for _, side := range [][2][]*point{{walkers[:half], walkers[half:]}, {walkers[half:], walkers[:half]}} {
		moving, others := side[0], side[1]
		for i, p := range proposals {
			if stretching {
				logFactors[i] = w.stretch(p, moving[i], others)
			} else {
				w.evolve(p, moving[i], others, step)
			}
		}
		w.evaluate(proposals)
		for i, p := range proposals {
			logRatio := k.Level.density(p) - k.Level.density(moving[i]) + logFactors[i]
			if !stretching {
				t.test(chance(logRatio), aim)
			}
			w.settle(k, moving[i], p, logRatio, t)
		}
	}
}

// stretch scales the walker's distance from another by s, drawn with density
// ∝ 1/√s on [1/2, 2], and returns the log of the factor s^(d−1).
func (w *worker) stretch(proposal, walker *point, others []*point) float64 {
	u := 1 + w.rand.Float64()
	s, anchor := u*u/2, others[w.rand.IntN(len(others))]
	for j, z := range anchor.Z {
		proposal.Z[j] = z + s*(walker.Z[j]-z)
	}
	return float64(w.dim-1) * math.Log(s)
}

// evolve adds a multiple, near 2.38/√2d, of the difference of two other walkers.
func (w *worker) evolve(proposal, walker *point, others []*point, step float64) {
	a := w.rand.IntN(len(others))
	b := (a + 1 + w.rand.IntN(len(others)-1)) % len(others)
	factor, _ := w.jitter()
	factor *= step * 2.38 / math.Sqrt(2*float64(w.dim))
	for j, z := range walker.Z {
		proposal.Z[j] = z + factor*(others[a].Z[j]-others[b].Z[j])
	}
}
