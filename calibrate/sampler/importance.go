package sampler

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/calibrate/sampler/internal/diagnostics"
	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// roundDraws is how many independent points a population draws in a round.
const roundDraws = 32 * lanes

// propose returns n evaluated scratch points, with their importance weights for the level.
func (w *worker) propose(l level, proposal *mixture.Mixture, n int) weightedSample {
	// This share comes from the prior, which bounds every weight by the likelihood over it (Hesterberg 1995).
	const priorShare = 1.0 / 16
	points, fromPrior := w.scratch(0, n), int(priorShare*float64(n))
	w.drawPrior(points[:fromPrior])
	w.drawMixture(proposal, points[fromPrior:])
	w.evaluate(points)
	return weightedSample{points, lists.Map(points, func(p *point) float64 {
		if density := l.logDensity(p); density > logZero {
			return density - numeric.LogAdd(math.Log(1-priorShare)+proposal.LogDensity(w.y, p.Z), math.Log(priorShare)+p.Prior+p.Jacobian)
		}
		return logZero
	})}
}

// drawWeighted pools n weighted draws from each population, less those of no weight.
func (r *run) drawWeighted(l level, proposal *mixture.Mixture, n int) weightedSample {
	samples := make([]weightedSample, r.Populations)
	r.each(func(i int, w *worker) {
		s := w.propose(l, proposal, n).filter(func(_ *point, logWeight float64) bool { return logWeight > logZero })
		samples[i] = weightedSample{cloneAll(s.Points), s.LogWeights}
	})
	return pool(samples...)
}

// An importanceSampler gathers independent weighted draws until they have the asked ESS.
type importanceSampler struct {
	Samples []weightedSample
	// Proposed counts each population's draws, kept or not.
	Proposed, NextCheck int
	// A draw whose weight is below LogFloor is kept only by chance, with its weight
	// raised to match. This rejection control bounds the memory (Liu et al. 1998).
	LogFloor float64
}

// extend draws one round from a fixed proposal, and returns a result when the run is over.
func (s *importanceSampler) extend(r *run, l level, proposal *mixture.Mixture) (*Result, error) {
	const floorBelowMean = 2 // in logarithm
	if s.Samples == nil {
		s.Samples, s.LogFloor, s.NextCheck = make([]weightedSample, r.Populations), logZero, r.ESS/r.Populations
	}
	r.each(func(i int, w *worker) {
		drawn := w.propose(l, proposal, roundDraws)
		for n, logWeight := range drawn.LogWeights {
			if w.accept(logWeight - s.LogFloor) {
				s.Samples[i].add(drawn.Points[n].clone(), max(logWeight, s.LogFloor))
			}
		}
	})
	if s.Proposed += roundDraws; s.Proposed < s.NextCheck && !r.budgetSpent() {
		return nil, nil
	}
	if slices.ContainsFunc(s.Samples, weightedSample.empty) {
		if s.NextCheck *= 2; r.budgetSpent() {
			return nil, r.unsuitable("a population found no point of the posterior in %d evaluations", r.cost())
		}
		return nil, nil
	}
	result, all := r.resampledResult(s.Samples), pool(s.Samples...)
	proposed, ess, k := float64(s.Proposed*r.Populations), all.ess(), diagnostics.ParetoK(all.LogWeights)
	result.Evidence = &Evidence{floats.LogSumExp(all.LogWeights) - math.Log(proposed), math.Sqrt(max(1/ess-1/proposed, 0))}
	s.LogFloor, s.NextCheck = max(s.LogFloor, result.Evidence.Value-floorBelowMean), int(float64(s.Proposed)*r.growth())
	if result.ParetoK = &k; k > maxParetoK && ess < evenWeights*proposed && !result.unresolved {
		result.Converged = false
		result.Stop = fmt.Sprintf("the importance weights have a Pareto k̂ of %.2f, above %g: the proposal misses part of the posterior; use method: auto", k, maxParetoK)
	}
	if r.final(result) || k > maxParetoK && proposed >= paretoDraws*float64(r.ESS) {
		return result, nil
	}
	return nil, nil
}

// importance is adaptive importance sampling. A mixture is fitted to annealed
// particles, refitted to its own weighted draws (Cappé et al. 2008), then frozen.
type importance struct {
	Annealer annealer
	Refits   int
	Sampler  importanceSampler
}

func (s *importance) advance(r *run) (*Result, error) {
	const refits = 2
	switch a, c := &s.Annealer, fullAnnealing(r); {
	case !a.done(c):
		result := a.advance(r, c, false)
		if a.done(c) {
			a.Kernel.refit(slices.Concat(a.Particles...), nil)
			a.searchModes(r)
		}
		return result, nil
	case s.Refits < refits:
		s.Refits++
		// A fit to far fewer effective draws than there were particles would be worse.
		if drawn := r.drawWeighted(posterior, a.Kernel.Proposal, 4*roundDraws); drawn.ess() > float64(c.particles*r.Populations)/2 {
			a.Kernel.refit(drawn.Points, drawn.weights())
		}
		return nil, nil
	}
	return s.Sampler.extend(r, posterior, s.Annealer.Kernel.Proposal)
}
