package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/emucal/emucal/calibrate/sampler/internal/mixture"
	"github.com/emucal/emucal/internal/linalg"
	"github.com/emucal/emucal/internal/lists"
	"github.com/emucal/emucal/internal/numeric"
	"github.com/emucal/emucal/internal/rng"
)

// A mode is a local maximum of the posterior in unconstrained coordinates, with a Gaussian around it.
type mode struct {
	top *point
	fit *mixture.Gaussian
}

// logEvidence is the Laplace approximation of the mode's mass.
func (m mode) logEvidence() float64 { return posterior.logDensity(m.top) + m.fit.LogVolume() }

// findMode moves the point uphill, for at most the given steps or until done, which may be nil.
func (w *worker) findMode(p *point, precond *mixture.Gaussian, steps int, done func() bool) mode {
	return mode{p, w.ascend(p, precond, steps, done, posterior.logDensity, func(dst []float64, precond *mixture.Gaussian) {
		copy(dst, w.gradientAt(p, 1, precond).grad)
	})}
}

// withHessian fits the Gaussian to the posterior's curvature at the mode, from
// differences of the gradient. It does so twice, so that the differences are well scaled.
func (w *worker) withHessian(m mode) mode {
	const step, minPrecision = 0.05, 0.01
	for range 2 {
		points, precision := w.scratch(0, 2*w.dim), mat.NewDense(w.dim, w.dim, nil)
		for i, p := range points {
			clear(w.y)
			w.y[i/2] = step * float64(1-i%2*2)
			m.fit.Unwhiten(p.Z, w.y)
		}
		w.evaluateGradient(points, 1, nil, m.fit)
		for j := range w.dim {
			ahead, behind, row := points[2*j], points[2*j+1], precision.RawRowView(j)
			if ahead.Like == logZero || behind.Like == logZero {
				row[j] = 1 // beside a rejected point, keep the present width
				continue
			}
			m.fit.AddGradient(row, floats.SubTo(w.y, behind.grad, ahead.grad))
			floats.Scale(1/(2*step), row)
		}
		m.fit = m.fit.NewtonUpdate(precision, make([]float64, w.dim), minPrecision)
	}
	return m
}

// modeSearchSteps bounds each optimisation of the search for missed modes.
const modeSearchSteps = 40

// searchModes adds modes that annealing has lost to the kernel's proposal. A mode
// far narrower than another has almost no weight while β is small, so no particle
// stays in it, but an optimiser started from the prior still ends there.
func (a *annealer) searchModes(r *run) {
	// A mode is missed if the posterior there exceeds the proposal by minExcess, and
	// matters if it has minShare of the evidence. Both are logarithms.
	const minExcess, minShare, maxMissed = 3, -6, 4
	k, logZ, dim := &a.Kernel, numeric.LogMeanExp(a.LogEvidence), float64(r.dim)
	// The search has its own random streams, so it changes no draw unless it finds a mode.
	for i, w := range r.workers {
		defer func(own *rand.Rand) { w.rand = own }(w.rand)
		w.rand = rng.New(r.seed, "hunt", i) // another label would change seeded results
	}
	excess := func(w *worker, p *point) float64 { return w.logWeight(posterior, k.Proposal, p) - logZ }
	// A short annealing fits the particles poorly, so there the point must also lie six sd of a χ² from them.
	remote := 0.0
	if r.expensive() && r.dim > fewParameters {
		remote = dim + 6*math.Sqrt(2*dim)
	}
	missed := func(w *worker, p *point) bool {
		return excess(w, p) > minExcess && k.Global.Whiten(w.y, p.Z) >= remote
	}
	starts, prior := r.modeSearchStarts(missed)
	if starts == nil {
		return
	}
	modes := make([][]mode, len(starts))
	r.each(func(i int, w *worker) {
		ascend := func(p *point) mode {
			// Stop optimising once the point lies in a known mode.
			return w.findMode(p, prior, modeSearchSteps, func() bool { return math.Abs(excess(w, p)) < minExcess/2 })
		}
		if k.OnSurrogate { // where it is right, it shows cheaply that most points lead to a known mode
			starts[i] = slices.DeleteFunc(starts[i], func(p *point) bool {
				miss, end := w.surrogateError(k, p), p.clone()
				end.Like -= miss
				w.follow(k.surrogate())
				defer w.follow(nil)
				return miss < minExcess && !missed(w, ascend(end).top)
			})
		}
		modes[i] = lists.Map(starts[i], ascend)
	})
	for _, m := range slices.Concat(modes...) {
		if w := r.workers[0]; len(k.Missed.Components) < maxMissed && missed(w, m.top) && m.logEvidence() > logZ+3*minShare {
			if m = w.withHessian(m); m.logEvidence()-logZ > minShare {
				k.Missed.Add(m.fit, numeric.Clamp(m.logEvidence()-logZ, -2, 0)) // proposed often, but never mostly
				k.buildProposal()
				k.Approximation.Poor = k.Approximation.Poor || k.OnSurrogate && !(math.Abs(w.surrogateError(k, m.top)) <= maxApproximationError)
			}
		}
	}
}

