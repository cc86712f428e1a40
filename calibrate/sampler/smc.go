package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// annealer carries populations of particles from the prior to the posterior by
// sequential Monte Carlo (Del Moral et al. 2006): raise the likelihood's power β,
// reweight, resample within each population, and move.
type annealer struct {
	Particles [][]*point
	Kernel    kernel
	// LogEvidence has each population's estimate, and Variance what that of their
	// mean would be if the moves mixed perfectly.
	LogEvidence []float64
	Variance    float64
	// Travel and Sweeps are the moves' progress at this β, and Steps counts all sweeps.
	Travel        float64
	Sweeps, Steps int
}

// An annealing says how thoroughly to anneal.
type annealing struct {
	particles int // per population
	move      move
	// travel is how far particles move at each β. They then keep about
	// exp(−travel) of their correlation with where they were resampled.
	travel float64
	// standIn says whether the move can use one.
	standIn bool
}

const (
	// survival is the share of the effective sample size that one rise of β keeps.
	survival = 0.5
	// hotBeta is the β below which the last mixture is kept for jumps.
	hotBeta = 0.6
	// maxSweeps bounds the moves at one β when they barely travel.
	maxSweeps = 100
)

// mixed reports whether the particles are ready for the next β.
func (a *annealer) mixed(plan annealing) bool {
	return a.Particles != nil && (a.Travel >= plan.travel || a.Sweeps >= maxSweeps)
}

func (a *annealer) done(plan annealing) bool { return a.Kernel.Level.Beta == 1 && a.mixed(plan) }

// advance makes one sweep, at a new β if it is time.
func (a *annealer) advance(r *run, plan annealing) {
	k := &a.Kernel
	if a.Particles == nil {
		if particles, logShares, ok := r.scout(plan.particles); ok {
			a.Particles, a.LogEvidence = particles, logShares
			k.Level, a.Travel = tempered(0), plan.travel
			a.Variance = (1 - math.Exp(logMeanExp(a.LogEvidence))) / float64(r.Populations*len(particles[0]))
		}
		return
	}
	if a.mixed(plan) {
		a.cool(r, plan.particles)
		if plan.standIn {
			k.approximate(r, slices.Concat(a.Particles...))
		}
	}
	k.prepare(r)
	ts := r.sweep(func(i int, w *worker, ts *tallies) { plan.move(w, k, a.Particles[i], ts) })
	k.tune(ts)
	a.Travel += ts.total().Travel / float64(r.Populations*plan.particles)
	a.Sweeps++
	a.Steps++
}

// cool raises β as far as survival allows, refits the kernel and resamples.
func (a *annealer) cool(r *run, particles int) {
	all := slices.Concat(a.Particles...)
	like := make([]float64, len(all))
	for i, p := range all {
		like[i] = p.Like
	}
	beta := a.Kernel.Level.Beta
	rise := nextRise(like, 1-beta)
	logWeights := floats.ScaleTo(like, rise, like)
	weights := relative(logWeights)
	a.Variance += 1/kish(weights) - 1/float64(len(all))
	if a.Kernel.Level.Beta += rise; rise == 1-beta {
		a.Kernel.Level.Beta = 1
	}
	if beta > 0 && beta < hotBeta && a.Kernel.Level.Beta >= hotBeta && r.dim <= fewParameters {
		a.Kernel.Hot = *a.Kernel.Parts
	}
	a.Kernel.refit(all, weights)

	n := len(a.Particles[0])
	r.each(func(i int, w *worker) {
		own := logWeights[i*n : (i+1)*n]
		a.LogEvidence[i] += logMeanExp(own)
		a.Particles[i] = cloneAll(resample(a.Particles[i], relative(own), particles, w.rand))
	})
	a.Travel, a.Sweeps = 0, 0
}

// nextRise returns the largest rise of β, up to most, that keeps the share
// survival of the sample. It bisects the logarithm, since under a wide prior the
// first rise may be of any order of magnitude.
func nextRise(like []float64, most float64) float64 {
	top, weights := slices.Max(like), make([]float64, len(like))
	keeps := func(rise float64) bool {
		for i, l := range like {
			weights[i] = math.Exp(rise * (l - top))
		}
		return kish(weights) >= survival*float64(len(like))
	}
	if keeps(most) {
		return most
	}
	// At the lower end no two weights differ by more than a tenth.
	low, high := math.Log(0.1/(top-slices.Min(like))), math.Log(most)
	for low = max(low, math.Log(math.SmallestNonzeroFloat64)); high-low > 0.02; {
		if middle := (low + high) / 2; keeps(math.Exp(middle)) {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(low)
}

// evidence averages the populations' estimates. The error is the larger of
// their scatter, which is noisy, and of what the weights alone imply, widened
// for the correlation that the moves leave.
func (a *annealer) evidence(plan annealing) *Evidence {
	left := math.Exp(-plan.travel)
	scatter := stat.Variance(a.LogEvidence, nil) / float64(len(a.LogEvidence))
	return &Evidence{logMeanExp(a.LogEvidence), math.Sqrt(max(scatter, a.Variance*(1+left)/(1-left)))}
}

func logMeanExp(values []float64) float64 {
	return floats.LogSumExp(values) - math.Log(float64(len(values)))
}

// relative returns weights from their logarithms, the largest being 1.
func relative(logWeights []float64) []float64 {
	top, weights := slices.Max(logWeights), make([]float64, len(logWeights))
	for i, l := range logWeights {
		weights[i] = math.Exp(l - top)
	}
	return weights
}

// resample picks n of the points systematically, in their order.
func resample(points []*point, weights []float64, n int, src *rand.Rand) []*point {
	spacing := floats.Sum(weights) / float64(n)
	picked := make([]*point, n)
	at, ahead := 0, weights[0]-spacing*src.Float64()
	for i := range picked {
		for ahead <= 0 && at+1 < len(points) {
			at++
			ahead += weights[at]
		}
		picked[i] = points[at]
		ahead -= spacing
	}
	return picked
}
