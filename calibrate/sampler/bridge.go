package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// bridge estimates the evidence from the posterior draws and from fresh draws
// of a mixture that was fitted before them, by the optimal bridge of Meng and
// Wong (1996). Unlike importance sampling it has a finite variance whatever the
// tails. It returns the fallback if that agrees and is far more precise.
func (r *run) bridge(proposal *mixture, result *Result, fallback *Evidence) *Evidence {
	const (
		mostDraws = 8192
		// Fresh draws double from firstBatch per population, at most doublings
		// times, until the error is below fairError. While they are a small share
		// of the run's cost, they go on to goodError.
		firstBatch           = 8 * lanes
		doublings            = 6
		fairError, goodError = 0.1, 0.02
		smallShare           = 0.05
	)
	shape := newStudent(r.dim)
	var held []float64
	for _, p := range r.points(result, mostDraws) {
		held = append(held, r.workers[0].logWeight(posterior, proposal, shape, p))
	}
	fresh := make([][]float64, r.Populations)
	var estimate *Evidence
	for round := range doublings + 1 {
		r.each(func(i int, w *worker) {
			for len(fresh[i]) < firstBatch<<round {
				batch := w.spare(0, firstBatch)
				for _, p := range batch {
					proposal.draw(w, shape, w.vector(), p.Z)
				}
				w.evaluate(batch)
				for _, p := range batch {
					fresh[i] = append(fresh[i], w.logWeight(posterior, proposal, shape, p))
				}
			}
		})
		all := slices.Concat(fresh...)
		estimate = solveBridge(held, all, result, r.Progress.ESS)
		if estimate.Error < goodError || estimate.Error < fairError && float64(len(all)) > smallShare*float64(r.cost())/2 || r.spent() {
			break
		}
	}
	agree := math.Abs(estimate.Value-fallback.Value) < 2*estimate.Error
	if !finite(estimate.Value+estimate.Error) || agree && fallback.Error < estimate.Error/2 {
		return fallback
	}
	return estimate
}

// solveBridge finds log Z from the log ratios of posterior to proposal at
// posterior draws (held, laid out like the result's and worth ess) and at the
// proposal's (fresh). The error is that of Frühwirth-Schnatter (2004).
func solveBridge(held, fresh []float64, result *Result, ess float64) *Evidence {
	const iterations, tolerance = 100, 1e-6
	odds := min(ess, float64(len(held))) / float64(len(fresh))
	logZ := slices.Sorted(slices.Values(held))[len(held)/2]
	atHeld, atFresh := make([]float64, len(held)), make([]float64, len(fresh))
	for range iterations {
		for i, l := range held {
			atHeld[i] = 1 / (1 + odds*math.Exp(l-logZ))
		}
		for i, l := range fresh {
			atFresh[i] = 1 / (odds + math.Exp(logZ-l))
		}
		change := math.Log(stat.Mean(atFresh, nil) / stat.Mean(atHeld, nil))
		if logZ += change; !(math.Abs(change) > tolerance) {
			break
		}
	}
	mean, variance := stat.MeanVariance(atFresh, nil)
	heldError := result.Diagnose(atHeld).MCSE / stat.Mean(atHeld, nil)
	return &Evidence{logZ, math.Sqrt(variance/(mean*mean*float64(len(fresh))) + heldError*heldError)}
}
