package sampler

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/calibrate/sampler/internal/diagnostics"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// leastKept is the effective share s of the draws that [Reweight] must keep. The shift of a
// mean then has the variance (1/s − 1)/ESS, which is no more than the 2/ESS of a separate run.
const leastKept = 1.0 / 3

// Reweight turns draws from a posterior into equally weighted draws from a target with the same
// prior, given both log likelihoods at them. It returns nil where the target needs a [Run]
// of its own: if the weights are uneven, or if it has a mode that the draws do not reach.
func Reweight(t Target, draws *mat.Dense, from, to []float64, seed uint64) (*mat.Dense, error) {
	r, err := newRun(t, Options{}, seed)
	if err != nil {
		return nil, err
	}
	r.beginRound()
	s := r.weighted(draws, to, floats.SubTo(make([]float64, len(to)), to, from))
	if s.ess() < leastKept*float64(len(to)) || diagnostics.ParetoK(s.LogWeights) > maxParetoK {
		return nil, nil
	}
	w := r.workers[0]
	points := s.resample(int(s.ess()), w.rand)
	a := annealer{Kernel: kernel{Level: posterior}}
	a.Kernel.refit(evenlySpaced(points, 32*lanes), nil)
	// A mixture that fits the draws is the density less its ln Z.
	a.LogEvidence = []float64{stat.Mean(lists.Map(points, func(p *point) float64 { return w.logWeight(posterior, a.Kernel.Proposal, p) }), nil)}
	if a.searchModes(r); a.Kernel.Missed.Components != nil {
		return nil, r.failure(nil)
	}
	return positions(points), r.failure(nil)
}

// weighted returns the draws at which the target is positive, given its log likelihood there and their log weights.
func (r *run) weighted(draws *mat.Dense, like, logWeights []float64) (s weightedSample) {
	prior := slices.Clone(like)
	r.target.LogPrior(prior, draws)
	for i, logWeight := range logWeights {
		if p := newPoint(r.dim).setX(r.box, draws.RawRowView(i)); numeric.Finite(logWeight + prior[i] + p.Jacobian) {
			p.Prior, p.Like = prior[i], like[i]
			s.add(p, logWeight)
		}
	}
	return s
}
