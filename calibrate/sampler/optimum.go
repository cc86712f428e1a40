package sampler

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A climb is a quasi-Newton ascent in free coordinates. The inverse Hessian is
// updated by BFGS. A line search is one batch of step lengths, which costs a
// vectorised target no more than one point, and steps over rejected ground.
type climb struct {
	w *worker
	// height is what is maximised, and slope stores its gradient at a point.
	height func(*point) float64
	slope  func(dst []float64, at *point, frame *gaussian)
	steps  int // at most
	// arrived ends the climb early; it may be nil.
	arrived func(*point) bool
}

// fullClimb is more steps than any smooth climb takes.
const fullClimb = 1000

// ascent climbs the posterior's density in free coordinates.
func (w *worker) ascent(steps int) climb {
	return climb{w: w, height: posterior.density, steps: steps,
		slope: func(dst []float64, at *point, frame *gaussian) { w.slopeOf(dst, at, 1, frame) }}
}

// run moves the point uphill, starting with the frame's covariance as the
// inverse Hessian. It returns the last estimate of that as a frame.
func (c climb) run(p *point, frame *gaussian) *gaussian {
	const (
		leastGain = 1e-10
		shrink    = 0.4 // from one length of a line search to the next
	)
	dim := len(p.Z)
	var inverse mat.SymDense
	inverse.SymOuterK(1, frame.lower())
	grad, change, step := mat.NewVecDense(dim, nil), mat.NewVecDense(dim, nil), mat.NewVecDense(dim, nil)
	c.slope(grad.RawVector().Data, p, frame)
	for range c.steps {
		step.MulVec(&inverse, grad)
		before, length := c.height(p), 0.0
		// Lengths start at 1/shrink², so that 1 is among them, and go on down only if none gains.
		for next := 1 / (shrink * shrink); length == 0 && next > 1e-20; {
			trials, lengths := c.w.spare(0, lanes), make([]float64, lanes)
			for i, trial := range trials {
				floats.AddScaledTo(trial.Z, p.Z, next, step.RawVector().Data)
				lengths[i], next = next, next*shrink
			}
			c.w.evaluate(trials)
			for i, trial := range trials {
				if c.height(trial) > c.height(p) {
					p.set(trial)
					length = lengths[i]
				}
			}
		}
		if !(c.height(p)-before > leastGain) || c.arrived != nil && c.arrived(p) {
			break
		}
		step.ScaleVec(length, step)
		change.CopyVec(grad)
		c.slope(grad.RawVector().Data, p, frame)
		change.SubVec(change, grad)
		if curvature := mat.Dot(step, change); curvature > 0 {
			var image mat.VecDense
			image.MulVec(&inverse, change)
			inverse.SymRankOne(&inverse, (1+mat.Dot(change, &image)/curvature)/curvature, step)
			inverse.RankTwo(&inverse, -1/curvature, step, &image)
			if learnt := newGaussian(frame.Mean, &inverse); learnt != nil {
				frame = learnt
			}
		}
	}
	return &gaussian{slices.Clone(p.Z), frame.Factor, frame.LogDet}
}

// slopeOf stores the gradient of the tempered density at p, which it steers
// as the first point of the second spare set.
func (w *worker) slopeOf(dst []float64, p *point, beta float64, frame *gaussian) {
	at := w.spare(1, 1)
	copy(at[0].Z, p.Z)
	clear(at[0].grad)
	w.steer(at, beta, nil, frame)
	copy(dst, at[0].grad)
}

// An Optimum is the highest point that [Maximise] found.
type Optimum struct {
	X                       []float64
	LogPrior, LogLikelihood float64
	// OnBound marks the parameters that lie on a bound of the prior.
	OnBound []bool
	// Covariance is the inverse of minus the Hessian over the other parameters,
	// with zeros for those on a bound. It is nil when that is not positive
	// definite, as it is when the data leave some direction free.
	Covariance *mat.SymDense
}

// Search says what [Maximise] climbs, and from where.
type Search struct {
	// Prior adds the log prior to the log likelihood, for the posterior's mode.
	// Without it the prior only bounds the search.
	Prior bool
	// Starts holds one starting point per row. When it is nil, the starts are
	// the best of many draws from the prior, made with Seed.
	Starts *mat.Dense
	Seed   uint64
	// NoCovariance skips the Hessian, for profiles and bootstraps.
	NoCovariance bool
}

// Maximise finds the maximum of the likelihood, or of the posterior density in
// the target's own coordinates.
func Maximise(ctx context.Context, t Target, s Search) (*Optimum, error) {
	p := newProblem(t)
	if err := (Options{}).Check(p.dim); err != nil {
		return nil, err
	}
	r := newRun(p, Options{}, s.Seed)
	r.reseed()
	starts, frame := r.starts(s.Starts)
	height := func(p *point) float64 {
		if s.Prior {
			return p.Prior + p.Like
		}
		return p.Like
	}
	r.each(func(i int, w *worker) {
		prior := make([]float64, r.dim)
		c := climb{w: w, height: height, steps: fullClimb, slope: func(dst []float64, at *point, frame *gaussian) {
			w.slopeOf(dst, at, 1, frame)
			if s.Prior {
				copy(prior, w.spare(1, 1)[0].push)
			} else {
				w.slopeOf(prior, at, 0, frame)
			}
			floats.Sub(dst, prior)
		}}
		for n := i; n < len(starts) && ctx.Err() == nil; n += r.Populations {
			c.run(starts[n], frame)
		}
	})
	if err := r.failure(ctx.Err()); err != nil {
		return nil, err
	}
	if len(starts) == 0 {
		return nil, errNoSupport
	}
	best := starts[0]
	for _, p := range starts {
		if height(p) > height(best) {
			best = p
		}
	}
	o := r.workers[0].describe(best, height, s.NoCovariance)
	return o, r.failure(nil)
}

// starts returns evaluated starting points, the given ones or else the highest
// of the prior's draws, and a frame to begin in.
func (r *run) starts(given *mat.Dense) (points []*point, frame *gaussian) {
	const perPopulation = 4
	if given == nil {
		populations, _, ok := r.scout(castSize)
		if !ok {
			return nil, nil
		}
		for _, own := range populations {
			sortBy(own, func(p *point) float64 { return -p.Like })
			points = append(points, own[:perPopulation]...)
		}
		return points, newCloud(slices.Concat(populations...), nil).gaussian()
	}
	w := r.workers[0]
	for i := range given.RawMatrix().Rows {
		p := newPoint(r.dim)
		r.locate(p, given.RawRowView(i))
		for j := range p.Z {
			// On a bound the free coordinate has no slope to leave by.
			if finite(r.high[j] - r.low[j]) {
				p.Z[j] = min(max(p.Z[j], -3), 3)
			}
		}
		points = append(points, p)
	}
	w.evaluate(points)
	spread := w.spare(0, 4*lanes+4*r.dim)
	w.drawPrior(spread)
	return slices.DeleteFunc(points, func(p *point) bool { return p.Like == impossible }), newCloud(spread, nil).gaussian()
}
