package sampler

import "slices"

// tempering is parallel tempering. The ladder is the one that annealing finds,
// on which neighbours overlap equally, and each rung keeps the kernel that was
// tuned there. Even and odd pairs swap in turn (Syed et al. 2022).
type tempering struct {
	Annealer annealer
	// Rungs runs from the prior to the posterior.
	Rungs  []*rung
	Sweeps int
	Record record
}

type rung struct {
	Kernel  kernel
	Walkers [][]*point // by population
}

func (t *tempering) advance(r *run) (*Result, error) {
	const warmUp = 32 // sweeps
	plan := thoroughAnnealing(r)
	plan.move, plan.standIn = blendWithoutGradients, false
	a := &t.Annealer
	if !a.done(plan) {
		if a.advance(r, plan); a.mixed(plan) {
			if a.done(plan) {
				a.hunt(r)
			}
			t.addRung(r)
		}
		if r.spent() && !a.done(plan) {
			return r.unfinished(a.Particles), nil
		}
		return nil, nil
	}
	if t.Sweeps < warmUp && !r.spent() {
		t.Sweeps++
		r.sweep(t.step)
		return nil, nil
	}
	coldest := t.Rungs[len(t.Rungs)-1]
	result := t.Record.extend(r, coldest.Walkers, func(i int, w *worker, ts *tallies, steps int, after func()) {
		for range steps {
			t.step(i, w, ts)
			after()
		}
	})
	if result == nil || !result.Converged && !r.spent() {
		return nil, nil
	}
	result.BurnIn, result.Evidence = a.Steps+t.Sweeps, r.bridge(coldest.Kernel.Jumps, result, a.evidence(plan))
	return result, nil
}

// addRung copies the kernel and a few particles from the annealer's present β.
func (t *tempering) addRung(r *run) {
	added := &rung{t.Annealer.Kernel, make([][]*point, r.Populations)}
	for i, particles := range t.Annealer.Particles {
		added.Walkers[i] = cloneAll(resample(particles, slices.Repeat([]float64{1}, len(particles)), lanes, r.workers[i].rand))
	}
	t.Rungs = append(t.Rungs, added)
}

// step draws the hottest walkers afresh from the prior, moves the others, and swaps.
func (t *tempering) step(i int, w *worker, ts *tallies) {
	fresh := w.spare(0, lanes)
	w.drawPrior(fresh)
	w.evaluate(fresh)
	for n, p := range fresh {
		if p.Like > impossible {
			t.Rungs[0].Walkers[i][n].set(p)
		}
	}
	for _, rung := range t.Rungs[1:] {
		blendWithoutGradients(w, &rung.Kernel, rung.Walkers[i], ts)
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
