package sampler

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
)

// surrogateTarget is a target with an approximation in place of its likelihood.
type surrogateTarget struct {
	Target
	likelihood Gradient
}

func (t surrogateTarget) LogLikelihood(dst []float64, x *mat.Dense) error {
	t.likelihood(dst, nil, x)
	return nil
}

// follow makes the worker take the approximation for the likelihood, or the exact one again if that is nil.
func (w *worker) follow(approx Gradient) {
	if w.exact != nil {
		w.problem = w.exact
	}
	if approx != nil {
		surrogate := *w.problem
		surrogate.target, surrogate.likeGradient, surrogate.exact = surrogateTarget{w.target, approx}, approx, w.problem
		w.problem = &surrogate
	}
}

func (r *run) follow(approx Gradient) {
	for _, w := range r.workers {
		w.follow(approx)
	}
}

// surrogate returns the approximation if the points hold its values, and otherwise nil.
func (k *kernel) surrogate() Gradient {
	if !k.OnSurrogate {
		return nil
	}
	return k.Approximation.likelihood
}

// leastTransitions is the share of accepted transitions below which the approximation has proved poor, and the warm-up is made again.
const leastTransitions = 0.25

// annealingError is the error that an approximation may have while the particles only lead the way.
const annealingError = 2 * maxApproximationError

// chooseSurrogate puts the warm-up on an approximation near the points, which below β = 1 is a rough
// one. If its tempered error exceeds the limit, the warm-up goes on with the exact likelihood.
func (k *kernel) chooseSurrogate(r *run, near []*point, limit float64) {
	k.approximateNear(r, near, k.Level.Beta < 1)
	k.Approximation.Poor = !(k.Level.Beta*k.Approximation.Error <= limit)
	k.OnSurrogate = !k.Approximation.Poor
	r.follow(k.surrogate())
}

// surrogateError returns by how much a point's exact log likelihood exceeds the surrogate's.
func (w *worker) surrogateError(k *kernel, p *point) float64 {
	w.follow(k.surrogate())
	defer w.follow(nil)
	same := p.clone()
	w.evaluate([]*point{same})
	return p.Like - same.Like
}

// longRun reports whether a warm-up on a surrogate will be followed by so many evaluations that closer fits repay their cost.
func (k *kernel) longRun(r *run) bool {
	const manyEvaluations = 50_000
	return k.OnSurrogate && k.Level.Beta == 1 && float64(r.ESS) > manyEvaluations*k.bestStep().Efficiency
}

// reevaluate gives the points the likelihood that the workers now follow. It returns
// each population's estimate of the change in the logarithm of the level's integral.
func (r *run) reevaluate(l level, populations [][]*point) []float64 {
	changes := make([]float64, len(populations))
	r.each(func(i int, w *worker) {
		before := lists.Map(populations[i], (*point).like)
		w.inBatches(populations[i], nil, func(w *worker, points []*point, _ *sweepStats) { w.evaluate(points) })
		for n, p := range populations[i] {
			before[n] = orLogZero(l.Beta * (p.Like - before[n]))
		}
		changes[i] = numeric.LogMeanExp(before)
	})
	return changes
}

// surrogateTransition makes several steps on the approximation, and accepts their
// end on the exact density (Liu 2001, section 9.4.3). The steps are reversible for the
// approximate posterior, so the test needs only the approximation's error at both ends.
func (r *run) surrogateTransition(m move, k *kernel, walkers [][]*point, steps int) *sweepStats {
	ends := make([][]*point, len(walkers))
	r.follow(k.Approximation.likelihood)
	stats := r.sweep(func(i int, w *worker, stats *sweepStats) {
		ends[i] = w.scratch(transitionEnds, len(walkers[i]))
		for n, p := range ends[i] {
			p.set(walkers[i][n]).Like = walkers[i][n].Approximate
		}
		for range steps {
			m(w, k, ends[i], stats)
		}
	})
	r.follow(nil)
	r.evaluateTogether(ends)
	for i, w := range r.workers {
		for n, p := range ends[i] {
			from := walkers[i][n]
			w.acceptOrReject(k, from, p, p.Like-p.Approximate-(from.Like-from.Approximate), &stats[transition])
		}
	}
	return stats
}

// evaluateTogether gives points that hold approximate likelihoods their exact ones. An
// emulator's factors may not fit any cache, so one pass serves all populations.
func (r *run) evaluateTogether(populations [][]*point) {
	points := slices.Concat(populations...)
	like, err := logLikelihoods(r.target, positions(points))
	for n, p := range points {
		p.Approximate, p.Like = p.Like, like[n]
	}
	r.Progress.Evaluations.Exact += int64(len(points))
	r.workers[0].err = cmp.Or(r.workers[0].err, err)
}

// bestSurrogateSteps returns the length of a transition that reaches the ESS at the least cost, given the fewest draws that are made.
//
// After m steps of jump distance J, the slowest parameter has lost a share f = 1 − exp(−slowest·m·J) of its
// correlation. If they are accepted with probability a, each transition is worth a·f/(2 − a·f) independent draws.
func (k *kernel) bestSurrogateSteps(ess, fewest float64) (best int) {
	const slowest, maxSteps = 0.6, 8
	t := k.bestStep()
	accepted, least := math.Erfc(k.Approximation.Error/2), math.Inf(1)
	best = 1
	for m := 1.0; m <= maxSteps; m++ {
		lost := accepted * (1 - math.Exp(-slowest*m*t.Efficiency*t.Cost))
		if cost := max(fewest, ess*(2-lost)/lost) * (1 + m*t.Cost/gradientCost*k.Approximation.Cost); cost < least {
			best, least = int(m), cost
		}
	}
	return best
}

// leaveSurrogate gives the walkers their exact likelihoods. From then on they move by surrogate transitions,
// unless the approximation is poor.
func (k *kernel) leaveSurrogate(r *run, walkers [][]*point) {
	if !k.OnSurrogate {
		return
	}
	k.OnSurrogate = false
	r.follow(nil)
	if r.evaluateTogether(walkers); !k.Approximation.Poor {
		k.SurrogateSteps = k.bestSurrogateSteps(float64(r.ESS), float64(r.firstCheck(len(walkers[0]))*r.Populations*len(walkers[0])))
	}
}
