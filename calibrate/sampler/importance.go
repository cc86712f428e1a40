package sampler

import (
	"math"
	"slices"
)

// priorShare is the share of an importance proposal that is the prior itself.
// It bounds every weight by the likelihood over this share (Hesterberg 1995).
const priorShare = 1.0 / 16

// cast draws the points from the proposal and the prior, in fixed shares,
// evaluates them and stores their log weights for the level.
func (w *worker) cast(l level, proposal *mixture, points []*point, logWeights []float64) {
	shape, fromPrior := newStudent(w.dim), int(priorShare*float64(len(points)))
	w.drawPrior(points[:fromPrior])
	for _, p := range points[fromPrior:] {
		proposal.draw(w, shape, w.vector(), p.Z)
	}
	w.evaluate(points)
	var s shares
	for i, p := range points {
		if logWeights[i] = l.density(p); logWeights[i] > impossible {
			fitted := proposal.logDensity(&s, shape, w.vector(), p.Z)
			logWeights[i] -= logAdd(math.Log(1-priorShare)+fitted, math.Log(priorShare)+p.Prior+p.Jacobian)
		}
	}
}

// trawl returns n weighted draws from each population, less those of no weight.
func (r *run) trawl(l level, proposal *mixture, n int) haul {
	hauls := make([]haul, r.Populations)
	r.each(func(i int, w *worker) {
		points, logWeights := w.spare(0, n), make([]float64, n)
		w.cast(l, proposal, points, logWeights)
		for k, p := range points {
			if logWeights[k] > impossible {
				hauls[i].add(p.clone(), logWeights[k])
			}
		}
	})
	return pool(hauls)
}

// importance is adaptive importance sampling. A mixture is fitted to annealed
// particles, refitted to its own weighted draws (Cappé et al. 2008), then frozen.
type importance struct {
	Annealer annealer
	Refits   int
	Fishery  fishery
}

func (s *importance) advance(r *run) (*Result, error) {
	const refits, refitDraws = 2, 4 * castSize
	plan := thoroughAnnealing(r)
	switch a := &s.Annealer; {
	case !a.done(plan):
		if a.advance(r, plan); a.done(plan) {
			a.Kernel.refit(slices.Concat(a.Particles...), nil)
			a.hunt(r)
		} else if r.spent() {
			return r.unfinished(a.Particles), nil
		}
	case s.Refits < refits:
		s.Refits++
		// A fit to fewer effective draws than there were particles would be worse.
		if h := r.trawl(posterior, a.Kernel.Jumps, refitDraws); h.worth() > float64(plan.particles*r.Populations)/2 {
			a.Kernel.refit(h.Points, relative(h.LogWeights))
		}
	default:
		return s.Fishery.extend(r, func(w *worker, points []*point, logWeights []float64) {
			w.cast(posterior, a.Kernel.Jumps, points, logWeights)
		})
	}
	return nil, nil
}
