package sampler

// tempering is parallel tempering. The ladder is the one that annealing finds,
// on which neighbours overlap equally, and each rung keeps the kernel that was
// tuned there. Even and odd pairs swap in turn (Syed et al. 2022).
type tempering struct {
	Annealer annealer
	// Rungs runs from the prior to the posterior.
	Rungs    []*rung
	Sweeps   int
	Recorder recorder
}

type rung struct {
	Kernel  kernel
	Walkers [][]*point // by population
}

func (t *tempering) advance(r *run) (*Result, error) {
	const warmUp = 32 // sweeps
	a, c := &t.Annealer, fullAnnealing(r)
	c.move, c.approximate = compositeWithoutGradients, false
	if !a.done(c) {
		result := a.advance(r, c, true)
		if result == nil && a.mixed(c) {
			t.addRung(r)
		}
		return result, nil
	}
	if t.Sweeps < warmUp && !r.budgetSpent() {
		t.Sweeps++
		r.sweep(t.step)
		return nil, nil
	}
	coldest := t.Rungs[len(t.Rungs)-1]
	result := t.Recorder.extend(r, coldest.Walkers, func(steps int, afterStep func(int)) *sweepStats {
		return r.sweep(func(i int, w *worker, stats *sweepStats) {
			for range steps {
				t.step(i, w, stats)
				afterStep(i)
			}
		})
	})
	if !r.final(result) {
		return nil, nil
	}
	result.BurnIn, result.Evidence = a.Steps+t.Sweeps, r.bridge(&coldest.Kernel, result, a.evidence(c))
	return result, nil
}

// addRung copies the kernel and a few particles from the annealer's present β.
func (t *tempering) addRung(r *run) {
	added := &rung{t.Annealer.Kernel, make([][]*point, r.Populations)}
	for i, particles := range t.Annealer.Particles {
		added.Walkers[i] = cloneAll(equallyWeighted(particles).resample(lanes, r.workers[i].rand))
	}
	t.Rungs = append(t.Rungs, added)
}

// step draws the hottest walkers afresh from the prior, moves the others, and swaps.
func (t *tempering) step(i int, w *worker, stats *sweepStats) {
	for n, p := range w.samplePrior(lanes) {
		if p.Like > logZero {
			t.Rungs[0].Walkers[i][n].set(p)
		}
	}
	for _, rung := range t.Rungs[1:] {
		compositeWithoutGradients(w, &rung.Kernel, rung.Walkers[i], stats)
	}
	for parity := range 2 {
		for n := parity; n+1 < len(t.Rungs); n += 2 {
			hot, cold := t.Rungs[n].Walkers[i], t.Rungs[n+1].Walkers[i]
			gap := t.Rungs[n+1].Kernel.Level.Beta - t.Rungs[n].Kernel.Level.Beta
			for k := range hot {
				if w.accept(gap * (hot[k].Like - cold[k].Like)) {
					hot[k], cold[k] = cold[k], hot[k]
				}
			}
		}
	}
}
