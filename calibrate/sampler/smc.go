package sampler

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// annealer carries populations of particles from the prior to the posterior by
// sequential Monte Carlo (Del Moral et al. 2006): raise the likelihood's power β,
// reweight, resample within each population, and move.
type annealer struct {
	Particles [][]*point
	Kernel    kernel
	// LogEvidence has each population's estimate. Variance is that of their mean
	// if the moves mixed perfectly.
	LogEvidence []float64
	Variance    float64
	// JumpDistance and Sweeps are the moves' progress at this β, and Steps counts all sweeps.
	JumpDistance  float64
	Sweeps, Steps int
}

type annealingConfig struct {
	particles int // per population
	move      move
	// jumpDistance is how far particles move at each β. They then keep about
	// exp(−jumpDistance) of their correlation with where they were resampled.
	jumpDistance float64
	// approximate says that the move can follow an approximate likelihood, and
	// surrogate that the particles may do without the exact one altogether.
	approximate, surrogate bool
}

// mixed reports whether the particles are ready for the next β.
func (a *annealer) mixed(c annealingConfig) bool {
	const maxSweeps = 100 // for particles that barely move
	return a.Particles != nil && (a.JumpDistance >= c.jumpDistance || a.Sweeps >= maxSweeps)
}

func (a *annealer) done(c annealingConfig) bool { return a.Kernel.Level.Beta == 1 && a.mixed(c) }

// advance makes one sweep, at a new β if it is time, and may search for modes
// after the last. It returns a result only if the budget ends before the annealing.
func (a *annealer) advance(r *run, c annealingConfig, searchModes bool) *Result {
	if a.Particles == nil && c.surrogate {
		a.Kernel.chooseSurrogate(r, r.workers[0].drawPrior(r.workers[0].scratch(0, 2*lanes)), annealingError)
	}
	a.Kernel.restoreApproximation(r)
	if r.follow(a.Kernel.surrogate()); a.Particles != nil {
		if a.mixed(c) {
			a.raiseBeta(r, c)
		}
		a.JumpDistance += a.tuningSweep(r, c.move, a.Particles)
		a.Sweeps++
	} else if particles, logShares, ok := r.explorePrior(c.particles); ok {
		a.Particles, a.LogEvidence, a.Kernel.Level, a.JumpDistance = particles, logShares, tempered(0), c.jumpDistance
		a.Variance = (1 - math.Exp(numeric.LogMeanExp(logShares))) / float64(r.Populations*len(particles[0]))
	}
	r.follow(nil)
	switch done := a.done(c); {
	case done && searchModes:
		a.searchModes(r)
	case !done && r.budgetSpent():
		return r.unfinished(a.Particles)
	}
	return nil
}

// tuningSweep moves every point once, tunes the kernel, and returns the mean jump distance.
func (a *annealer) tuningSweep(r *run, m move, populations [][]*point) float64 {
	stats := r.step(m, &a.Kernel, populations)
	a.Kernel.tune(stats)
	a.Steps++
	return stats.total().JumpDistance / float64(r.Populations*len(populations[0]))
}

// raiseBeta takes the next step in β, refits the kernel and resamples.
func (a *annealer) raiseBeta(r *run, c annealingConfig) {
	const temperedBeta = 0.6 // the last mixture below it stays in the proposal
	k, all := &a.Kernel, slices.Concat(a.Particles...)
	like, beta := lists.Map(all, (*point).like), k.Level.Beta
	step := betaStep(like, 1-beta)
	logWeights := floats.ScaleTo(like, step, like)
	weights := numeric.Weights(logWeights)
	a.Variance += 1/numeric.KishESS(weights) - 1/float64(len(all))
	if k.Level.Beta += step; step == 1-beta {
		k.Level.Beta = 1
	}
	if beta > 0 && beta < temperedBeta && k.Level.Beta >= temperedBeta && r.dim <= fewParameters {
		k.Tempered = *k.Mixture
	}
	k.refit(all, weights)

	n := len(a.Particles[0])
	r.each(func(i int, w *worker) {
		own := logWeights[i*n : (i+1)*n]
		a.LogEvidence[i] += numeric.LogMeanExp(own)
		a.Particles[i] = cloneAll(weightedSample{a.Particles[i], own}.resample(c.particles, w.rand))
	})
	a.JumpDistance, a.Sweeps = 0, 0
	switch onSurrogate := k.OnSurrogate; {
	case c.surrogate:
		if k.chooseSurrogate(r, slices.Concat(a.Particles...), annealingError); onSurrogate || k.OnSurrogate {
			floats.Add(a.LogEvidence, r.reevaluate(k.Level, a.Particles))
		}
	case c.approximate:
		k.fitApproximation(r, slices.Concat(a.Particles...))
	}
}

// betaStep returns the largest step, up to most, that keeps half of the effective
// sample size. It bisects the logarithm, since under a wide prior the first step
// may be of any order of magnitude.
func betaStep(like []float64, most float64) float64 {
	top, weights := slices.Max(like), make([]float64, len(like))
	keepsHalf := func(step float64) bool {
		for i, l := range like {
			weights[i] = math.Exp(step * (l - top))
		}
		return numeric.KishESS(weights) >= float64(len(like))/2
	}
	if keepsHalf(most) {
		return most
	}
	// At the lower end no two weights differ by more than a tenth.
	low, high := math.Log(0.1/(top-slices.Min(like))), math.Log(most)
	for low = max(low, math.Log(math.SmallestNonzeroFloat64)); high-low > 0.02; {
		if middle := (low + high) / 2; keepsHalf(math.Exp(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

// evidence averages the populations' estimates. Their scatter is a noisy measure
// of the error, so the error is at least what the weights imply, widened for the
// correlation that the moves leave.
func (a *annealer) evidence(c annealingConfig) *Evidence {
	rho := math.Exp(-c.jumpDistance)
	scatter := stat.Variance(a.LogEvidence, nil) / float64(len(a.LogEvidence))
	return &Evidence{numeric.LogMeanExp(a.LogEvidence), math.Sqrt(max(scatter, a.Variance*(1+rho)/(1-rho)))}
}
