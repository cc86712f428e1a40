package sampler

import (
	"math"
	"slices"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// rejection accepts a draw from the prior if u < L/M, for a uniform u and the
// largest likelihood M seen so far. A draw keeps its log(L/u), so that it can be
// tested again when M rises.
type rejection struct {
	Samples []weightedSample // with log(L/u) in place of the weights
	// Bound is log M. Sum and Squares are the logarithms of ΣL and ΣL².
	Bound, Sum, Squares float64
	// NextCheck is how many accepted draws each population needs before the next check.
	Proposed, NextCheck int
}

func (s *rejection) advance(r *run) (*Result, error) {
	if s.Samples == nil {
		*s = rejection{make([]weightedSample, r.Populations), logZero, logZero, logZero, 0, r.ESS / r.Populations}
	}
	drawn := make([][]*point, r.Populations)
	r.each(func(i int, w *worker) { drawn[i] = w.samplePrior(roundDraws) })
	before, fewest := s.Bound, math.MaxInt
	for _, p := range slices.Concat(drawn...) {
		s.Bound, s.Sum, s.Squares = max(s.Bound, p.Like), numeric.LogAdd(s.Sum, p.Like), numeric.LogAdd(s.Squares, 2*p.Like)
		s.Proposed++
	}
	for i, w := range r.workers {
		if s.Bound > before {
			s.Samples[i] = s.Samples[i].filter(func(_ *point, key float64) bool { return key > s.Bound })
		}
		for _, p := range drawn[i] {
			if key := p.Like + w.rand.ExpFloat64(); key > s.Bound {
				s.Samples[i].add(p.clone(), key)
			}
		}
		fewest = min(fewest, len(s.Samples[i].Points))
	}

	proposed := float64(s.Proposed)
	rate := math.Exp(s.Sum-s.Bound) / proposed
	switch {
	case s.Bound == logZero && (s.Proposed > maxMisses || r.budgetSpent()):
		return nil, errNoSupport
	case s.Proposed >= rejectionPilot && rate*float64(r.Budget) < float64(r.ESS), r.budgetSpent() && fewest == 0:
		return nil, r.unsuitable("it accepts at most %.1g of the prior's draws, so ESS %d would take more than the budget of %d evaluations", rate, r.ESS, r.Budget)
	case fewest < s.NextCheck && !r.budgetSpent():
		return nil, nil
	}
	result := r.newResult(lists.Map(s.Samples, func(own weightedSample) trace { return trace{}.with(own.Points[:fewest]) }), 1)
	if s.NextCheck = int(float64(fewest)*r.growth()) + 1; !r.final(result) {
		return nil, nil
	}
	result.Acceptance = rate
	result.Evidence = &Evidence{s.Sum - math.Log(proposed), math.Sqrt(max(math.Exp(s.Squares-2*s.Sum)-1/proposed, 0))}
	return result, nil
}
