package sampler

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/parallel"
)

// A Sample is a few hundred draws from a target, ready to be carried to similar ones.
type Sample struct {
	target        Target
	draws         *mat.Dense
	logLikelihood func() ([]float64, error)
}

// NewSample takes equally weighted draws from the target, one per row.
func NewSample(t Target, draws *mat.Dense) *Sample {
	return &Sample{t, draws, sync.OnceValues(func() ([]float64, error) { return logLikelihoods(t, draws) })}
}

// Updated is a rough sample of a target, with an effective size of about 100.
type Updated struct {
	Draws   *mat.Dense
	Weights []float64
	// LogRatio is the target's ln Z less that of the [Sample] it was made from.
	LogRatio float64
}

const (
	// leastReweighted is the effective share of the draws that reweighting must keep.
	leastReweighted = 0.2
	// The short chain forgets its start over a jump distance of updateBurnIn, and then
	// keeps updateSteps positions of each walker, at least updateSpacing apart. No one
	// such distance may take more than maxUpdateSweeps.
	updateBurnIn, updateSpacing  = 3, 0.5
	updateSteps, maxUpdateSweeps = 4, 24
)

// Update samples a target that has the sample's prior and a similar likelihood. It
// reweights the draws if the weights are even enough. Otherwise it runs a short chain
// from them, and bridges the two samples for the ratio of their evidences.
func (s *Sample) Update(ctx context.Context, t Target, seed uint64) (*Updated, error) {
	before, errBefore := s.logLikelihood()
	like, err := logLikelihoods(t, s.draws)
	if err = cmp.Or(errBefore, err); err != nil {
		return nil, err
	}
	if slices.Max(like) == logZero {
		return nil, errors.New("sampler: the likelihood is zero at every draw")
	}
	logRatios := floats.SubTo(make([]float64, len(like)), like, before)
	for i, ratio := range logRatios {
		logRatios[i] = orLogZero(ratio)
	}
	if weights := numeric.Weights(logRatios); numeric.KishESS(weights) >= leastReweighted*float64(len(weights)) {
		return &Updated{s.draws, weights, numeric.LogMeanExp(logRatios)}, nil
	}
	points, err := s.shortChain(ctx, t, like, logRatios, seed)
	if err != nil {
		return nil, err
	}
	draws := positions(points)
	former, err := logLikelihoods(s.target, draws)
	if err != nil {
		return nil, err
	}
	atDraws := floats.SubTo(former, lists.Map(points, (*point).like), former)
	weights := slices.Repeat([]float64{1}, len(points))
	ratio := solveBridge(atDraws, weights, logRatios, &Result{Chains: minPopulations, Walkers: 1}, float64(len(points))/2)
	return &Updated{draws, weights, ratio.Value}, nil
}

// shortChain runs the default move on the target, given its log likelihood at the draws and
// their log weights. The walkers start as far towards it as tempering those weights allows.
func (s *Sample) shortChain(ctx context.Context, t Target, like, logWeights []float64, seed uint64) (kept []*point, err error) {
	r, err := newRun(t, Options{ESS: minESS}, seed)
	if err != nil {
		return nil, err
	}
	start := r.weighted(s.draws, like, logWeights)
	if start.empty() {
		return nil, errors.New("sampler: no draw lies inside the prior")
	}
	floats.Scale(betaStep(start.LogWeights, 1), start.LogWeights)
	a := annealer{Kernel: kernel{Level: posterior}}
	a.Kernel.refit(start.Points, start.weights())
	r.beginRound()
	walkers := lists.Map(r.workers, func(w *worker) []*point { return cloneAll(start.resample(lanes, w.rand)) })
	if r.expensive() {
		a.Kernel.chooseSurrogate(r, start.Points, maxApproximationError)
		r.reevaluate(posterior, walkers)
	} else {
		a.Kernel.fitApproximation(r, start.Points)
	}
	cover := func(distance float64) {
		for sweeps := 0; distance > 0 && sweeps < maxUpdateSweeps && ctx.Err() == nil; sweeps++ {
			r.beginRound()
			// Jumps within the first sample's bulk say little of a wider target, so a sweep counts only so much.
			distance -= min(a.tuningSweep(r, compositeMove, walkers), updateSpacing)
		}
	}
	cover(updateBurnIn)
	a.Kernel.leaveSurrogate(r, walkers)
	for range updateSteps {
		cover(updateSpacing)
		kept = append(kept, cloneAll(slices.Concat(walkers...))...)
	}
	return kept, r.failure(ctx.Err())
}

// logLikelihoods evaluates the rows of x on all cores.
func logLikelihoods(t Target, x *mat.Dense) ([]float64, error) {
	n, _ := x.Dims()
	values, errs := make([]float64, n), make([]error, n)
	parallel.Batches(n, lanes, 4*lanes, func(from, to int) { errs[from] = t.LogLikelihood(values[from:to], linalg.RowRange(x, from, to)) })
	return lists.Map(values, orLogZero), cmp.Or(errs...)
}
