package sampler

import (
	"fmt"
	"math"

	"github.com/emucal/emucal/internal/fault"
)

// abc is sequential approximate Bayesian computation (Beaumont et al. 2009). It
// samples the prior given that simulated data fall within a tolerance of the
// measured. Each generation lowers the tolerance to the weighted median distance
// of the last, and proposes from a mixture fitted to the draws within it.
//
// Here a point's Like is minus its distance, so the tolerance is a level's floor.
type abc struct {
	Tolerance float64
	Proposal  *mixture
	// Generation holds the draws within the tolerance, out of Casts.
	Generation  haul
	Casts       int
	Generations int
	Settled     bool
	Fishery     fishery
}

const (
	generationSize = 1024
	// leastAcceptance is the rate of simulations within the tolerance at which
	// it is no longer lowered, unless the user has named one.
	leastAcceptance = 0.01
)

func (s *abc) level() level { return level{Floor: math.Nextafter(-s.Tolerance, impossible)} }

func (s *abc) advance(r *run) (*Result, error) {
	var ok bool
	if r.simulator, ok = r.target.(Generative); !ok {
		return nil, fault.Setting("sampler.method", "abc needs a simulator that it can run itself").
			WithFix("Set emulator: none, or use another method.")
	}
	switch {
	case s.Proposal == nil:
		if populations, _, ok := r.populate(generationSize / minPopulations); ok {
			for _, points := range populations {
				s.Generation = pool([]haul{s.Generation, {points, make([]float64, len(points))}})
			}
			s.Tolerance = math.Inf(1)
			s.tighten(r, 1)
		}
	case !s.Settled:
		s.Generation = pool([]haul{s.Generation, r.trawl(s.level(), s.Proposal, castSize)})
		s.Casts += castSize * r.Populations
		if n := len(s.Generation.Points); n >= generationSize {
			s.tighten(r, float64(n)/float64(s.Casts))
		}
		// The final draws cost as much as several generations.
		s.Settled = s.Settled || r.cost() > r.Budget/4
	default:
		result, err := s.Fishery.extend(r, func(w *worker, points []*point, logWeights []float64) {
			w.cast(s.level(), s.Proposal, points, logWeights)
		})
		if result != nil {
			s.annotate(r, result)
		}
		return result, err
	}
	return nil, nil
}

// tighten starts the next generation, given the last one's acceptance rate.
func (s *abc) tighten(r *run, acceptance float64) {
	const mostGenerations = 40 // a noiseless simulator would never lower the rate
	last := s.Generation
	median := resample(last.Points, relative(last.LogWeights), generationSize, r.workers[0].rand)
	sortBy(median, func(p *point) float64 { return p.Like })
	tolerance := max(-median[generationSize/2].Like, r.Tolerance)
	if tolerance == s.Tolerance { // distances are discrete: go to the next one down, if there is one
		for _, p := range median {
			if -p.Like < tolerance {
				tolerance = max(-p.Like, r.Tolerance)
				break
			}
		}
	}
	s.Generations++
	s.Settled = tolerance == s.Tolerance || tolerance == r.Tolerance ||
		r.Tolerance == 0 && (acceptance < 2*leastAcceptance || s.Generations == mostGenerations)
	s.Tolerance, s.Generation, s.Casts = tolerance, haul{}, 0
	var within haul
	for i, p := range last.Points {
		if p.Like > s.level().Floor {
			within.add(p, last.LogWeights[i])
		}
	}
	whole, parts := newCloud(within.Points, relative(within.LogWeights)).fit(false)
	s.Proposal = parts.defended(whole)
}

func (s *abc) annotate(r *run, result *Result) {
	clear(result.LogLikelihood)
	result.Tolerance, result.Evidence = s.Tolerance, nil
	if r.Tolerance > 0 && s.Tolerance > r.Tolerance {
		result.Converged = false
		result.Stop = r.ranOut(fmt.Sprintf("at a tolerance of %.3g, above the %.3g asked for", s.Tolerance, r.Tolerance))
	}
}
