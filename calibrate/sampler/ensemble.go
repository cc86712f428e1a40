package sampler

import "math"

func ensembleConfig(r *run) chainConfig {
	c := localConfig(r, ensemble)
	c.walkers = 2 * wholeBatches(r.dim+2) // each half must span the space
	return c
}

// ensemble moves each half of a population with the help of the other, by the
// stretch move (Goodman and Weare 2010) or by differential evolution (ter Braak
// 2006). Both are affine invariant. Differential evolution mixes faster beyond a
// few parameters, and stretches do better in tails and along cones.
func ensemble(w *worker, k *kernel, walkers []*point, stats *sweepStats) {
	const stretchShare = 0.3
	propose, targetRate, half := w.differentialEvolution, 0.25, len(walkers)/2
	if w.schedule.Float64() < stretchShare {
		propose, targetRate = w.stretch, 0
	}
	for _, side := range [][2][]*point{{walkers[:half], walkers[half:]}, {walkers[half:], walkers[:half]}} {
		w.metropolisHastings(preconditioning{kernel: k}, side[0], targetRate, &stats[otherMove], func(i int, z []float64) float64 {
			return propose(z, side[0][i], side[1], k.step(otherMove))
		})
	}
}

// stretch scales the walker's distance from another by s, drawn with density
// ∝ 1/√s on [1/2, 2], and returns the log of the factor s^(d−1).
func (w *worker) stretch(proposal []float64, walker *point, others []*point, _ float64) float64 {
	u := 1 + w.rand.Float64()
	s, other := u*u/2, others[w.rand.IntN(len(others))]
	for j, z := range other.Z {
		proposal[j] = z + s*(walker.Z[j]-z)
	}
	return float64(w.dim-1) * math.Log(s)
}

// differentialEvolution adds a multiple, near 2.38/√2d, of the difference of two other walkers.
func (w *worker) differentialEvolution(proposal []float64, walker *point, others []*point, step float64) float64 {
	a := w.rand.IntN(len(others))
	b := (a + 1 + w.rand.IntN(len(others)-1)) % len(others)
	factor, _ := w.jitter()
	factor *= step * 2.38 / math.Sqrt(2*float64(w.dim))
	for j, z := range walker.Z {
		proposal[j] = z + factor*(others[a].Z[j]-others[b].Z[j])
	}
	return 0
}
