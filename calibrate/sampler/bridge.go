package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// bridge estimates the evidence from the posterior draws and from fresh draws
// of a mixture that was fitted before them, by the optimal bridge of Meng and
// Wong (1996). Unlike importance sampling it has a finite variance whatever the
// tails. It returns the fallback if that agrees and is far more precise.
//
// The bridge may be any function. Where the chain moved by surrogate transitions it includes
// the approximate likelihood over the exact one, so that the fresh draws need only the former.
func (r *run) bridge(k *kernel, result *Result, fallback *Evidence) *Evidence {
	const (
		maxDraws = 8192
		// Fresh draws double from firstBatch per population, at most doublings
		// times, until the error is below fairError. While they are a small share
		// of the run's cost, they go on to goodError.
		firstBatch           = 8 * lanes
		doublings            = 6
		fairError, goodError = 0.1, 0.02
		smallShare           = 0.05
	)
	proposal, draws := k.Proposal, r.pointsOf(result, maxDraws)
	exact := lists.Map(draws, (*point).like)
	if k.SurrogateSteps > 0 {
		r.follow(k.Approximation.likelihood)
		defer r.follow(nil)
		r.reevaluate(posterior, slices.Collect(slices.Chunk(draws, len(draws)/r.Populations)))
	}
	ofPosterior := lists.Map(draws, func(p *point) float64 { return r.workers[0].logWeight(posterior, proposal, p) })
	weights := lists.Generate(len(draws), func(i int) float64 { return math.Exp(draws[i].Like - exact[i]) })
	ofProposal := make([][]float64, r.Populations)
	var estimate *Evidence
	for round := range doublings + 1 {
		r.each(func(i int, w *worker) {
			for len(ofProposal[i]) < firstBatch<<round {
				batch := w.drawMixture(proposal, w.scratch(0, firstBatch))
				w.evaluate(batch)
				for _, p := range batch {
					ofProposal[i] = append(ofProposal[i], w.logWeight(posterior, proposal, p))
				}
			}
		})
		all := slices.Concat(ofProposal...)
		estimate = solveBridge(ofPosterior, weights, all, result, r.Progress.ESS)
		if estimate.Error < goodError || estimate.Error < fairError && float64(len(all)) > smallShare*float64(r.cost())/2 || r.budgetSpent() {
			break
		}
	}
	agree := math.Abs(estimate.Value-fallback.Value) < 2*estimate.Error
	if !numeric.Finite(estimate.Value+estimate.Error) || agree && fallback.Error < estimate.Error/2 {
		return fallback
	}
	return estimate
}

// solveBridge finds log Z from the log ratios of posterior to proposal at
// posterior draws, which are weighted and laid out like the result's, and at the proposal's.
// The error is that of Frühwirth-Schnatter (2004).
func solveBridge(ofPosterior, weights, ofProposal []float64, result *Result, ess float64) *Evidence {
	const iterations, tolerance = 100, 1e-6
	odds := min(ess, float64(len(ofPosterior))) / float64(len(ofProposal))
	logZ := slices.Sorted(slices.Values(ofPosterior))[len(ofPosterior)/2]
	atPosterior, atProposal := make([]float64, len(ofPosterior)), make([]float64, len(ofProposal))
	for range iterations {
		for i, l := range ofPosterior {
			atPosterior[i] = weights[i] / (1 + odds*math.Exp(l-logZ))
		}
		for i, l := range ofProposal {
			atProposal[i] = 1 / (odds + math.Exp(logZ-l))
		}
		change := math.Log(stat.Mean(atProposal, nil) / stat.Mean(atPosterior, nil))
		if logZ += change; !(math.Abs(change) > tolerance) {
			break
		}
	}
	mean, variance := stat.MeanVariance(atProposal, nil)
	posteriorError := result.Diagnose(atPosterior).MCSE / stat.Mean(atPosterior, nil)
	return &Evidence{logZ, math.Sqrt(variance/(mean*mean*float64(len(ofProposal))) + posteriorError*posteriorError)}
}
