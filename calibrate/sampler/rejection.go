package sampler

import (
	"math"
	"slices"
)

// rejection accepts a draw from the prior if u < L/M, for a uniform u and the
// largest likelihood M seen so far. A draw keeps its log(L/u), so that it can be
// tested again when M rises.
type rejection struct {
	Hauls []haul // with log(L/u) in place of the weights
	// Bound is log M. Sum and Squares are the logarithms of ΣL and ΣL².
	Bound, Sum, Squares float64
	Casts               int
	// Wanted is how many draws each population needs before the next check.
	Wanted int
}

func (s *rejection) advance(r *run) (*Result, error) {
	// pilot is how many draws it takes to tell a rate that is too low for any usual budget.
	const pilot = 200_000
	if s.Hauls == nil {
		s.Hauls, s.Wanted = make([]haul, r.Populations), r.ESS/r.Populations
		s.Bound, s.Sum, s.Squares = impossible, impossible, impossible
	}
	r.each(func(_ int, w *worker) {
		w.drawPrior(w.spare(0, castSize))
		w.evaluate(w.spare(0, castSize))
	})
	for _, w := range r.workers {
		for _, p := range w.spare(0, castSize) {
			s.Bound, s.Sum, s.Squares = max(s.Bound, p.Like), logAdd(s.Sum, p.Like), logAdd(s.Squares, 2*p.Like)
		}
	}
	s.Casts += castSize * r.Populations
	fewest := math.MaxInt
	for i, w := range r.workers {
		s.sift(&s.Hauls[i], w)
		fewest = min(fewest, len(s.Hauls[i].Points))
	}

	rate := math.Exp(s.Sum-s.Bound) / float64(s.Casts)
	switch {
	case s.Bound == impossible && (s.Casts > maxMisses || r.spent()):
		return nil, errNoSupport
	case s.Casts >= pilot && rate*float64(r.Budget) < float64(r.ESS), r.spent() && fewest == 0:
		return nil, r.hopeless("it accepts at most %.1g of the prior's draws, so ESS %d would take more than the budget of %d evaluations", rate, r.ESS, r.Budget)
	case fewest < s.Wanted && !r.spent():
		return nil, nil
	}
	chains := make([]trace, r.Populations)
	for i, h := range s.Hauls {
		chains[i].add(h.Points[:fewest])
	}
	result := r.judge(collect(chains, 1))
	if s.Wanted = int(float64(fewest)*r.growth()) + 1; !result.Converged && !r.spent() {
		return nil, nil
	}
	casts := float64(s.Casts)
	result.Acceptance = rate
	result.Evidence = &Evidence{s.Sum - math.Log(casts), math.Sqrt(max(math.Exp(s.Squares-2*s.Sum)-1/casts, 0))}
	return result, nil
}

// sift tests the worker's new points, and the old ones again if any has fallen below the bound.
func (s *rejection) sift(h *haul, w *worker) {
	if len(h.Points) > 0 && slices.Min(h.LogWeights) <= s.Bound {
		old := *h
		*h = haul{}
		for n, key := range old.LogWeights {
			if key > s.Bound {
				h.add(old.Points[n], key)
			}
		}
	}
	for _, p := range w.spare(0, castSize) {
		if key := p.Like + w.rand.ExpFloat64(); key > s.Bound {
			h.add(p.clone(), key)
		}
	}
}
