package sampler

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/emucal/emucal/internal/numeric"
)

// A weightedSample is points with the logarithms of their weights.
type weightedSample struct {
	Points     []*point
	LogWeights []float64
}

func (s *weightedSample) add(p *point, logWeight float64) {
	s.Points, s.LogWeights = append(s.Points, p), append(s.LogWeights, logWeight)
}

func pool(samples ...weightedSample) (all weightedSample) {
	for _, s := range samples {
		all.Points, all.LogWeights = append(all.Points, s.Points...), append(all.LogWeights, s.LogWeights...)
	}
	return all
}

func equallyWeighted(points []*point) weightedSample {
	return weightedSample{points, make([]float64, len(points))}
}

// filter returns the points that pass the test.
func (s weightedSample) filter(keep func(p *point, logWeight float64) bool) (kept weightedSample) {
	for i, p := range s.Points {
		if keep(p, s.LogWeights[i]) {
			kept.add(p, s.LogWeights[i])
		}
	}
	return kept
}

func (s weightedSample) empty() bool        { return len(s.Points) == 0 }
func (s weightedSample) weights() []float64 { return numeric.Weights(s.LogWeights) }

func (s weightedSample) ess() float64 {
	if s.empty() {
		return 0
	}
	return numeric.KishESS(s.weights())
}

// resample picks n of the points by systematic resampling, in their order.
func (s weightedSample) resample(n int, src *rand.Rand) []*point {
	weights, picked := s.weights(), make([]*point, n)
	spacing := floats.Sum(weights) / float64(n)
	at, ahead := 0, weights[0]-spacing*src.Float64()
	for i := range picked {
		for ahead <= 0 && at+1 < len(weights) {
			at++
			ahead += weights[at]
		}
		picked[i], ahead = s.Points[at], ahead-spacing
	}
	return picked
}

// resampledResult turns each population's sample into a chain of equally weighted
// draws. The points are shuffled and then resampled in order, so copies lie side
// by side and the usual diagnostics count them as autocorrelation.
func (r *run) resampledResult(samples []weightedSample) *Result {
	const drawsPerESS = 2
	ess := 0.0
	for _, s := range samples {
		ess += s.ess()
	}
	length := max(int(min(drawsPerESS*ess, float64(r.maxDraws())))/len(samples), firstSteps)
	chains := make([]trace, len(samples))
	r.each(func(i int, w *worker) {
		s := pool(samples[i]) // a copy
		w.rand.Shuffle(len(s.Points), func(a, b int) {
			s.Points[a], s.Points[b], s.LogWeights[a], s.LogWeights[b] = s.Points[b], s.Points[a], s.LogWeights[b], s.LogWeights[a]
		})
		chains[i] = trace{}.with(s.resample(length, w.rand))
	})
	return r.newResult(chains, 1)
}