// modeSearchStarts returns each population's starting points, and a Gaussian fitted
// to the prior. Both are nil if a worker failed.
func (r *run) modeSearchStarts(missed func(*worker, *point) bool) (starts [][]*point, prior *mixture.Gaussian) {
	const randomStarts, isolatedStarts, costlyStarts = 8, 4, 2
	draws := lanes
	if r.dim <= fewParameters && !r.costly {
		draws = 1024 // four populations then hit 98% of the basins that fill a thousandth of the prior
	}
	starts, _, ok := r.populate(draws)
	if !ok {
		return nil, nil
	}
	all := slices.Concat(starts...)
	prior = newSample(all, nil).Gaussian()
	var approx Gradient
	if r.expensive() && r.dim > fewParameters {
		approx = r.target.(Approximable).Approximate(positions(all), true).Likelihood
	}
	r.each(func(i int, w *worker) {
		switch own := starts[i]; {
		case approx != nil: // only the two most promising are finished on the exact density
			drawn := cloneAll(own) // in case the approximation leads away from a mode
			w.ascendBatch(own, approx, prior)
			own = slices.DeleteFunc(append(own, drawn...), func(p *point) bool { return !missed(w, p) })
			sortDescending(own, posterior.logDensity)
			starts[i] = own[:min(len(own), 2)]
		case r.costly:
			starts[i] = own[:costlyStarts]
		case r.dim <= fewParameters:
			starts[i] = append(own[:randomStarts:randomStarts], isolated(own[randomStarts:], isolatedStarts, prior)...)
		default:
			starts[i] = own[:randomStarts]
		}
	})
	return starts, prior
}

// isolated returns the n points that lie farthest from any of a higher likelihood.
// Each is likely to have a basin to itself (nearest-better clustering, Preuss 2010).
func isolated(points []*point, n int, prior *mixture.Gaussian) []*point {
	sortDescending(points, (*point).like)
	// Distances are between quantiles, so that points in the prior's tails do not seem remote.
	quantiles, gap := make([][]float64, len(points)), make([]float64, len(prior.Mean))
	type candidate struct {
		index    int
		distance float64
	}
	farthest := make([]candidate, n) // by rising distance
	for i, p := range points {
		prior.Whiten(gap, p.Z)
		quantiles[i] = lists.Map(gap, func(y float64) float64 { return math.Erf(y / math.Sqrt2) })
		nearest := math.Inf(1)
		for higher := i - 1; higher >= 0 && nearest > farthest[0].distance; higher-- {
			floats.SubTo(gap, quantiles[i], quantiles[higher])
			nearest = min(nearest, linalg.Dot(gap, gap))
		}
		if nearest > farthest[0].distance {
			farthest[0] = candidate{i, nearest}
			lists.SortBy(farthest, func(c candidate) float64 { return c.distance })
		}
	}
	return lists.Map(farthest, func(c candidate) *point { return points[c.index].clone() })
}

// ascendBatch moves all the points uphill at once on an approximate likelihood, and then
// evaluates them exactly. It is gradient ascent with the step of Barzilai and Borwein (1988).
func (w *worker) ascendBatch(points []*point, approx Gradient, precond *mixture.Gaussian) {
	const shrink, grow = 0.25, 3 // after a step that loses, and where the density is convex
	trials, next := w.scratch(0, len(points)), make([]float64, w.dim)
	gradients, lengths := mat.NewDense(len(points), w.dim, nil), make([]float64, len(points))
	for step := range modeSearchSteps {
		for i, trial := range trials {
			precond.Displace(trial.Z, points[i].Z, floats.ScaleTo(next, lengths[i], gradients.RawRowView(i)))
		}
		w.evaluateGradient(trials, 1, approx, precond)
		for i, trial := range trials {
			if trial.Like == logZero || step > 0 && posterior.logDensity(trial) < posterior.logDensity(points[i]) {
				lengths[i] *= shrink
				continue
			}
			last := gradients.RawRowView(i)
			clear(next)
			precond.AddGradient(next, trial.grad)
			switch squared, overlap := linalg.Dot(last, last), linalg.Dot(last, next); {
			case step == 0:
				lengths[i] = 1 / max(floats.Norm(next, 2), 1)
			case squared > overlap:
				lengths[i] *= squared / (squared - overlap)
			default:
				lengths[i] *= grow
			}
			copy(last, next)
			points[i].set(trial)
		}
	}
	w.evaluate(points)
}
