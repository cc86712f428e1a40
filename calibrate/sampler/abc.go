package sampler

import (
	"math"
	"slices"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/fault"
	"github.com/emucal/emucal/internal/lists"
)

// abc is sequential approximate Bayesian computation (Beaumont et al. 2009). It
// samples the prior given that simulated data fall within a tolerance of the
// measured. Each generation lowers the tolerance to the weighted median distance
// of the last, and proposes from a mixture fitted to the draws within it.
//
// Here a point's Like is minus its distance, so the tolerance is a level's floor.
type abc struct {
	Tolerance float64
	Proposal  *mixture.Mixture
	// Generation holds the draws within the tolerance, out of Proposed.
	Generation            weightedSample
	Proposed, Generations int
	Final                 bool // whether the tolerance is fixed
	Sampler               importanceSampler
}

const generationSize = 1024

func (s *abc) level() level { return level{Floor: math.Nextafter(-s.Tolerance, logZero)} }

func (s *abc) advance(r *run) (*Result, error) {
	var ok bool
	if r.simulator, ok = r.target.(Generative); !ok {
		return nil, fault.Setting("sampler.method", "abc needs a simulator that it can run itself").
			WithFix("Set emulator: none, or use another method.")
	}
	switch {
	case s.Proposal == nil:
		if populations, _, ok := r.populate(generationSize / minPopulations); ok {
			s.Generation, s.Tolerance = equallyWeighted(slices.Concat(populations...)), math.Inf(1)
			s.nextGeneration(r, 1)
		}
		return nil, nil
	case !s.Final:
		s.Generation = pool(s.Generation, r.drawWeighted(s.level(), s.Proposal, roundDraws))
		s.Proposed += roundDraws * r.Populations
		if n := len(s.Generation.Points); n >= generationSize {
			s.nextGeneration(r, float64(n)/float64(s.Proposed))
		}
		s.Final = s.Final || r.cost() > r.Budget/4 // the final draws cost as much as several generations
		return nil, nil
	}
	result, err := s.Sampler.extend(r, s.level(), s.Proposal)
	if result != nil {
		clear(result.LogLikelihood)
		if result.Tolerance, result.Evidence = s.Tolerance, nil; r.Tolerance > 0 && s.Tolerance > r.Tolerance {
			r.outOfBudget(result, "at a tolerance of %.3g, above the %.3g asked for", s.Tolerance, r.Tolerance)
		}
	}
	return result, err
}

// nextGeneration lowers the tolerance, given the last generation's acceptance rate.
func (s *abc) nextGeneration(r *run, acceptance float64) {
	// Unless the user names a tolerance, the last one accepts half of minAcceptance.
	// A noiseless simulator would never get there, and stops at maxGenerations.
	const minAcceptance, maxGenerations = 0.02, 40
	last := s.Generation
	sorted := last.resample(generationSize, r.workers[0].rand)
	lists.SortBy(sorted, (*point).like)
	tolerance := max(-sorted[generationSize/2].Like, r.Tolerance)
	if next := slices.IndexFunc(sorted, func(p *point) bool { return -p.Like < tolerance }); tolerance == s.Tolerance && next >= 0 {
		tolerance = max(-sorted[next].Like, r.Tolerance) // distances are discrete: go to the next one down
	}
	s.Generations++
	s.Final = tolerance == s.Tolerance || tolerance == r.Tolerance ||
		r.Tolerance == 0 && (acceptance < minAcceptance || s.Generations == maxGenerations)
	s.Tolerance, s.Generation, s.Proposed = tolerance, weightedSample{}, 0
	within := last.filter(func(p *point, _ float64) bool { return p.Like > s.level().Floor })
	global, fitted := newSample(within.Points, within.weights()).Fit(false)
	s.Proposal = fitted.Defensive(global)
}
